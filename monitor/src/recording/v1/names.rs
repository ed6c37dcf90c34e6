//! How version 1 spells the model's enums.

use strum::VariantArray;

use crate::model::{Flavor, Mode, Role, Signal, TransactionSource};

pub trait StoredName: VariantArray + Copy {
    fn stored_name(self) -> &'static str;

    /// `None` for a name that a later release has added.
    fn from_stored(name: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|variant| variant.stored_name() == name)
    }
}

impl StoredName for Mode {
    fn stored_name(self) -> &'static str {
        match self {
            Self::Ebpf => "ebpf",
            Self::Counters => "counters",
        }
    }
}

impl StoredName for Flavor {
    fn stored_name(self) -> &'static str {
        match self {
            Self::MySQL => "MySQL",
            Self::Percona => "Percona",
            Self::MariaDB => "MariaDB",
        }
    }
}

impl StoredName for Role {
    fn stored_name(self) -> &'static str {
        match self {
            Self::Redo => "redo",
            Self::Binlog => "binlog",
            Self::Relay => "relay",
            Self::Doublewrite => "doublewrite",
            Self::Undo => "undo",
            Self::System => "system",
            Self::Table => "table",
            Self::Directory => "directory",
            Self::Other => "other",
        }
    }
}

impl StoredName for TransactionSource {
    fn stored_name(self) -> &'static str {
        match self {
            Self::BinlogCommits => "binlog_commits",
            Self::GtidExecuted => "gtid_executed",
            Self::BinlogCacheUse => "binlog_cache_use",
            Self::InsertUpdateCommits => "insert_update_commits",
            Self::MaxTrxId => "max_trx_id",
            Self::PerconaMaxTrxId => "percona_max_trx_id",
            Self::BinlogTransactionCounter => "binlog_transaction_counter",
            Self::TrxIdCounter => "trx_id_counter",
            Self::Unrecognised => "unrecognised",
        }
    }
}

impl StoredName for Signal {
    fn stored_name(self) -> &'static str {
        match self {
            Self::ActiveWriters => "active_writers",
            Self::LockWaiters => "lock_waiters",
            Self::CheckpointAge => "checkpoint_age",
            Self::LockWaits => "lock_waits",
            Self::CommitGroups => "commit_groups",
            Self::TriggerCount => "trigger_count",
            Self::TriggerTimeout => "trigger_timeout",
            Self::TriggerLockWait => "trigger_lock_wait",
            Self::BinlogCacheSpills => "binlog_cache_spills",
            Self::Commits => "commits",
            Self::CommitMicros => "commit_micros",
            Self::Writes => "writes",
            Self::WriteMicros => "write_micros",
            Self::Executions => "executions",
            Self::ExecutionMicros => "execution_micros",
            Self::JournalCommits => "journal_commits",
            Self::DeviceFlushes => "device_flushes",
        }
    }
}

/// The syncs of a role that is unknown here still count towards the total.
pub fn role_named(name: &str) -> Role {
    Role::from_stored(name).unwrap_or(Role::Other)
}
