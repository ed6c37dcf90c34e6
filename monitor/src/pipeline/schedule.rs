//! When intervals end by themselves. Every time here counts from the start of the run.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub interval: Duration,
    /// When the run is expected to finish.
    pub duration: Option<Duration>,
    /// The shortest pause of commits that is listed.
    pub pause_threshold: Duration,
    /// An experiment shows no verdict, and further snapshots would only disturb it.
    pub looks_between_cuts: bool,
}

impl Schedule {
    const PAUSE_THRESHOLD: Duration = Duration::from_millis(100);

    pub fn new(interval: Duration, duration: Option<Duration>) -> Self {
        Self {
            interval,
            duration,
            pause_threshold: Self::PAUSE_THRESHOLD,
            looks_between_cuts: true,
        }
    }

    /// When the next cut is due, for an interval that begins at `start`.
    pub(super) fn cut_after(self, start: Duration) -> Duration {
        let next = start + self.interval;
        // The run's end makes a cut of its own, and one just before it would leave a sliver.
        let is_near_the_end =
            self.duration.is_some_and(|end| next.abs_diff(end) < self.interval / 4);
        if is_near_the_end { next + self.interval } else { next }
    }

    /// After a cut that was `due` and is over `now`. A slight delay must not shift the beat, and a
    /// long one must not bring a burst of short intervals to catch up.
    pub(super) fn cut_after_due(self, due: Duration, now: Duration) -> Duration {
        let has_lost_the_beat = now > due + self.interval / 2;
        self.cut_after(if has_lost_the_beat { now } else { due })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_keep_the_beat_and_leave_no_sliver() {
        let ms = Duration::from_millis;
        for (case, end, due, now, expected) in [
            ("on time", None, 1_000, 1_000, 2_000),
            ("a little late", None, 1_000, 1_500, 2_000),
            ("much too late", None, 1_000, 1_501, 2_501),
            ("after a long stop", None, 1_000, 60_000, 61_000),
            ("the end falls on the next cut", Some(2_000), 1_000, 1_000, 3_000),
            ("the end falls just after it", Some(2_200), 1_000, 1_000, 3_000),
            ("the end falls well after it", Some(2_250), 1_000, 1_000, 2_000),
            ("the end has passed", Some(2_000), 3_000, 3_000, 4_000),
        ] {
            let schedule = Schedule::new(ms(1_000), end.map(ms));
            assert_eq!(schedule.cut_after_due(ms(due), ms(now)), ms(expected), "{case}");
        }
    }
}
