//! Picks the part of a recording that the model is fitted to.

use crate::model::{Report, Slices};

const LONGEST_SECONDS: f64 = 60.0;
/// A rate that has moved by more, beyond chance, is another load.
const SAME_LOAD: f64 = 1.5;

/// Of the stretches in which the load and the settings stay the same, the one with the most commits.
#[derive(Default)]
pub struct SteadyStretch {
    best: Option<Report>,
    growing: Option<Report>,
}

fn commits(stretch: &Option<Report>) -> Option<u64> {
    Some(stretch.as_ref()?.interval.commit_count().unwrap_or(0))
}

impl SteadyStretch {
    pub fn push(&mut self, mut next: Report) {
        next.interval.slices = Slices::default();
        let is_marked = !next.interval.marks.is_empty();
        match &mut self.growing {
            Some(stretch) if !is_marked && continues(stretch, &next) => stretch.merge(&next),
            // An interval in which something changed belongs to neither side.
            _ => {
                self.close();
                self.growing = (!is_marked).then_some(next);
            }
        }
    }

    pub fn best(mut self) -> Option<Report> {
        self.close();
        self.best
    }

    /// The one that still goes on.
    pub fn latest(self) -> Option<Report> {
        self.growing
    }

    fn close(&mut self) {
        if commits(&self.growing) >= commits(&self.best) {
            self.best = self.growing.take();
        }
    }
}

fn continues(stretch: &Report, next: &Report) -> bool {
    let rate = stretch.interval.commit_rate().unwrap_or(0.0);
    let (expected, counted) =
        (rate * next.interval.seconds, next.interval.commit_count().unwrap_or(0) as f64);
    let (fewer, more) = (expected.min(counted), expected.max(counted));
    stretch.interval.seconds < LONGEST_SECONDS
        && stretch.context.settings == next.context.settings
        && more <= fewer * SAME_LOAD + 3.0 * more.sqrt()
}
