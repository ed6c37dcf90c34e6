//! Files that are whole, cut short, damaged or newer.

use std::{collections::BTreeSet, fs::File, io::Write, sync::Arc};

use anyhow::Result;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{
    Writer,
    block::Block,
    chunks::ChunkFile,
    frame::HEADER_BYTES,
    reader::Reader,
    v1::{Record, StoredContext, StoredInterval},
};
use crate::{
    model::{
        Cause, Context, FileKey, Interval, Mark, Report, Role, ServerLock, Sightings, Signal,
        Suspects, Syncs, TransactionSource, Who,
    },
    output::{json, json::SummaryLine, summary},
    testing,
    testing::{recorded, seeded},
};

/// With the start, and whether the file is whole.
pub fn every_report(file: File) -> Result<(Vec<Report>, bool)> {
    let file = Arc::new(ChunkFile::open(file)?);
    let (blocks, is_whole) = Block::all_in(&file)?;
    let mut reports = Vec::from_iter(Reader::new(&file, HEADER_BYTES)?.next_before(1)?);
    for block in blocks {
        block.verify()?;
        let mut reader = Reader::new(&file, block.offset)?;
        reader.skip_to(block.records.start)?;
        while let Some(report) = reader.next_before(block.records.end)? {
            reports.push(report);
        }
    }
    Ok((reports, is_whole))
}

fn read(bytes: &[u8]) -> Result<(Vec<Report>, bool)> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    every_report(file)
}

fn reports() -> Vec<Report> {
    let report = |second: u64| {
        let mut syncs = Syncs { seconds: 1.0 / 3.0, traced: true, ..Syncs::default() };
        let stats = syncs.entry(FileKey { role: Role::Redo, path: Some("/d/é".into()) });
        for number in 1..second * 9 {
            stats.histogram.record(number * number * 997);
        }
        stats.count = stats.histogram.count();
        let marks = vec![Mark::Recorded(format!("mark {second}"))];
        let mut interval =
            Interval { end_unix_ms: second, syncs: Some(syncs), marks, ..Interval::default() };
        if second == 3 {
            interval.stalls = testing::stalls();
            interval.pauses = testing::stalls();
            interval.sightings = Sightings {
                channels: vec![testing::channel(12)],
                free_bytes: Some(1 << 40),
                is_frozen: true,
                suspects: Suspects {
                    lock_holder: Some((
                        Some(ServerLock::Table),
                        Who {
                            queued_ddl: Some(testing::suspect(40, "migrate")),
                            ..testing::lock_holder()
                        },
                    )),
                    blocker: Some(testing::blocker()),
                    contended_rows: Some(Who {
                        others: vec![testing::suspect(7, "shop")],
                        ..Who::default()
                    }),
                    large_transaction: Some(testing::rebuild().who),
                    heavy_statement: Some(testing::rebuild()),
                    row_by_row: Some(testing::lock_holder()),
                },
                cpu_hog: Some(testing::hog("gzip", 4, 3.5)),
                disk_hog: Some(testing::hog("rsync", 1, 9e7)),
            };
            interval.devices = vec![testing::device()];
        }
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
    for (index, report) in reports().iter().enumerate() {
        writer.append(report).unwrap();
        if index == 4 {
            writer.end_block().unwrap();
        }
    }
    writer.finish().unwrap();
    bytes
}

/// How many reports read back, each as it was written, and whether the file was whole.
fn read_back(bytes: &[u8]) -> Result<(usize, bool)> {
    let (reports_read, is_whole) = read(bytes)?;
    for (report, written) in reports_read.iter().zip(reports()) {
        assert_eq!((&report.interval, &report.context), (&written.interval, &written.context));
    }
    Ok((reports_read.len(), is_whole))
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
        for (at, bits) in flips {
            bytes[at.index(length)] ^= bits;
        }
        bytes.truncate(cut.map_or(length, |at| at.index(length)));
        let outcome = read_back(&bytes);
        prop_assert!(outcome.is_err() || (cut.is_some() && !outcome.unwrap().1));
    }

    /// Damage with right checksums, as only a crafted file has.
    #[test]
    fn any_record_that_is_accepted_can_be_shown(at: prop::sample::Index, number in "-?[0-9]{1,20}(e30[0-8])?") {
        let mut text = a_record().to_string();
        let digits: Vec<_> = text.match_indices(char::is_numeric).map(|(at, _)| at).collect();
        let at = *at.get(&digits);
        text.replace_range(at..=at, &number);
        if let Ok(mut report) = only_report_in(&[text]) {
            report.merge(&report.clone());
            let verdict = crate::analysis::VerdictSmoother::default().push(&report).clone();
            prop_assert!(json::line(&SummaryLine::new(&report, &verdict)).contains("syncs"));
            prop_assert!(summary::text(&report, &verdict, &crate::wording::Clock::UTC).contains("fsyncs"));
        }
    }
}

/// The fourth report, as it is stored.
fn a_record() -> Value {
    let report = &reports()[3];
    let context = Some(StoredContext::new(&report.context));
    json!(Record { context, interval: Some(StoredInterval::new(&report.interval)) })
}

fn only_report_in(records: &[String]) -> Result<Report> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes).unwrap();
    for record in records {
        writer.append_bytes(record.as_bytes()).unwrap();
    }
    let (mut reports, _) = read(&bytes)?;
    assert_eq!(reports.len(), 1);
    Ok(reports.remove(0))
}

#[test]
fn what_a_later_release_adds_is_skipped_and_the_rest_is_kept() {
    let mut record = a_record();
    record["section"] = json!({ "of": ["the future"] });
    record["context"]["member"] = json!(1);
    let interval = &mut record["interval"];
    interval["member"] = json!([1, 2]);
    interval["signals"] = json!({ "lock_waits": [6.0, 2.0], "future_signal": [1.0, 1.0] });
    interval["transactions"] =
        json!({ "count": 9, "seconds": 1.0, "source": "new", "exact": true });
    interval["paired"] = json!({ "transactions": 9, "syncs": { "new": 1, "other": 2 } });
    interval["syncs"]["files"][0][0]["role"] = json!("new");
    interval["stalls"][0]["hold"] = json!({ "kind": "new", "detail": 1 });

    let records = [json!({ "section": 1 }).to_string(), record.to_string()];
    let interval = only_report_in(&records).unwrap().interval;
    assert_eq!(
        (interval.stalls[0].finding.cause, interval.stalls[0].seconds),
        (Cause::Unknown, 4.0)
    );
    assert_eq!(interval.signals.iter().count(), 1);
    assert_eq!(interval.signals.rate(Signal::LockWaits), Some(3.0));
    assert_eq!(interval.transactions_per_second(), Some(9.0));
    assert_eq!(interval.transactions_per(Role::Other), Some(3.0));
    assert_eq!(interval.syncs.unwrap().of_roles(&[Role::Other]).count, 26);
}

#[test]
fn every_released_variant_is_read_as_itself_and_written_back_whole() {
    let released = recorded("0.1.0/variants.fsr");
    let (mut sources, mut roles) = (BTreeSet::new(), BTreeSet::new());
    let (mut flavors, mut signals) = (BTreeSet::new(), BTreeSet::new());
    let mut copy = Vec::new();
    let mut writer = Writer::new(&mut copy).unwrap();
    for report @ Report { interval, context } in &released {
        sources.extend(interval.transactions.as_ref().map(|counted| counted.source as u8));
        roles.extend(interval.paired.syncs.keys().copied());
        flavors.extend(context.server.as_ref().map(|server| server.flavor as u8));
        signals.extend(interval.signals.iter().map(|(signal, _)| signal));
        writer.append(report).unwrap();
    }
    // As many as commit 2825068 had of each.
    assert_eq!([sources.len(), roles.len(), flavors.len(), signals.len()], [6, 9, 3, 17]);
    assert!(!sources.contains(&(TransactionSource::Unrecognised as u8)));

    let (copy, _) = read(&copy).unwrap();
    assert_eq!(copy.len(), released.len());
    for (copied, report) in copy.into_iter().zip(released) {
        assert_eq!((copied.interval, copied.context), (report.interval, report.context));
    }
}

#[test]
fn a_stall_of_an_impossible_length_is_refused() {
    let mut record = a_record();
    record["interval"]["stalls"][0]["seconds"] = json!(-4.0);
    let error = only_report_in(&[record.to_string()]).unwrap_err();
    assert!(format!("{error:#}").contains("impossible figures"), "{error:#}");
}
