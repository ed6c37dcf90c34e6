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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub epoch: Epoch,
    pub transactions: Option<TransactionCounter>,
    pub syncs: Option<CountedSyncs>,
    pub levels: Levels,
}
