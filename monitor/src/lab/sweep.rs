//! What a sweep varies, and where its curve flattens.

use clap::ValueEnum;

use super::load::{MAX_CLIENTS, MAX_COMMIT_SIZE};
use crate::model::{Interval, LoadStats, Shape, Signal, ratio};

/// The knee is the first step that reaches this share of the best.
pub const KNEE_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Axis {
    /// Rows a commit: 1, 2, 4 … 16,384, with one client unless --clients says otherwise
    CommitSize,
    /// Clients: 1, 2, 4 … 64
    Clients,
}

impl Axis {
    pub fn default_values(self) -> Vec<u32> {
        let doublings = if self == Self::CommitSize { 14 } else { 6 };
        (0..=doublings).map(|power| 1 << power).collect()
    }

    pub fn limit(self) -> u32 {
        if self == Self::CommitSize { MAX_COMMIT_SIZE } else { MAX_CLIENTS }
    }

    pub fn shape_at(self, value: u32, base: Shape) -> Shape {
        match self {
            Self::CommitSize => Shape { commit_size: value, ..base },
            Self::Clients => Shape { clients: value, ..base },
        }
    }
}

pub struct SweepStep {
    /// Where it lies on the axis.
    pub value: u32,
    pub shape: Shape,
    pub load: LoadStats,
    pub interval: Interval,
}

impl SweepStep {
    pub fn new(value: u32, shape: Shape, interval: Interval) -> Self {
        Self { value, shape, load: interval.load.clone().unwrap_or_default(), interval }
    }

    pub fn rows_per_second(&self) -> f64 {
        ratio(self.load.rows as f64, self.interval.seconds).unwrap_or(0.0)
    }

    /// Transactions that outgrew the binlog's cache.
    pub fn spills(&self) -> Option<u64> {
        self.interval.signals.total(Signal::BinlogCacheSpills).map(|count| count as u64)
    }
}

/// `None` when only the last step gets there: the curve is still rising.
pub fn knee(steps: &[SweepStep]) -> Option<u32> {
    let best = steps.iter().map(SweepStep::rows_per_second).fold(0.0, f64::max);
    let (_last, earlier) = steps.split_last()?;
    Some(earlier.iter().find(|step| step.rows_per_second() >= KNEE_SHARE * best)?.value)
}

pub fn first_spill(steps: &[SweepStep]) -> Option<u32> {
    Some(steps.iter().find(|step| step.spills() > Some(0))?.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_knee_is_where_little_more_is_gained() {
        let shape =
            Shape { clients: 1, commit_size: 1, multi_row: false, row_bytes: 32, rate: None };
        let steps = [(1, 78), (16, 831), (1_024, 6_329), (16_384, 6_900)].map(|(value, rows)| {
            let load = Some(LoadStats { rows, ..LoadStats::default() });
            SweepStep::new(value, shape, Interval { seconds: 1.0, load, ..Interval::default() })
        });
        assert_eq!(knee(&steps), Some(1_024));
        assert_eq!(knee(&steps[..3]), None);
    }
}
