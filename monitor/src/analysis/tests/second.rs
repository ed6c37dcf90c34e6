//! One second on a MySQL server with a binlog, from a few figures.

use crate::{model::*, testing};

#[derive(Clone, Copy)]
pub struct Second {
    pub transactions: u64,
    pub writers: f64,
    /// Their count, and the microseconds of each.
    pub log_syncs: (u64, u64),
    pub signals: &'static [(Signal, f64)],
    pub is_durable: bool,
}

pub const FAST: Second = Second {
    transactions: 4_000,
    writers: 2.0,
    log_syncs: (2_000, 200),
    signals: &[],
    is_durable: true,
};
pub const SLOW_DISK: Second =
    Second { transactions: 1_000, writers: 8.0, log_syncs: (250, 4_000), ..FAST };

impl Second {
    pub fn with(self, signals: &'static [(Signal, f64)]) -> Self {
        Self { signals, ..self }
    }

    pub fn interval(self) -> Interval {
        let mut syncs = Syncs { seconds: 1.0, traced: true, ..Syncs::default() };
        let (stats, (count, micros)) =
            (syncs.entry(FileKey { role: Role::Binlog, path: None }), self.log_syncs);
        stats.count = count;
        (0..count).for_each(|_| stats.histogram.record(micros * 1_000));
        let (count, source) = (self.transactions, TransactionSource::GtidExecuted);
        let transactions =
            Transactions { count, seconds: 1.0, source, exact: true, missed_seconds: 0.0 };
        let mut interval = Interval {
            seconds: 1.0,
            syncs: Some(syncs),
            transactions: Some(transactions),
            ..Interval::default()
        };
        interval.pair_up();
        let sessions = [
            (Signal::ActiveWriters, self.writers),
            (Signal::Committing, self.writers),
            (Signal::AckWaiters, 0.0),
        ];
        for &(signal, amount) in sessions.iter().chain(self.signals) {
            interval.signals.add(signal, amount, 1.0);
        }
        interval
    }

    pub fn context(self) -> Context {
        let settings = Settings {
            innodb_flush_log_at_trx_commit: Some(if self.is_durable { 1 } else { 2 }),
            sync_binlog: Some(self.is_durable.into()),
            ..testing::durable_settings()
        };
        Context {
            settings: Some(settings),
            server: Some(testing::server(Flavor::MySQL)),
            ..Context::default()
        }
    }
}
