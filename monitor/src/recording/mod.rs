//! Recordings. docs/formats.md describes the format, which every later version has to open.
//!
//! A record holds the model's own `Interval` and `Context`, so a field added to either needs a
//! default, and none may be renamed without a new version and a migration.

mod reader;
mod writer;

use std::{borrow::Cow, sync::Arc};

pub use reader::Reader;
use serde::{Deserialize, Serialize};
pub use writer::Writer;

use crate::model::{Context, Interval};

const MAGIC: &[u8; 12] = b"FSYNCTOP-REC";
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 16;
/// A chunk's length, that length's checksum, and the payload's.
const FRAME_BYTES: usize = 12;
const WINDOW_LOG: u32 = 19;
/// Compressed or not. Bounds what a damaged or crafted file can make the reader hold.
const MAX_RECORD_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    /// Present at the start, and whenever it has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    context: Option<Arc<Context>>,
    interval: Cow<'a, Interval>,
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use anyhow::Result;
    use proptest::prelude::*;

    use super::*;
    use crate::{
        model::{FileKey, Report, Role, Syncs},
        output::{json, text},
        testing::seeded,
    };

    fn reports() -> Vec<Report> {
        let report = |second: u64| {
            let mut syncs = Syncs { seconds: 1.0 / 3.0, traced: true, ..Syncs::default() };
            let stats = syncs.entry(FileKey { role: Role::Redo, path: Some("/d/é".into()) });
            (1..second * 9).for_each(|number| stats.histogram.record(number * number * 997));
            stats.count = stats.histogram.count();
            let marks = vec![format!("mark {second}")];
            let interval =
                Interval { end_unix_ms: second, syncs: Some(syncs), marks, ..Interval::default() };
            Report {
                interval,
                context: Context { pid: Some(second as u32 / 4), ..Context::default() }.into(),
            }
        };
        (0..10).map(report).collect()
    }

    fn recording() -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes).unwrap();
        reports().iter().for_each(|report| writer.append(report).unwrap());
        writer.finish().unwrap();
        bytes
    }

    /// How many reports read back, each as it was written, and whether the file was whole.
    fn read_back(bytes: &[u8]) -> Result<(usize, bool)> {
        let mut reader = Reader::open(Cursor::new(bytes))?;
        let mut count = 0;
        while let Some(report) = reader.next()? {
            let written = &reports()[count];
            assert_eq!((&report.interval, &report.context), (&written.interval, &written.context));
            count += 1;
        }
        Ok((count, reader.is_whole))
    }

    #[test]
    fn a_whole_file_reads_back() {
        assert_eq!(read_back(&recording()).unwrap(), (10, true));
    }

    #[test]
    fn a_file_cut_anywhere_gives_its_whole_intervals() {
        let bytes = recording();
        let counts = (0..bytes.len()).filter_map(|length| read_back(&bytes[..length]).ok());
        let mut counts: Vec<_> = counts.collect();
        counts.dedup();
        assert_eq!(counts, (1..=10).map(|count| (count, false)).collect::<Vec<_>>());
    }

    #[test]
    fn zeroes_after_a_cut_anywhere_lose_no_whole_interval() {
        let bytes = recording();
        for length in 0..bytes.len() {
            if let Ok((whole, _)) = read_back(&bytes[..length]) {
                let padded = [&bytes[..length], &[0; 4_096]].concat();
                assert!(read_back(&padded).unwrap().0 >= whole, "cut at {length}");
            }
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn damage_is_refused_and_never_misread(
            flips in prop::collection::vec((any::<prop::sample::Index>(), 1..=255u8), 1..4),
            cut in prop::option::of(any::<prop::sample::Index>()),
        ) {
            let mut bytes = recording();
            let length = bytes.len();
            flips.iter().for_each(|(at, bits)| bytes[at.index(length)] ^= bits);
            bytes.truncate(cut.map_or(length, |at| at.index(length)));
            let outcome = read_back(&bytes);
            prop_assert!(outcome.is_err() || (cut.is_some() && !outcome.unwrap().1));
        }

        /// Damage with right checksums, as only a crafted file has.
        #[test]
        fn any_record_that_is_accepted_can_be_shown(at: prop::sample::Index, number in "-?[0-9]{1,20}(e30[0-8])?") {
            let report = &reports()[3];
            let record = Record { context: Some(report.context.clone()), interval: Cow::Borrowed(&report.interval) };
            let mut text = serde_json::to_string(&record).unwrap();
            let digits: Vec<_> = text.match_indices(|it: char| it.is_ascii_digit()).map(|it| it.0).collect();
            let at = *at.get(&digits);
            text.replace_range(at..=at, &number);
            let mut bytes = Vec::new();
            Writer::new(&mut bytes).unwrap().append_bytes(text.as_bytes()).unwrap();
            if let Ok(Some(mut report)) = Reader::open(Cursor::new(bytes)).unwrap().next() {
                report.merge(&report.clone());
                prop_assert!(json::summary(&report).is_object() && text::summary(&report).contains("fsyncs"));
            }
        }
    }
}
