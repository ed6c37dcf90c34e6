//! Reads the reports of an excerpt in order, from its start or from any place that it has passed.

use std::{ops::Range, sync::Arc};

use anyhow::Result;

use super::{
    block::{Block, Sum},
    reader::Reader,
};
use crate::{
    analysis::Outline,
    model::{Context, Report},
};

/// A shorter time between two files is the clock's rounding.
const LEAST_PAUSE_MS: u64 = 1_000;

pub struct Playhead {
    /// The state of things before the first report.
    pub start: Arc<Context>,
    /// About files that are cut short, left out or held twice.
    pub warnings: Vec<String>,
    pub span: Range<u64>,
    pub(super) wanted: Range<u64>,
    /// The first of a file comes with the end of the files before it.
    pub(super) blocks: Vec<(Block, Option<u64>)>,
    /// Of the next report.
    pub place: Place,
    pub(super) reader: Option<Reader>,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub block: usize,
    record: usize,
}

/// What a block holds, without reading it.
pub struct Summary {
    pub outline: Outline,
    pub sum: Sum,
    /// The time between two files, which neither knows of.
    pub unrecorded_seconds: f64,
}

impl Place {
    pub fn start_of(block: usize) -> Self {
        Self { block, record: 0 }
    }
}

impl Playhead {
    pub fn next(&mut self) -> Result<Option<Report>> {
        while self.place.block < self.blocks.len() {
            if let Some(report) = self.next_in_this_block()? {
                return Ok(Some(report));
            }
            self.place = Place::start_of(self.place.block + 1);
        }
        Ok(None)
    }

    pub fn next_in_this_block(&mut self) -> Result<Option<Report>> {
        let (block, follows) = &self.blocks[self.place.block];
        let record = self.place.record.max(block.records.start);
        self.reader.take_if(|it| !it.reads(&block.file, block.offset) || it.position > record);
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(Reader::new(&block.file, block.offset)?),
        };
        reader.skip_to(record)?;
        while let Some(mut report) = reader.next_before(block.records.end)? {
            let (start, end) = (report.interval.start_unix_ms(), report.interval.end_unix_ms);
            if start >= self.wanted.end {
                break;
            }
            self.place.record = reader.position;
            let is_early = self.place.block == 0 && (1..=self.wanted.start).contains(&end);
            let is_held_twice = follows.is_some_and(|since| {
                overlaps(block.span.start, since) && start.midpoint(end) < since
            });
            if is_early || is_held_twice {
                continue;
            }
            if reader.position == block.records.start + 1
                && let Some(seconds) = gap(*follows, start, report.interval.unrecorded_seconds)
            {
                report.interval.follow_a_gap(seconds);
            }
            return Ok(Some(report));
        }
        Ok(None)
    }

    /// The report that `next` has just returned will come again.
    pub(super) fn step_back(&mut self) {
        self.place.record -= 1;
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// `None` if it has none, or if only a part of it is played.
    pub fn summary(&self, block: usize) -> Option<Summary> {
        let (Block { span, summary, .. }, follows) = &self.blocks[block];
        let is_whole = self.wanted.start <= span.start
            && span.end <= self.wanted.end
            && !follows.is_some_and(|since| overlaps(span.start, since));
        let (outline, sum) = summary.clone().filter(|_| is_whole)?;
        let mut outline = Arc::unwrap_or_clone(outline);
        let noted = outline.events.get(&0).map_or(0.0, |event| event.unrecorded_seconds);
        let unnoted = gap(*follows, span.start, noted);
        if let Some(seconds) = unnoted {
            outline.follow_a_gap(seconds);
        }
        Some(Summary { outline, sum, unrecorded_seconds: unnoted.unwrap_or(0.0) })
    }
}

pub(super) fn overlaps(start_unix_ms: u64, earlier_end_unix_ms: u64) -> bool {
    start_unix_ms.saturating_add(LEAST_PAUSE_MS) <= earlier_end_unix_ms
}

/// The seconds between two files, beyond those that the recorder has noted itself.
fn gap(follows: Option<u64>, start_unix_ms: u64, noted_seconds: f64) -> Option<f64> {
    let unnoted = start_unix_ms.saturating_sub(follows?) as f64 / 1e3 - noted_seconds;
    (unnoted * 1e3 >= LEAST_PAUSE_MS as f64).then_some(unnoted)
}
