//! Appends one compressed, checksummed chunk for each report, and a summary for each block.

use std::{
    io,
    io::Write,
    mem::{replace, take},
    sync::Arc,
};

use zstd::stream::write::Encoder;

use super::{
    frame::{
        FRAME_BYTES, HEADER_BYTES, INTERVALS_IN_A_BLOCK, MAGIC, MAX_RECORD_BYTES, OUTLINE, RECORD,
        SUM, VERSION, WINDOW_LOG,
    },
    thinning::Thinning,
    v1::Record,
    v2::{self, Offsets},
};
use crate::{
    analysis::Outliner,
    model::{Context, Interval, Report},
};

const LEVEL: i32 = 6;

pub struct Writer<W> {
    output: W,
    /// One stream for a block, so that each record is compressed against those before it.
    compressor: Encoder<'static, Vec<u8>>,
    context: Option<Arc<Context>>,
    thinning: Thinning,
    outliner: Outliner,
    block_offset: u64,
    previous_outline: Option<u64>,
    pub bytes: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self {
            output,
            compressor: compressor()?,
            context: None,
            thinning: Thinning::default(),
            outliner: Outliner::default(),
            block_offset: HEADER_BYTES,
            previous_outline: None,
            bytes: HEADER_BYTES,
        })
    }

    /// A file's first report is its start, and has no figures.
    pub fn append(&mut self, report: &Report) -> io::Result<()> {
        let is_the_start = self.bytes == HEADER_BYTES;
        let interval =
            Interval { slices: self.thinning.keep(&report.interval), ..report.interval.clone() };
        let record = Record::new(&interval, &report.context, &mut self.context);
        // The next record must not count on this one's context.
        self.append_bytes(&serde_json::to_vec(&record)?).inspect_err(|_| self.context = None)?;
        if !is_the_start {
            self.outliner.push(report);
        }
        if self.outliner.intervals() == INTERVALS_IN_A_BLOCK {
            self.end_block()?;
        }
        Ok(())
    }

    pub(super) fn append_bytes(&mut self, record: &[u8]) -> io::Result<()> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "an interval is too large"));
        }
        self.compressor.write_all(record)?;
        self.compressor.flush()?;
        let payload = take(self.compressor.get_mut());
        self.write_chunk(&[&[RECORD], &payload])
    }

    /// An empty chunk tells a finished file from one that was cut short.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.outliner.intervals() > 0 {
            self.end_block()?;
        }
        self.write_chunk(&[])
    }

    /// Call it after `finish`. The verdicts in the new file's outlines still know what is usual.
    pub fn go_on_in(&mut self, output: W) -> io::Result<()> {
        self.outliner = replace(self, Self::new(output)?).outliner;
        Ok(())
    }

    pub(super) fn end_block(&mut self) -> io::Result<()> {
        let (outline, sum) = self.outliner.finish();
        let (records, previous_outline) = (self.block_offset, self.previous_outline);
        let offsets = Offsets { records, sum: self.bytes, previous_outline };
        self.write_chunk(&[&[SUM], &v2::pack_sum(&sum)?])?;
        self.previous_outline = Some(self.bytes);
        self.write_chunk(&[&[OUTLINE], &v2::pack_outline(&outline, offsets)?])?;
        (self.compressor, self.context, self.block_offset) = (compressor()?, None, self.bytes);
        Ok(())
    }

    fn write_chunk(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        let payload = &parts.concat()[..];
        let length = (payload.len() as u32).to_le_bytes();
        let [length_sum, payload_sum] =
            [&length, payload].map(|bytes| crc32fast::hash(bytes).to_le_bytes());
        self.bytes += (FRAME_BYTES + payload.len()) as u64;
        self.output.write_all(&[&length, &length_sum, &payload_sum, payload].concat())
    }
}

fn compressor() -> io::Result<Encoder<'static, Vec<u8>>> {
    let mut compressor = Encoder::new(Vec::new(), LEVEL)?;
    compressor.window_log(WINDOW_LOG)?;
    Ok(compressor)
}
