//! One trial of one setting, and what it is judged by.

use anyhow::Result;
use clap::ValueEnum;

use super::replica::Pace;
use crate::{analysis::predict::Outcome, model::GroupCommit};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Goal {
    /// The most transactions a second; on a lagging replica, the apply rate
    Throughput,
    /// The lowest 99th percentile of latency, for at most 10% of throughput
    P99,
    /// The fewest syncs a transaction, for at most 10% of throughput
    Syncs,
    /// The least delay at which the --replica keeps up with the server's own traffic
    Replica,
}

impl Goal {
    /// Those that one run answers together.
    pub const ALL: [Self; 3] = [Self::Throughput, Self::P99, Self::Syncs];

    /// As the flag and JSON spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn measure(self) -> Measure {
        match self {
            Self::Throughput | Self::Replica => Measure::Throughput,
            Self::P99 => Measure::P99,
            Self::Syncs => Measure::Syncs,
        }
    }

    /// The factor by which a figure that has changed by this ratio is better.
    pub fn gain(self, ratio: f64) -> f64 {
        if self.measure() == Measure::Throughput { ratio } else { ratio.recip() }
    }
}

/// A figure by which two trials are compared. The syncs are those of a transaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Throughput,
    P99,
    Syncs,
    RedoSyncs,
    BinlogSyncs,
    CommitTime,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Survey,
    /// A candidate's first trial.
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
    pub end_unix_ms: u64,
    pub seconds: f64,
    pub per_second: f64,
    /// Of the built-in load's transactions, or of the server's own commits where those are timed.
    pub p99_us: Option<f64>,
    pub syncs_per_transaction: Option<f64>,
    /// Those of the redo log and of the binlog.
    pub log_syncs: [Option<f64>; 2],
    /// The mean of the server's own commits, likewise.
    pub commit_us: Option<f64>,
    pub writers: Option<f64>,
    /// The server is a replica, and its appliers have work waiting.
    pub is_lagging: bool,
}

impl From<Outcome> for Measurement {
    fn from(outcome: Outcome) -> Self {
        Self {
            per_second: outcome.per_second,
            p99_us: Some(outcome.turn_us + outcome.commit_p99_us),
            syncs_per_transaction: Some(outcome.syncs_per_transaction()),
            log_syncs: outcome.syncs_per_second.map(|syncs| Some(syncs / outcome.per_second)),
            commit_us: Some(outcome.commit_us),
            ..Self::default()
        }
    }
}

impl Measurement {
    pub fn get(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Throughput => Some(self.per_second),
            Measure::P99 => self.p99_us,
            Measure::Syncs => self.syncs_per_transaction,
            Measure::RedoSyncs => self.log_syncs[0],
            Measure::BinlogSyncs => self.log_syncs[1],
            Measure::CommitTime => self.commit_us,
        }
    }

    pub fn over(&self, other: &Self, measure: Measure) -> Option<f64> {
        Some(self.get(measure)? / other.get(measure)?).filter(|ratio| ratio.is_finite())
    }
}

/// Where trials run: a server, or in tests a simulation.
pub trait Bench {
    async fn measure(&mut self, trial: Trial) -> Result<Measurement>;
    fn trials_left(&self) -> u32;
    /// `None` until the replica has applied that trial's transactions.
    fn replica_in(&self, trial: &Measurement) -> Option<Pace>;
}
