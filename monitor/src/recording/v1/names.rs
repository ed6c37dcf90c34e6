//! How version 1 spells the model's enums.

use strum::VariantArray;

use crate::model::{
    Cause, ChannelState, Chapter, Flavor, HeavyWork, Measure, Mode, Role, ServerLock, Signal,
    Stage, StatementKind, TransactionSource, Trouble,
};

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

impl StoredName for ServerLock {
    fn stored_name(self) -> &'static str {
        match self {
            Self::GlobalRead => "global_read",
            Self::Backup => "backup",
            Self::Table => "table",
            Self::TableLevel => "table_level",
            Self::TableFlush => "table_flush",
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
            Self::CommitProbes => "commit_probes",
            Self::BinlogTransactionCounter => "binlog_transaction_counter",
            Self::TrxIdCounter => "trx_id_counter",
            Self::Unrecognised => "unrecognised",
        }
    }
}

impl StoredName for Signal {
    fn stored_name(self) -> &'static str {
        self.declaration().stored_name
    }
}

impl StoredName for Cause {
    fn stored_name(self) -> &'static str {
        Cause::stored_name(self)
    }
}

impl StoredName for Stage {
    fn stored_name(self) -> &'static str {
        // Those names are promised too.
        self.name()
    }
}

impl StoredName for ChannelState {
    fn stored_name(self) -> &'static str {
        self.name()
    }
}

impl StoredName for Measure {
    fn stored_name(self) -> &'static str {
        self.into()
    }
}

impl StoredName for StatementKind {
    fn stored_name(self) -> &'static str {
        self.into()
    }
}

impl StoredName for HeavyWork {
    fn stored_name(self) -> &'static str {
        self.into()
    }
}

impl StoredName for Chapter {
    fn stored_name(self) -> &'static str {
        match self {
            Self::Napkin => "napkin",
            Self::OneClient => "one_client",
            Self::Surprise => "surprise",
            Self::GroupCommit => "group_commit",
            Self::Prediction => "prediction",
            Self::PredictionMeasured => "prediction_measured",
            Self::CommitDelay => "commit_delay",
            Self::CostOfWaiting => "cost_of_waiting",
            Self::BiggerCommits => "bigger_commits",
            Self::Shop => "shop",
            Self::Broken(Trouble::IopsRunOut) => "iops_run_out",
            Self::Mended(Trouble::IopsRunOut) => "iops_run_out_mended",
            Self::Broken(Trouble::ForgottenTransaction) => "forgotten_transaction",
            Self::Mended(Trouble::ForgottenTransaction) => "forgotten_transaction_mended",
            Self::Broken(Trouble::HugeTransaction) => "huge_transaction",
            Self::Mended(Trouble::HugeTransaction) => "huge_transaction_mended",
            Self::Broken(Trouble::HotRow) => "hot_row",
            Self::Mended(Trouble::HotRow) => "hot_row_mended",
        }
    }
}

/// The time of a stage that is unknown here still counts towards the whole.
pub fn stage_named(name: &str) -> Stage {
    Stage::from_stored(name).unwrap_or(Stage::Other)
}

/// The syncs of a role that is unknown here still count towards the total.
pub fn role_named(name: &str) -> Role {
    Role::from_stored(name).unwrap_or(Role::Other)
}
