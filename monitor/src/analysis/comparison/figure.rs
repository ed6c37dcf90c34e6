//! The figures by which two stretches are compared.

use crate::{
    analysis,
    model::{Commits, Interval, Precision, Signal, ratio},
};

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum ComparedFigure {
    TransactionRate,
    SyncRate,
    TransactionsPerSync,
    SyncMean,
    SyncP99,
    /// By the server.
    CommitMean,
    /// By the probes on the commit path.
    ProbedMean,
    ProbedP99,
    LoadP50,
    LoadP99,
    Writers,
    BytesPerTransaction,
}

impl ComparedFigure {
    pub fn of(self, interval: &Interval) -> Option<f64> {
        let probed = || interval.timed_commits()?.histogram.latency();
        let load = || interval.load.as_ref()?.histogram.latency();
        match self {
            Self::TransactionRate => interval.transactions_per_second(),
            Self::SyncRate => interval.syncs_per_second(),
            Self::TransactionsPerSync => interval.transactions_per_sync(),
            Self::SyncMean => Some(interval.sync_latency()?.mean),
            Self::SyncP99 => Some(interval.sync_latency()?.p99),
            Self::CommitMean => Some(analysis::commit_latency(interval).ok()?.mean_us),
            Self::ProbedMean => Some(probed()?.mean),
            Self::ProbedP99 => Some(probed()?.p99),
            Self::LoadP50 => Some(load()?.p50),
            Self::LoadP99 => Some(load()?.p99),
            Self::Writers => interval.signals.rate(Signal::ActiveWriters),
            Self::BytesPerTransaction => {
                let bytes = interval.signals.rate(Signal::BinlogBytes)?;
                ratio(bytes, interval.transactions_per_second()?)
            }
        }
    }

    pub fn precision(self, interval: &Interval) -> Precision {
        match self {
            Self::TransactionRate | Self::BytesPerTransaction => interval.transaction_precision(),
            Self::SyncRate => interval.sync_precision(),
            Self::TransactionsPerSync => interval.ratio_precision(),
            Self::ProbedMean | Self::ProbedP99 => {
                interval.commits.as_ref().map_or(Precision::Exact, Commits::precision)
            }
            _ => Precision::Exact,
        }
    }
}
