//! The server's own locks, and who holds one.

use strum::VariantArray;

use super::Signal;

/// A lock of the server's own, above those of InnoDB's rows.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum ServerLock {
    GlobalRead,
    Backup,
    /// Its metadata lock.
    Table,
    /// Of an engine without row locks.
    TableLevel,
    TableFlush,
}

/// The session that holds the lock for which most others wait, be it the server's or a row's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockHolder {
    pub session: u64,
    pub user: Option<String>,
    /// `None` for row locks, and from version 0.2.0, which could take a writer for a backup.
    pub lock: Option<ServerLock>,
    /// It waits for a statement that still runs, and the others queue behind its request.
    pub is_waiting: bool,
    /// Its transaction has been open for at least so long.
    pub open_seconds: Option<u64>,
}

impl ServerLock {
    /// Together they count each session at such a lock once.
    pub const WAITERS: [Signal; 3] =
        [Signal::GlobalLockWaiters, Signal::BackupLockWaiters, Signal::TableLockWaiters];

    /// The one that most sessions wait for, if any does.
    pub fn most_awaited(level: impl Fn(Signal) -> f64) -> Option<Self> {
        let waiters = |lock| match lock {
            Self::GlobalRead => level(Signal::GlobalLockWaiters),
            Self::Backup => level(Signal::BackupLockWaiters),
            Self::Table => {
                level(Signal::TableLockWaiters)
                    - level(Signal::TableLevelWaiters)
                    - level(Signal::TableFlushWaiters)
            }
            Self::TableLevel => level(Signal::TableLevelWaiters),
            Self::TableFlush => level(Signal::TableFlushWaiters),
        };
        let awaited = Self::VARIANTS.iter().copied().filter(|&lock| waiters(lock) > 0.0);
        awaited.max_by(|&left, &right| waiters(left).total_cmp(&waiters(right)))
    }
}
