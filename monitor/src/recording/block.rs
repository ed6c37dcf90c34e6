//! The stretches of a file that can each be read without what comes before.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result, ensure};

use super::{
    chunks::{ChunkFile, Damage, Found},
    frame::{HEADER_BYTES, OUTLINE, RECORD, SUM},
    reader::Reader,
    v2,
};
use crate::{analysis::Outline, model::Interval};

#[derive(Clone)]
pub struct Block {
    pub file: Arc<ChunkFile>,
    pub offset: u64,
    /// Those that hold intervals: a file's very first record is the start.
    pub records: Range<usize>,
    pub span: Range<u64>,
    /// An unfinished block has none. A file of version 1 is one such block.
    pub summary: Option<(Arc<Outline>, Sum)>,
}

/// A block's intervals merged into one, which stays packed until it is needed.
#[derive(Clone)]
pub enum Sum {
    Stored(Arc<ChunkFile>, u64),
    Held(Vec<u8>),
}

impl Sum {
    pub fn hold(sum: &Interval) -> Result<Self> {
        Ok(Self::Held(v2::pack_sum(sum)?))
    }

    pub fn read(&self) -> Result<Interval> {
        match self {
            Self::Stored(file, offset) => {
                v2::unpack_sum(&file.chunk(*offset, SUM)?.payload).context(Damage(*offset))
            }
            Self::Held(bytes) => v2::unpack_sum(bytes),
        }
    }
}

impl Block {
    /// In order, and whether the file has its end. Of a finished block, only the outline is read.
    pub fn all_in(file: &Arc<ChunkFile>) -> Result<(Vec<Self>, bool)> {
        let (mut blocks, mut rest, mut next) = (Vec::new(), HEADER_BYTES, file.last_outline()?);
        while let Some(at) = next {
            let chunk = file.chunk(at, OUTLINE)?;
            let (outline, offsets) = v2::unpack_outline(&chunk.payload).context(Damage(at))?;
            ensure!(offsets.previous_outline < Some(at) && !outline.rates.is_empty(), Damage(at));
            (rest, next) = (rest.max(chunk.end), offsets.previous_outline);
            let first = usize::from(offsets.records == HEADER_BYTES);
            blocks.push(Self {
                file: file.clone(),
                offset: offsets.records,
                records: first..first + outline.rates.len(),
                span: outline.span.clone(),
                summary: Some((outline.into(), Sum::Stored(file.clone(), offsets.sum))),
            });
        }
        blocks.reverse();

        let (mut records, mut offset) = (0, rest);
        let is_whole = loop {
            match file.look_at(offset)? {
                Found::Chunk(chunk) => {
                    (records, offset) = (records + usize::from(chunk.kind == RECORD), chunk.end);
                }
                ending => break matches!(ending, Found::End),
            }
        };
        ensure!(records > 0 || !blocks.is_empty(), "it was cut short before anything was recorded");
        blocks.extend(Self::unfinished(file, rest, records)?);
        Ok((blocks, is_whole))
    }

    /// `None` if it holds no interval.
    fn unfinished(file: &Arc<ChunkFile>, offset: u64, count: usize) -> Result<Option<Self>> {
        /// The very last records may hold no interval.
        const PARSED: usize = 8;

        let records = usize::from(offset == HEADER_BYTES)..count;
        let mut reader = Reader::new(file, offset)?;
        reader.skip_to(records.start)?;
        let Some(first) = reader.next_before(count)? else { return Ok(None) };
        let mut span = first.interval.start_unix_ms()..first.interval.end_unix_ms;
        reader.skip_to(count.saturating_sub(PARSED))?;
        while let Some(report) = reader.next_before(count)? {
            span.end = report.interval.end_unix_ms;
        }
        Ok(Some(Self { file: file.clone(), offset, records, span, summary: None }))
    }

    /// Checks the checksums that opening has not.
    pub fn verify(&self) -> Result<()> {
        let Some((_, Sum::Stored(_, sum))) = &self.summary else { return Ok(()) };
        let mut offset = self.offset;
        for _ in 0..self.records.end {
            offset = self.file.chunk(offset, RECORD)?.end;
        }
        self.file.chunk(*sum, SUM).map(drop)
    }
}
