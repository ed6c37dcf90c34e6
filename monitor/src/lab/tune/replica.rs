//! How fast a replica gets through what its source wrote during a trial.
//!
//! A replica that is behind meets a trial's transactions only later. What it receives tells when the
//! source wrote each position, and what it applies tells when it got there.

use std::ops::Range;

use crate::model::BinlogPosition;

/// The groups that were under way take a moment to give way to a trial's.
const SETTLING_SECONDS: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    /// Seconds of the source's that it applies in a second.
    pub speed: f64,
    /// How far behind it was at the end.
    pub lag_seconds: f64,
}

impl Pace {
    /// It gains on the source with room for error, or has nothing to gain. MySQL says where its
    /// workers are only every 300 ms.
    pub fn keeps_up(self) -> bool {
        self.speed >= 1.15 || (self.speed >= 0.93 && self.lag_seconds <= 0.6)
    }
}

/// The times are seconds on any one clock.
#[derive(Default)]
pub struct Progress {
    received: Vec<(f64, BinlogPosition)>,
    last_applied: BinlogPosition,
    /// When it had got to what the source wrote at which time.
    applied: Vec<[f64; 2]>,
}

impl Progress {
    /// Returns by how much the appliers are behind the receiver, once that is known.
    pub fn note(&mut self, now: f64, [received, applied]: [BinlogPosition; 2]) -> Option<f64> {
        self.received.push((now, received));
        let later = self.received.partition_point(|(_, position)| *position < applied);
        let written = self.received.get(later).filter(|_| later > 0)?.0;
        if applied != self.last_applied {
            self.applied.push([now, written]);
        }
        self.last_applied = applied;
        Some(now - written)
    }

    /// `None` until it has got through that time.
    pub fn pace(&self, Range { start, end }: Range<f64>) -> Option<Pace> {
        let start = start + SETTLING_SECONDS.min((end - start) / 2.0);
        let (from, to) = (self.time_at(start)?, self.time_at(end)?);
        Some(Pace { speed: (end - start) / (to - from), lag_seconds: to - end })
    }

    fn time_at(&self, written: f64) -> Option<f64> {
        let next = self.applied.partition_point(|point| point[1] < written);
        let ([then, before], [now, after]) =
            (self.applied.get(next.checked_sub(1)?)?, self.applied.get(next)?);
        Some(then + (now - then) * (written - before) / (after - before))
    }
}
