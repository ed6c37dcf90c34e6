//! An interval's headline figures, each with its qualifier or as a dash.

use super::{Words, units, units::qualified};
use crate::{
    analysis::{GroupSize, Window},
    model::{Estimate, Interval, Latency, Role},
};

pub fn transaction_rate(interval: &Interval) -> String {
    qualified(interval.transaction_precision(), interval.transactions_per_second(), units::rate)
}

pub fn sync_rate(interval: &Interval) -> String {
    qualified(interval.sync_precision(), interval.syncs_per_second(), units::rate)
}

pub fn transactions_per_sync(interval: &Interval) -> String {
    qualified(interval.ratio_precision(), interval.transactions_per_sync(), units::factor)
}

pub fn transactions_per(role: Role, interval: &Interval) -> String {
    qualified(interval.ratio_precision(), interval.transactions_per(role), units::factor)
}

impl Words for Latency {
    fn words(&self) -> String {
        let [p50, p95, p99, max] = [self.p50, self.p95, self.p99, self.max].map(units::micros);
        format!("p50 {p50}  p95 {p95}  p99 {p99}  max {max}")
    }
}

pub fn bounds(estimate: Estimate) -> String {
    format!("{} to {}", units::change(estimate.low), units::change(estimate.high))
}

impl Words for Estimate {
    fn words(&self) -> String {
        format!("{} ({})", units::change(self.ratio), bounds(*self))
    }
}

impl Words for GroupSize {
    fn words(&self) -> String {
        format!("{}{:.1}", units::qualifier(self.precision), self.mean)
    }
}

impl Words for Window {
    fn words(&self) -> String {
        match *self {
            Self::Seconds(seconds) if seconds < 60 => format!("{seconds}s"),
            Self::Seconds(seconds) => format!("{}m", seconds / 60),
            Self::All => "all".into(),
            Self::SinceChange => "since change".into(),
        }
    }
}
