//! The verdict of the moment, held steady.
//!
//! One interval holds a single sample of the sessions, so the last few seconds are judged together.
//! A new cause then has to last before it replaces the old one. A stall is never held back.

use std::collections::VecDeque;

use super::Verdict;
use crate::model::{Cause, Interval, Report, Slices};

const WINDOW_SECONDS: f64 = 5.0;
/// Bounds the work, however short the intervals of a recording claim to be.
const MAX_INTERVALS: usize = 100;
/// How long a verdict outlives its evidence, unless it is younger than twice this.
const PATIENCE_SECONDS: f64 = 2.0;
/// Enough to keep the logs and the binlog's index apart.
const KEPT_FILES: usize = 32;

#[derive(Clone, Default)]
pub struct VerdictSmoother {
    recent: VecDeque<Interval>,
    standing: Option<Standing>,
}

#[derive(Clone)]
struct Standing {
    verdict: Verdict,
    confirmed_seconds: f64,
    /// Since it was last confirmed.
    doubted_seconds: f64,
}

impl VerdictSmoother {
    /// `None` before the first interval.
    pub fn verdict(&self) -> Option<&Verdict> {
        Some(&self.standing.as_ref()?.verdict)
    }

    pub fn push(&mut self, Report { interval, context }: &Report) -> &Verdict {
        // What came before a change, the work's start or the server's end says nothing of now.
        let was_changed = self.recent.back().is_some_and(|last| !last.marks.is_empty());
        let was_idle = self.verdict().is_some_and(|verdict| verdict.cause() == Cause::Idle);
        if was_changed || was_idle || interval.is_blank() {
            self.recent.clear();
            self.standing = None;
        }
        self.remember(interval);
        let verdict = Interval::merged(&self.recent).verdict(context);
        let standing = match self.standing.take() {
            Some(standing) => standing.after(verdict, interval.seconds),
            None => Standing::new(verdict, interval.seconds),
        };
        &self.standing.insert(standing).verdict
    }

    fn remember(&mut self, interval: &Interval) {
        let mut kept = Interval { slices: Slices::default(), ..interval.clone() };
        if let Some(syncs) = &mut kept.syncs {
            syncs.fold_quiet_files(KEPT_FILES);
        }
        self.recent.push_back(kept);
        let mut covered = 0.0;
        let needed = self.recent.iter().rev().take(MAX_INTERVALS).take_while(|interval| {
            let is_needed = covered == 0.0 || covered + interval.seconds / 2.0 < WINDOW_SECONDS;
            covered += interval.seconds;
            is_needed
        });
        let surplus = self.recent.len() - needed.count();
        self.recent.drain(..surplus);
    }
}

impl Standing {
    fn new(verdict: Verdict, seconds: f64) -> Self {
        Self { verdict, confirmed_seconds: seconds, doubted_seconds: 0.0 }
    }

    fn after(self, latest: Verdict, seconds: f64) -> Self {
        if latest.cause() == self.verdict.cause() {
            return Self::new(latest, self.confirmed_seconds + seconds);
        }
        let doubted_seconds = self.doubted_seconds + seconds;
        let is_urgent = latest.ongoing_stall().or(self.verdict.ongoing_stall()).is_some();
        if is_urgent || doubted_seconds > PATIENCE_SECONDS.min(self.confirmed_seconds / 2.0) {
            return Self::new(latest, seconds);
        }
        Self { doubted_seconds, ..self }
    }
}
