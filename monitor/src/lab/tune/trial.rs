//! One trial of one setting, and what it is judged by.

use anyhow::Result;
use clap::ValueEnum;

use crate::model::GroupCommit;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Goal {
    /// The most transactions a second; on a lagging replica, the apply rate
    Throughput,
    /// The lowest 99th percentile of latency, for at most 10% of throughput
    P99,
    /// The fewest syncs a transaction, for at most 10% of throughput
    Syncs,
}

impl Goal {
    pub const ALL: [Self; 3] = [Self::Throughput, Self::P99, Self::Syncs];

    /// As the flag and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Throughput => "throughput",
            Self::P99 => "p99",
            Self::Syncs => "syncs",
        }
    }

    pub fn measure(self) -> Measure {
        match self {
            Self::Throughput => Measure::Throughput,
            Self::P99 => Measure::P99,
            Self::Syncs => Measure::Syncs,
        }
    }
}

/// A figure by which two trials are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Throughput,
    P99,
    Syncs,
    CommitTime,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Survey,
    Screen,
    Confirm,
    Cliff,
}

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub phase: Phase,
    pub setting: GroupCommit,
    /// Of the built-in load. `None` on the server's own traffic.
    pub clients: Option<u32>,
    /// On that traffic, the trial ends as soon as the rate is clearly under this.
    pub lowest_rate: Option<f64>,
}

impl Trial {
    pub fn does_harm(&self, measured: &Measurement) -> bool {
        /// A count of random arrivals scatters by its square root, the more so early in a trial.
        const DEVIATIONS: f64 = 2.0;

        let Some(lowest_rate) = self.lowest_rate else { return false };
        let least = lowest_rate * measured.seconds;
        measured.per_second * measured.seconds < least - DEVIATIONS * least.sqrt()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement {
    pub seconds: f64,
    pub per_second: f64,
    /// Of the built-in load's transactions, or of the server's own commits where those are timed.
    pub p99_us: Option<f64>,
    pub syncs_per_transaction: Option<f64>,
    /// The mean of the server's own commits, likewise.
    pub commit_us: Option<f64>,
    pub writers: Option<f64>,
    pub group_size: Option<f64>,
    /// The longest step that a group takes together: a log's sync, or a replica's answer.
    pub sync_us: Option<f64>,
    /// The server is a replica, and its appliers have work waiting.
    pub is_lagging: bool,
}

impl Measurement {
    pub fn get(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Throughput => Some(self.per_second),
            Measure::P99 => self.p99_us,
            Measure::Syncs => self.syncs_per_transaction,
            Measure::CommitTime => self.commit_us,
        }
    }
}

/// Where trials run: a server, or in tests a simulation.
pub trait Bench {
    async fn measure(&mut self, trial: Trial) -> Result<Measurement>;
    fn trials_left(&self) -> u32;
}
