//! Reaches any place in a recording by its blocks' outlines and sums.
//!
//! The view's figures rest on everything before them. A seek reads the few blocks that they depend
//! on in detail, and takes the sums of the rest.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::Arc,
};

use anyhow::{Context, Result};

use super::tape::Tape;
use crate::{
    analysis::{History, Outline, Outliner, Overview, VerdictSmoother, Window},
    app::Progress,
    model::{Interval, Report},
    recording::{INTERVALS_IN_A_BLOCK, Place, Sum, Summary},
    ui::Figures,
    wording::Clock,
};

/// A server that is seldom busy has its healthy seconds in many blocks.
const MOST_BLOCKS_FOR_WHAT_IS_USUAL: usize = 4;
/// The sum of so many blocks is kept once it has been needed.
const GROUP: usize = 16;
/// Fewer groups would be too coarse to tell a comparison's noise by.
const FEWEST_GROUPS: usize = 8;

pub struct Seeker {
    pub overview: Arc<Overview>,
    /// The number of recorded intervals before the next.
    pub position: usize,
    tape: Tape,
    blocks: Vec<Block>,
    /// Of `--duration`, after the blocks so far.
    seconds_left: f64,
    /// By their first blocks.
    group_sums: HashMap<usize, Interval>,
}

struct Block {
    place: Place,
    positions: Range<usize>,
    summary: Summary,
}

impl Seeker {
    pub fn new(mut tape: Tape) -> Result<Self> {
        let (overview, blocks, group_sums) = Default::default();
        let seconds_left = tape.take_the_limit();
        let mut seeker = Self { overview, position: 0, tape, blocks, seconds_left, group_sums };
        let (progress, mut outliner) = (Progress::of_unknown_length(), None);
        for block in 0..seeker.tape.playhead.blocks() {
            if seeker.seconds_left <= 0.0 {
                break;
            }
            let summary = seeker.tape.summary(block);
            if let Some(summary) = summary.filter(|it| it.outline.seconds <= seeker.seconds_left) {
                seeker.seconds_left -= summary.outline.seconds;
                seeker.add(Place::start_of(block), summary);
                outliner = None;
            } else {
                let mut going_on = outliner.map_or_else(|| seeker.outliner_at_the_end(), Ok)?;
                seeker.read_through(block, &mut going_on, &progress)?;
                outliner = Some(going_on);
            }
        }
        (seeker.tape.playhead.place, seeker.position) = Default::default();
        Ok(seeker)
    }

    fn add(&mut self, place: Place, summary: Summary) {
        let first = self.intervals();
        Arc::make_mut(&mut self.overview).extend(&summary.outline);
        self.blocks.push(Block { place, positions: first..self.intervals(), summary });
    }

    fn outliner_at_the_end(&mut self) -> Result<Outliner> {
        let mut outliner = Outliner::default();
        if let Some(last) = self.blocks.len().checked_sub(1) {
            for block in self.behind_the_verdict(last..last + 1) {
                self.play(block, self.blocks[block].positions.end, |report| {
                    outliner.smoother.push(&report);
                })?;
            }
        }
        Ok(outliner)
    }

    /// Makes the summaries that the file lacks. In version 1, its one block can be of any length.
    fn read_through(
        &mut self,
        block: usize,
        outliner: &mut Outliner,
        progress: &Progress,
    ) -> Result<()> {
        self.tape.playhead.place = Place::start_of(block);
        loop {
            let place = self.tape.playhead.place;
            while outliner.intervals() < INTERVALS_IN_A_BLOCK
                && self.seconds_left > 0.0
                && let Some(report) = self.tape.next_in_this_block()?
            {
                self.seconds_left -= report.interval.seconds;
                outliner.push(&report);
            }
            if outliner.intervals() == 0 {
                return Ok(());
            }
            let (outline, sum) = outliner.finish();
            progress.begin(&format!("read up to {}", Clock::local().in_full(outline.span.end)));
            self.add(place, Summary { outline, sum: Sum::hold(&sum)?, unrecorded_seconds: 0.0 });
        }
    }

    pub fn intervals(&self) -> usize {
        self.overview.rates.len()
    }

    /// How many recorded intervals make one that is shown.
    pub fn stride(&self) -> usize {
        let seconds: f64 = self.blocks.iter().map(|block| block.summary.outline.seconds).sum();
        let stride = self.tape.min_interval_seconds * self.intervals() as f64 / seconds;
        (stride.round() as usize).clamp(1, self.intervals().max(1))
    }

    /// It merges no intervals past `end`, which has to lie ahead.
    pub fn next_before(&mut self, end: usize) -> Result<Report> {
        let report = self.tape.next_of_at_most(end - self.position, |_| self.position += 1)?;
        report.context("it holds fewer intervals than its outline says")
    }

    /// What a view holds after this many intervals, of which there is at least one.
    pub fn seek(&mut self, position: usize) -> Result<Figures> {
        let last = self.blocks.partition_point(|block| block.positions.end < position);
        let charted = position.saturating_sub(History::MIN_INTERVALS * self.stride());
        let first = (self.blocks.partition_point(|block| block.positions.end <= charted))
            .min(self.seconds_before(position, Window::LONGEST));
        let mut detailed = self.behind_the_verdict(first..last + 1);
        for mark in self.overview.marks_that_matter(position) {
            let marked = self.blocks.partition_point(|block| block.positions.end < mark);
            detailed
                .extend(self.seconds_before(mark - 1, History::SECONDS_BEFORE_A_CHANGE)..=marked);
        }

        let (mut figures, mut next) = (Figures::default(), 0);
        while let Some(block) = detailed.pop_first() {
            self.sum_up(next..block, &mut figures.history)?;
            next = block + 1;
            while detailed.remove(&next) {
                next += 1;
            }
            let end = self.blocks[next - 1].positions.end.min(position);
            self.play(block, end, |report| figures.push(report))?;
        }
        Ok(figures)
    }

    /// These blocks, the one in which their trouble began, and those that tell what is usual.
    fn behind_the_verdict(&self, recent: Range<usize>) -> BTreeSet<usize> {
        let outline = |block: usize| -> &Outline { &self.blocks[block].summary.outline };
        let mut blocks = BTreeSet::from_iter(recent.clone());
        let mut healthy_before = recent.end - 1;
        if let Some(since) =
            recent.start.checked_sub(1).and_then(|it| outline(it).trouble_since_unix_ms)
        {
            let began = (0..recent.start).rfind(|&block| outline(block).span.start <= since);
            healthy_before = began.unwrap_or(0);
            // It shows a few seconds after it begins, which may be in the next block.
            blocks.extend([healthy_before, healthy_before + 1]);
        }
        let healthy = (0..healthy_before).rev().filter(|&it| outline(it).healthy_seconds > 0.0);
        let mut seconds = 0.0;
        for block in healthy.take(MOST_BLOCKS_FOR_WHAT_IS_USUAL) {
            if seconds < VerdictSmoother::PAST_SECONDS {
                seconds += outline(block).healthy_seconds;
                blocks.insert(block);
            }
        }
        blocks
    }

    /// The latest block that begins at least so long before this position, or else the first.
    fn seconds_before(&self, position: usize, seconds: u32) -> usize {
        let mut covered = 0.0;
        let covers = |Block { positions, summary, .. }: &Block| {
            let before = position.clamp(positions.start, positions.end) - positions.start;
            covered += summary.outline.seconds * before as f64 / positions.len() as f64;
            covered >= f64::from(seconds)
        };
        self.blocks.iter().rposition(covers).unwrap_or(0)
    }

    fn play(&mut self, block: usize, end: usize, mut see: impl FnMut(Report)) -> Result<()> {
        let Block { place, positions, .. } = &self.blocks[block];
        (self.tape.playhead.place, self.position) = (*place, positions.start);
        while self.position < end {
            see(self.next_before(end)?);
        }
        Ok(())
    }

    fn sum_up(&mut self, blocks: Range<usize>, history: &mut History) -> Result<()> {
        let has_groups = blocks.len() >= FEWEST_GROUPS * GROUP;
        let mut first = blocks.start;
        while first < blocks.end {
            let is_a_group =
                has_groups && first.is_multiple_of(GROUP) && first + GROUP <= blocks.end;
            let part = &self.blocks[first..first + if is_a_group { GROUP } else { 1 }];
            let intervals = part.iter().map(|block| block.positions.len()).sum();
            if is_a_group && !self.group_sums.contains_key(&first) {
                self.group_sums.insert(first, sum_of(part)?);
            }
            match is_a_group {
                true => history.skip(&self.group_sums[&first], intervals),
                false => history.skip(&sum_of(part)?, intervals),
            }
            first += part.len();
        }
        Ok(())
    }
}

fn sum_of(blocks: &[Block]) -> Result<Interval> {
    let mut all = Interval::default();
    for Block { summary, .. } in blocks {
        let mut sum = summary.sum.read()?;
        if summary.unrecorded_seconds > 0.0 {
            sum.follow_a_gap(summary.unrecorded_seconds);
        }
        all.merge(&sum);
    }
    Ok(all)
}
