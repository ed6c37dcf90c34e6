//! Why a figure is missing or marked, or what else the user should know, and what to do about it.

use super::{Discrepancy, Flavor, Risk};

/// A `cause` is an error's own message, which names its own remedy.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    CountersOnly {
        cause: String,
    },
    ProcessEnded,
    SyncWritesUntraced {
        cause: String,
    },
    AsyncWritesUntraced,
    FtraceSwitchedOff,
    ProbeSkipped,
    NotAnswering,
    AskedSeldom,
    NoConnection {
        cause: String,
    },
    NoSecondConnection {
        cause: String,
    },
    /// The connection does not reach the traced process.
    OtherServer {
        address: String,
        traced_pid: u32,
    },
    Unencrypted {
        cause: String,
    },
    Aurora,
    Counter(CounterCaveat),
    RollbacksCounted,
    XaStepsCounted,
    /// In some interval of this run.
    CommitsUncounted,
    WritesMayBeUnlogged,
    NotDurable(Risk),
    /// A part of performance_schema, under the name by which it is switched on.
    SwitchedOff(String),
    ThreadsUntracked,
    ThreadsHidden,
    StacksHidden,
    NoDevice,
    RedoSyncsCountedAsOther,
    BinlogSyncsUnknown,
    WritersUnknown(Flavor),
    DeepUnavailable {
        cause: String,
    },
    /// The probes were taken off. Both are shares of one core.
    DeepTooCostly {
        cost: f64,
        limit: f64,
    },
    DeepWithoutBinlog,
    /// Without a login, only a commit shows that there is a binlog.
    DeepAwaitsBinlog,
    DeepDoubted(Discrepancy),
    SettingsLeftChanged(Vec<LeftVariable>),
    RecordingStopped {
        path: String,
        cause: String,
    },
    RecordingStalled {
        path: String,
    },
    RecordingCutShort {
        path: String,
        cause: String,
    },
    /// About a file that is being replayed.
    FlawedFile(String),
    /// A recording keeps only the words.
    Recorded(String),
}

/// Why the transaction counter is never exact, or why there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CounterCaveat {
    /// The server has yet to say whether it is a replica.
    AwaitsReplicaStatus,
    /// It has yet to say whether its binlog has filters.
    AwaitsBinlogStatus,
    BinlogStatusRefused {
        privilege: &'static str,
    },
    BinlogIsFiltered,
    /// The binlog is off, or lacks what a replica applies.
    NotLogged {
        has_binlog: bool,
        fallback: Fallback,
        /// What a managed server's provider calls the place for settings.
        managed_settings: Option<&'static str>,
    },
}

/// What InnoDB offers in place of the binlog's counters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    CommitMetric,
    /// The server has yet to say whether the metric is on.
    UnconfirmedMetric,
    MariaDbTransactionIds,
    PerconaTransactionIds,
    MetricRefused,
    MetricOff,
    NoInnoDb,
}

/// A variable that an unfinished run has changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeftVariable {
    pub name: &'static str,
    pub value: u64,
    pub original: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// Every figure is there, though some may be marked.
    Note,
    /// Some figure is unknown.
    Warning,
    /// Something is at risk beyond the figures: the server's settings, a login or a recording.
    Danger,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Grant { privilege: &'static str },
    EnableGtids,
    EnablePerformanceSchema,
    EnableCommitMetric { managed_settings: Option<&'static str>, needs_grant: bool },
    RestoreSettings,
}

impl Notice {
    pub fn severity(&self) -> Severity {
        match self {
            Self::SettingsLeftChanged(_)
            | Self::Unencrypted { .. }
            | Self::NotDurable(_)
            | Self::RecordingStopped { .. }
            | Self::RecordingCutShort { .. }
            | Self::RecordingStalled { .. } => Severity::Danger,
            Self::CountersOnly { .. }
            | Self::ProcessEnded
            | Self::SyncWritesUntraced { .. }
            | Self::FtraceSwitchedOff
            | Self::NotAnswering
            | Self::NoConnection { .. }
            | Self::NoSecondConnection { .. }
            | Self::OtherServer { .. }
            | Self::Aurora
            | Self::SwitchedOff(_)
            | Self::ThreadsUntracked
            | Self::ThreadsHidden
            | Self::StacksHidden
            | Self::NoDevice
            | Self::FlawedFile(_)
            | Self::RedoSyncsCountedAsOther
            | Self::BinlogSyncsUnknown
            | Self::WritersUnknown(_)
            | Self::DeepUnavailable { .. }
            | Self::DeepTooCostly { .. }
            | Self::DeepWithoutBinlog
            | Self::DeepAwaitsBinlog
            | Self::DeepDoubted(Discrepancy::Silent { .. })
            | Self::Counter(CounterCaveat::NotLogged {
                fallback: Fallback::MetricRefused | Fallback::MetricOff | Fallback::NoInnoDb,
                ..
            }) => Severity::Warning,
            Self::Counter(_)
            | Self::AsyncWritesUntraced
            | Self::ProbeSkipped
            | Self::AskedSeldom
            | Self::RollbacksCounted
            | Self::XaStepsCounted
            | Self::CommitsUncounted
            | Self::WritesMayBeUnlogged
            | Self::DeepDoubted(_)
            | Self::Recorded(_) => Severity::Note,
        }
    }

    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Counter(caveat) => caveat.remedy(),
            Self::RollbacksCounted => Some(Remedy::EnableGtids),
            Self::WritersUnknown(Flavor::MariaDB) => Some(Remedy::Grant { privilege: "PROCESS" }),
            Self::WritersUnknown(_) | Self::BinlogSyncsUnknown => {
                Some(Remedy::EnablePerformanceSchema)
            }
            Self::SettingsLeftChanged(_) => Some(Remedy::RestoreSettings),
            _ => None,
        }
    }
}

impl CounterCaveat {
    pub fn remedy(self) -> Option<Remedy> {
        match self {
            Self::BinlogStatusRefused { privilege } => Some(Remedy::Grant { privilege }),
            Self::NotLogged { fallback, managed_settings, .. }
                if !matches!(fallback, Fallback::CommitMetric | Fallback::NoInnoDb) =>
            {
                let needs_grant = fallback == Fallback::MetricRefused;
                Some(Remedy::EnableCommitMetric { managed_settings, needs_grant })
            }
            _ => None,
        }
    }
}
