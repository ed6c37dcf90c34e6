//! One trial of one setting, and what it is judged by.

use anyhow::Result;
use clap::ValueEnum;

use crate::model::GroupCommit;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Goal {
    /// The most transactions a second
    Throughput,
    /// The lowest 99th percentile of latency, for at most 10% of throughput
    P99,
    /// The fewest syncs a transaction, for at most 10% of throughput
    Syncs,
}

impl Goal {
    /// The figure that the goal is about, such that more is better.
    pub(super) fn score(self, measurement: &Measurement) -> Option<f64> {
        match self {
            Self::Throughput => Some(measurement.per_second),
            Self::P99 => measurement.p99_us.map(f64::recip),
            Self::Syncs => measurement.syncs_per_transaction.map(f64::recip),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Screen,
    Cliff,
    Confirm,
}

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub phase: Phase,
    pub setting: GroupCommit,
    pub clients: u32,
    /// On real traffic, the rate just before. The trial ends as soon as it does harm to that.
    pub usual_rate: Option<f64>,
}

impl Trial {
    /// Whether throughput has dropped far, and by more than chance would explain.
    pub fn does_harm(&self, measured: &Measurement) -> bool {
        /// A smaller drop is bearable for the few seconds of a trial.
        const SHARE_KEPT: f64 = 0.85;
        /// A count of random arrivals scatters by its square root, and seldom by three times that.
        const DEVIATIONS: f64 = 3.0;

        let Some(usual_rate) = self.usual_rate else { return false };
        let expected = usual_rate * measured.seconds;
        let seen = measured.per_second * measured.seconds;
        seen < SHARE_KEPT * expected && expected - seen > DEVIATIONS * expected.sqrt()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement {
    pub seconds: f64,
    pub per_second: f64,
    pub p99_us: Option<f64>,
    pub syncs_per_transaction: Option<f64>,
}

/// Where trials run: a server, or in tests a simulation.
pub trait Bench {
    async fn measure(&mut self, trial: Trial) -> Result<Measurement>;
    fn trials_left(&self) -> u32;
}
