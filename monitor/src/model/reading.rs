//! One reading of the server's counters.

use std::collections::BTreeMap;

use super::{Levels, Role, TransactionCounter};

/// The server's own sync counters, for when there is no probe.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CountedSyncs {
    pub roles: BTreeMap<Role, u64>,
    /// Some role that syncs has no counter.
    pub partial: bool,
}

/// Two readings compare only when this is the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Epoch {
    /// A new connection may reach a restarted server.
    pub opened_ns: u64,
    /// The uptime at the last `FLUSH STATUS`.
    pub flushed_at: u64,
    /// `RESET` statements, one of which empties the executed GTIDs.
    pub resets: u64,
    /// While this machine sleeps, its clock stops and a remote server does not.
    pub seconds_asleep: u64,
    /// These two are what counted syncs are derived from.
    pub sync_binlog: Option<u64>,
    pub counts_log_writes: bool,
}

/// The counters against which the transactions and the settings are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub write_statements: u64,
    pub commit_statements: u64,
    pub changed_rows: u64,
    /// These three count each engine and the binlog, for a statement and for its transaction.
    pub prepares: u64,
    pub engine_commits: u64,
    pub rollbacks: u64,
    /// Of InnoDB's redo log.
    pub log_writes: u64,
    pub log_bytes: u64,
    /// The sessions that are in a statement at this moment.
    pub running: u64,
}

impl Work {
    pub const INNODB_ROWS: &[&str] =
        &["innodb_rows_inserted", "innodb_rows_updated", "innodb_rows_deleted"];
    pub const HANDLER_ROWS: &[&str] = &["handler_write", "handler_update", "handler_delete"];
    pub const WRITE_STATEMENTS: &[&str] = &[
        "com_insert",
        "com_insert_select",
        "com_update",
        "com_update_multi",
        "com_delete",
        "com_delete_multi",
        "com_replace",
        "com_replace_select",
        "com_load",
        "com_create_table",
        "com_alter_table",
        "com_drop_table",
        "com_rename_table",
        "com_truncate",
        "com_create_index",
        "com_drop_index",
    ];

    /// `None` when the counters were reset.
    pub fn since(self, before: Self) -> Option<Self> {
        Some(Self {
            write_statements: self.write_statements.checked_sub(before.write_statements)?,
            commit_statements: self.commit_statements.checked_sub(before.commit_statements)?,
            changed_rows: self.changed_rows.checked_sub(before.changed_rows)?,
            engine_commits: self.engine_commits.checked_sub(before.engine_commits)?,
            prepares: self.prepares.checked_sub(before.prepares)?,
            rollbacks: self.rollbacks.checked_sub(before.rollbacks)?,
            log_writes: self.log_writes.checked_sub(before.log_writes)?,
            log_bytes: self.log_bytes.checked_sub(before.log_bytes)?,
            running: self.running,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub epoch: Epoch,
    pub transactions: Option<TransactionCounter>,
    pub syncs: Option<CountedSyncs>,
    pub levels: Levels,
    pub work: Work,
}
