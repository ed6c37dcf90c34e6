//! Notices and their remedies.

use super::{Words, deep, each};
use crate::model::{
    CounterCaveat, Fallback, LeftVariable, Notice, Remedy, Risk, TransactionSource,
};

impl Words for Notice {
    fn words(&self) -> String {
        let remedy = self.remedy().map(|remedy| remedy.words()).unwrap_or_default();
        match self {
            Self::CountersOnly { cause } => format!("counters only: {cause}"),
            Self::ProcessEnded => {
                "the server's process has ended: waiting for it to come back".into()
            }
            Self::SyncWritesUntraced { cause } => {
                format!("writes to O_DSYNC files are untraced: {cause}")
            }
            Self::AsyncWritesUntraced => {
                "O_DSYNC writes count as syncs, but those through AIO or io_uring are untraced"
                    .into()
            }
            Self::FtraceSwitchedOff => {
                "syncs went unseen while kernel.ftrace_enabled was 0: set it to 1, or use --hook \
                 tracepoints"
                    .into()
            }
            Self::ProbeSkipped => {
                "the kernel skipped the probe, so a few syncs may be missing: --hook tracepoints \
                 avoids that"
                    .into()
            }
            Self::NotAnswering => {
                "the server is not answering: its counters are unknown until it does".into()
            }
            Self::AskedSeldom => {
                "intervals are longer than asked for: this server is slow to give its \
                                  status, and on Percona Server commits wait meanwhile"
                    .into()
            }
            Self::NoConnection { cause } => cause.clone(),
            Self::NoSecondConnection { cause } => {
                format!("some figures need a second connection: {cause}")
            }
            Self::OtherServer { address, traced_pid } => format!(
                "the connection reaches {address}, which is not process {traced_pid}: its \
                 counters are left out"
            ),
            Self::Unencrypted { cause } => {
                format!("the connection is not encrypted, since TLS failed: {cause}")
            }
            Self::Aurora => "Aurora commits to its storage service and syncs no local log, so \
                             there are no syncs to count"
                .into(),
            Self::Counter(caveat) => caveat.words(),
            Self::RollbacksCounted => format!(
                "txn/s is marked while transactions roll back, since it then counts the \
                 rolled-back writes too; {remedy}"
            ),
            Self::XaStepsCounted => {
                "txn/s is marked while XA transactions are prepared or rolled back".into()
            }
            Self::CommitsUncounted => "txn/s is marked ≥ while the syncs show commits that the counter \
                                       misses, such as unlogged writes, DDL or another engine's"
                .into(),
            Self::WritesMayBeUnlogged => "txn/s is marked while write statements are missing from the \
                                          binlog, since those that changed rows are not counted"
                .into(),
            Self::NotDurable(risk @ Risk::RedoLogDisabled) => format!(
                "not durable: {}, and a crash loses the whole instance. ALTER INSTANCE ENABLE INNODB \
                 REDO_LOG ends that",
                risk.words()
            ),
            Self::NotDurable(risk) => format!(
                "not durable, whatever the settings say: {}. Look for a preloaded library such as \
                 libeatmydata",
                risk.words()
            ),
            Self::SwitchedOff(switch) => {
                format!("some figures are unknown, since performance_schema has {switch} switched off")
            }
            Self::ThreadsUntracked => "active writers are unknown, since performance_schema has no room \
                                       for some sessions: raise performance_schema_max_thread_instances"
                .into(),
            Self::ThreadsHidden => "what the server's threads wait for cannot be seen: that needs \
                                    CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"
                .into(),
            Self::StacksHidden => "what a sync sleeps for cannot be seen: this kernel leaves wchan \
                                   empty, and reading a thread's stack needs CAP_SYS_ADMIN"
                .into(),
            Self::NoDevice => "no block device is found under some of the synced files, so others' \
                               use of the disk cannot be seen"
                .into(),
            Self::RedoSyncsCountedAsOther => {
                "this server counts redo and data-file syncs as one: both are in `other`".into()
            }
            Self::BinlogSyncsUnknown => format!("binlog syncs are unknown: {remedy}"),
            Self::WritersUnknown(_) => format!("active writers are unknown: {remedy}"),
            Self::DeepUnavailable { cause } => format!("commits are not timed: {cause}"),
            Self::DeepTooCostly { cost, limit } => deep::too_costly(*cost, *limit),
            Self::DeepWithoutBinlog => deep::WITHOUT_BINLOG.into(),
            Self::DeepAwaitsBinlog => {
                "commits are unknown until one goes through the binlog, if there is one".into()
            }
            Self::DeepDoubted(discrepancy) => discrepancy.words(),
            Self::SettingsLeftChanged(variables) => format!(
                "still changed by fsynctop: {}. If that run has ended, {remedy}",
                each(variables).join(", ")
            ),
            Self::RecordingStopped { path, cause } => {
                format!("the recording {path} has stopped ({cause}); it resumes by itself")
            }
            Self::RecordingCutShort { path, cause } => {
                format!("the recording {path} is cut short ({cause}); it replays up to there")
            }
            Self::RecordingStalled { path } => {
                format!("the disk of the recording {path} has stalled; intervals wait in memory")
            }
            Self::FlawedFile(words) | Self::Recorded(words) => words.clone(),
        }
    }
}

impl Words for CounterCaveat {
    fn words(&self) -> String {
        let remedy = self.remedy().map(|remedy| remedy.words()).unwrap_or_default();
        match *self {
            Self::AwaitsReplicaStatus => {
                "txn/s is marked until the server has said whether it is a replica".into()
            }
            Self::AwaitsBinlogStatus => {
                "txn/s is marked until the server has said whether its binlog has filters".into()
            }
            Self::BinlogStatusRefused { .. } => format!(
                "txn/s may miss what the binlog filters out or a replica applies: to rule that \
                 out, {remedy}"
            ),
            Self::BinlogIsFiltered => {
                "txn/s counts only the schemas that the binlog's filters let through".into()
            }
            Self::NotLogged { has_binlog, fallback, .. } => {
                let why = if has_binlog { "applied work is not logged" } else { "no binlog" };
                format!("{why}: {}", without_binlog(fallback, &remedy))
            }
        }
    }
}

fn without_binlog(fallback: Fallback, remedy: &str) -> String {
    let estimate = "txn/s is an estimate for InnoDB tables only";
    match fallback {
        Fallback::CommitMetric => format!("{estimate}, and counts rollbacks and InnoDB's own work"),
        Fallback::UnconfirmedMetric => format!("{estimate}. If it is unknown: {remedy}"),
        Fallback::MariaDbTransactionIds => {
            format!("{estimate}, and counts each rollback too. Better: {remedy}")
        }
        Fallback::PerconaTransactionIds => {
            format!("{estimate}, and counts rollbacks, and UPDATEs up to 2×. Better: {remedy}")
        }
        Fallback::MetricRefused => format!("txn/s is unknown. For an estimate, {remedy}"),
        Fallback::NoInnoDb => "txn/s is unknown, since InnoDB is off too".into(),
        Fallback::MetricOff => format!("txn/s is unknown. For an estimate: {remedy}"),
    }
}

impl Words for Remedy {
    fn words(&self) -> String {
        match *self {
            Self::Grant { privilege } => format!("GRANT {privilege} ON *.*"),
            Self::EnableGtids => "with gtid_mode=ON it is exact".into(),
            Self::EnablePerformanceSchema => {
                "they need performance_schema, and SELECT on it".into()
            }
            Self::EnableCommitMetric { managed_settings, needs_grant } => {
                let metric = TransactionSource::InsertUpdateCommits.name();
                let enable = match managed_settings {
                    Some(place) => format!("set innodb_monitor_enable to {metric} in the {place}"),
                    None => format!("SET GLOBAL innodb_monitor_enable = '{metric}'"),
                };
                if needs_grant { format!("GRANT PROCESS ON *.*, and {enable}") } else { enable }
            }
            Self::RestoreSettings => "run `fsynctop tune --restore`".into(),
        }
    }
}

impl Words for LeftVariable {
    fn words(&self) -> String {
        format!("{} = {} (was {})", self.name, self.value, self.original)
    }
}
