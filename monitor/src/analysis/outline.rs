//! What a replay needs to know of a stretch of intervals without reading them.

use std::{collections::BTreeMap, mem::take, ops::Range};

use super::{State, VerdictSmoother};
use crate::model::{Chapter, Interval, Mark, Report, Slices};

/// A shorter spell is a flicker, or the start of a stall.
const SLOW_SPELL_SECONDS: f64 = 2.5;
const FILES_IN_A_SUM: usize = 64;

#[derive(Clone, Default)]
pub struct Outline {
    pub span: Range<u64>,
    pub seconds: f64,
    /// Transactions a second, for each interval. Without a login, syncs a second.
    pub rates: Vec<Option<f32>>,
    /// By the interval's index. Most have none.
    pub events: BTreeMap<usize, Event>,
    /// These two tell which earlier stretches a verdict rests on.
    pub healthy_seconds: f64,
    pub trouble_since_unix_ms: Option<u64>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Event {
    pub is_marked: bool,
    pub chapter: Option<Chapter>,
    pub ended_stalls: usize,
    pub is_stalled: bool,
    pub has_paused: bool,
    pub starts_a_slow_spell: bool,
    pub unrecorded_seconds: f64,
}

/// Outlines and sums up one stretch after another.
#[derive(Default)]
pub struct Outliner {
    pub smoother: VerdictSmoother,
    spell: SlowSpell,
    outline: Outline,
    sum: Interval,
}

/// The seconds for which the verdict has been slow.
#[derive(Default)]
struct SlowSpell(f64);

impl SlowSpell {
    /// Returns whether it has just become long enough.
    fn follow(&mut self, is_slow: bool, seconds: f64) -> bool {
        let before = self.0;
        self.0 = if is_slow { before + seconds } else { 0.0 };
        before < SLOW_SPELL_SECONDS && self.0 >= SLOW_SPELL_SECONDS
    }
}

impl Outline {
    pub fn push(&mut self, interval: &Interval, starts_a_slow_spell: bool) {
        if self.rates.is_empty() {
            self.span.start = interval.start_unix_ms();
        }
        self.span.end = interval.end_unix_ms;
        self.seconds += interval.seconds;
        let event = Event {
            is_marked: !interval.marks.is_empty(),
            chapter: match interval.marks.last() {
                Some(&Mark::Tour(chapter)) => Some(chapter),
                _ => None,
            },
            ended_stalls: interval.stalls.iter().filter(|stall| stall.is_over).count(),
            is_stalled: interval.ongoing_stall().is_some(),
            has_paused: !interval.pauses.is_empty(),
            starts_a_slow_spell,
            unrecorded_seconds: interval.unrecorded_seconds,
        };
        if event != Event::default() {
            self.events.insert(self.rates.len(), event);
        }
        let rate = match interval.gap_seconds > 0.0 {
            true => interval.transactions_per_second(),
            false => interval.transactions_per_second().or(interval.syncs_per_second()),
        };
        self.rates.push(rate.map(|rate| rate as f32));
    }

    pub fn follow_a_gap(&mut self, seconds: f64) {
        let first = self.events.entry(0).or_default();
        first.is_marked = true;
        first.unrecorded_seconds += seconds;
    }
}

impl Outliner {
    pub fn push(&mut self, report: &Report) {
        let (interval, verdict) = (&report.interval, self.smoother.push(report));
        if matches!(verdict.state, State::Healthy { .. }) {
            self.outline.healthy_seconds += interval.seconds;
        }
        self.outline.trouble_since_unix_ms =
            verdict.state.is_trouble().then_some(verdict.since_unix_ms);
        let has_lasted =
            self.spell.follow(matches!(verdict.state, State::Slow(_)), interval.seconds);
        self.outline.push(interval, has_lasted);
        self.sum.merge(interval);
    }

    /// Since the last `finish`.
    pub fn intervals(&self) -> usize {
        self.outline.rates.len()
    }

    pub fn finish(&mut self) -> (Outline, Interval) {
        let mut sum = Interval { slices: Slices::default(), ..take(&mut self.sum) };
        if let Some(syncs) = &mut sum.syncs {
            syncs.fold_quiet_files(FILES_IN_A_SUM);
        }
        (take(&mut self.outline), sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_spell_counts_once_and_a_flicker_never() {
        let mut spell = SlowSpell::default();
        let seconds = "s.ss.sssss..sss".char_indices();
        let starts = seconds.filter(|&(_, second)| spell.follow(second == 's', 1.0));
        assert_eq!(Vec::from_iter(starts.map(|(index, _)| index)), [7, 14]);
    }
}
