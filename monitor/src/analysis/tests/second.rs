//! One second on a MySQL server, from a few figures.

use std::sync::Arc;

use crate::{model::*, testing};

/// Syncs are given as a count and microseconds each.
#[derive(Clone, Copy)]
pub struct Second {
    pub transactions: Option<u64>,
    pub has_sessions: bool,
    pub writers: f64,
    pub log_syncs: (u64, u64),
    /// The part of each log sync that is a wait for a core. `None` where the kernel does not tell.
    pub cpu_wait_us: Option<u64>,
    pub data_syncs: (u64, u64),
    pub rotations: u64,
    pub in_flight_ms: u64,
    pub signals: &'static [(Signal, f64)],
    pub group_commit: GroupCommit,
    /// Of a replica.
    pub lag_seconds: Option<u64>,
    pub is_durable: bool,
    pub is_traced: bool,
}

pub const FAST: Second = Second {
    transactions: Some(4_000),
    has_sessions: true,
    writers: 2.0,
    log_syncs: (2_000, 200),
    cpu_wait_us: Some(0),
    data_syncs: (0, 0),
    rotations: 0,
    in_flight_ms: 0,
    signals: &[],
    group_commit: GroupCommit { delay_us: 0, count: 0 },
    lag_seconds: None,
    is_durable: true,
    is_traced: true,
};
pub const SLOW_DISK: Second =
    Second { transactions: Some(1_000), writers: 8.0, log_syncs: (250, 4_000), ..FAST };
pub const STOPPED: Second =
    Second { transactions: Some(0), writers: 8.0, log_syncs: (0, 0), ..FAST };
pub const QUIET: Second = Second { writers: 0.0, ..STOPPED };

impl Second {
    pub fn with(self, signals: &'static [(Signal, f64)]) -> Self {
        Self { signals, ..self }
    }

    pub fn levels(self) -> Levels {
        use Signal::*;
        let waiters = [LockWaiters, GlobalLockWaiters, BackupLockWaiters, TableLockWaiters];
        let mut levels = Levels::from(waiters.map(|signal| (signal, 0.0)));
        levels.extend(self.has_sessions.then_some((ActiveWriters, self.writers)));
        levels.extend(self.signals.iter().copied());
        levels
    }

    pub fn interval(self) -> Interval {
        let mut interval =
            Interval { seconds: 1.0, syncs: Some(self.syncs()), ..Interval::default() };
        let source = TransactionSource::GtidExecuted;
        interval.transactions = self.transactions.map(|count| Transactions {
            count,
            seconds: 1.0,
            source,
            exact: true,
            missed_seconds: 0.0,
        });
        interval.paired.transactions = self.transactions.unwrap_or(0);
        for (role, stats) in self.syncs().by_role() {
            interval.paired.syncs.insert(role, stats.count);
        }
        let file = FileKey { role: Role::Redo, path: None };
        interval.in_flight.push(InFlight { file, age_ns: self.in_flight_ms * 1_000_000 });
        for (signal, amount) in self.levels() {
            interval.signals.add(signal, amount, 1.0);
        }
        interval.sightings.channels.extend(self.lag_seconds.map(testing::channel));
        interval
    }

    fn syncs(self) -> Syncs {
        let mut syncs = Syncs { seconds: 1.0, traced: self.is_traced, ..Syncs::default() };
        let (log_syncs, log_us) = self.log_syncs;
        for (role, path, (count, micros)) in [
            (Role::Binlog, "binlog.000001", (log_syncs + 2 * self.rotations, log_us)),
            (Role::Binlog, "binlog.~rec~", (self.rotations, log_us)),
            (Role::Table, "t.ibd", self.data_syncs),
        ] {
            let stats = syncs.entry(FileKey { role, path: Some(path.into()) });
            stats.count = count;
            for _ in 0..count {
                stats.histogram.record(micros * 1_000);
                if let Some(cpu_us) = self.cpu_wait_us {
                    let [for_cpu_ns, for_storage_ns] =
                        [cpu_us, micros - cpu_us].map(|us| us * 1_000);
                    stats.waits.merge(Waits { syncs: 1, for_cpu_ns, for_storage_ns });
                }
            }
        }
        syncs
    }

    pub fn context(self) -> Context {
        let settings = Settings {
            innodb_flush_log_at_trx_commit: Some(if self.is_durable { 1 } else { 2 }),
            sync_binlog: Some(self.is_durable.into()),
            group_commit: Some(self.group_commit),
            ..testing::durable_settings()
        };
        let replica = Some(self.lag_seconds.is_some());
        let server = Some(ServerInfo { replica, ..testing::server(Flavor::MySQL) });
        Context { settings: Some(settings), server, ..Context::default() }
    }

    pub fn report(self) -> Report {
        Report { interval: self.interval(), context: Arc::new(self.context()) }
    }
}
