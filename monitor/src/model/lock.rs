//! The server's own locks, and who holds one.

use strum::VariantArray;

use super::Signal;

/// A lock of the server's own, above those of InnoDB's rows.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum ServerLock {
    GlobalRead,
    Backup,
    Table,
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
    pub fn waiters(self) -> Signal {
        match self {
            Self::GlobalRead => Signal::GlobalLockWaiters,
            Self::Backup => Signal::BackupLockWaiters,
            Self::Table => Signal::TableLockWaiters,
        }
    }

    /// The one that most sessions wait for, if any does.
    pub fn most_awaited(level: impl Fn(Signal) -> f64) -> Option<Self> {
        let awaited = Self::VARIANTS.iter().copied().filter(|lock| level(lock.waiters()) > 0.0);
        awaited.max_by(|left, right| level(left.waiters()).total_cmp(&level(right.waiters())))
    }
}
