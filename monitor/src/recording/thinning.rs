//! Chooses the few slices that a recording keeps.
//!
//! A slice is larger than all else in an interval. They are kept often just after a change, which
//! is what a rehearsal shows, and ever more seldom as nothing changes.

use std::mem::take;

use crate::model::{Interval, Slices};

const SHORTEST_GAP_SECONDS: f64 = 0.9;
const LONGEST_GAP_SECONDS: f64 = 120.0;

#[derive(Default)]
pub struct Thinning {
    /// Since the last that were kept.
    waiting: Slices,
    waited_seconds: f64,
    gap_seconds: f64,
}

impl Thinning {
    /// What to record in place of this interval's own slices.
    pub fn keep(&mut self, interval: &Interval) -> Slices {
        self.waiting.merge(&interval.slices);
        self.waited_seconds += interval.seconds;
        if !interval.marks.is_empty() {
            (self.waited_seconds, self.gap_seconds) = (0.0, SHORTEST_GAP_SECONDS);
        }
        if self.waited_seconds < self.gap_seconds || self.waiting == Slices::default() {
            return Slices::default();
        }
        self.gap_seconds =
            (1.5 * self.gap_seconds).clamp(SHORTEST_GAP_SECONDS, LONGEST_GAP_SECONDS);
        self.waited_seconds = 0.0;
        take(&mut self.waiting)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::{Mark, Slice};

    #[test]
    fn an_hour_keeps_a_few_slices_and_among_them_the_slowest() {
        let mut thinning = Thinning::default();
        let mut kept = Vec::new();
        for second in 0..3_600 {
            let subject = Some(0..if second == 1_000 { 999 } else { 1 });
            let slice = Some(Arc::new(Slice { subject, ..Slice::default() }));
            let slices = thinning.keep(&Interval {
                seconds: 1.0,
                slices: Slices { latest: slice.clone(), slowest: slice },
                marks: Vec::from_iter((second == 2_000).then_some(Mark::LoadOff)),
                ..Interval::default()
            });
            kept.extend(slices.slowest_ns().map(|nanos| (second, nanos)));
        }
        assert!(kept.len() < 60, "{kept:?}");
        assert!(kept.contains(&(2_001, 1)) && kept.iter().any(|&(_, nanos)| nanos == 999));
    }
}
