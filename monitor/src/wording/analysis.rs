//! The napkin line, alerts and the names of the evidence.

use super::{
    Words,
    files::base_name,
    server,
    units::{counted, factor, micros, nanos, percent, qualifier, rate},
};
use crate::analysis::{
    Account, Alert, CommitStatement, Grouping, LayerKind, Measured, Napkin, Untimed, Wait,
};

impl Words for Napkin {
    fn words(&self) -> String {
        match self {
            Self::NoWait(risks) => {
                format!("commits do not wait for syncs ({})", server::risks(risks))
            }
            Self::Untraced(None) => "needs traced sync latency".into(),
            Self::Untraced(Some(grouping)) => {
                format!("needs traced sync latency; commits go in {}", grouping.words())
            }
            Self::NoLogSyncs => "no log syncs in this window".into(),
            Self::Estimate { log_sync_us, per_second, measured } => {
                let estimate =
                    format!("{} fsync → {} txn/s", micros(*log_sync_us), rate(*per_second));
                match measured {
                    Some(measured) => format!("{estimate}. {}", measured.words()),
                    None => estimate,
                }
            }
        }
    }
}

impl Words for Measured {
    fn words(&self) -> String {
        let times = format!("{}{}×", qualifier(self.precision), factor(self.factor));
        format!("Measured: {times} that, in {}", self.grouping.words())
    }
}

impl Words for Grouping {
    fn words(&self) -> String {
        let size = self.size.words();
        match self.log_syncs_each {
            Some(syncs) => format!("groups of {size} at {syncs:.1} log syncs each"),
            None => format!("groups of {size}"),
        }
    }
}

impl Words for Alert {
    fn words(&self) -> String {
        match self {
            Self::LongInFlight(call) => {
                format!(
                    "a sync of {} is in flight for {}",
                    base_name(&call.file),
                    nanos(call.age_ns)
                )
            }
            Self::FailedSyncs { count, most_on } => {
                format!("{} failed, most on {}", counted(*count, "sync"), base_name(most_on))
            }
            Self::LostEvents { count } => {
                format!("{} lost: sync counts are too low", counted(*count, "event"))
            }
            Self::LostHits { count } => {
                format!(
                    "{} of the commit probes lost: some commits are missing",
                    counted(*count, "hit")
                )
            }
        }
    }
}

impl Words for LayerKind {
    fn words(&self) -> String {
        String::from(match self {
            Self::Transactions => "transactions",
            Self::CommitGroups => "commit groups",
            Self::Syncs => "syncs",
            Self::JournalCommits => "journal commits",
            Self::DeviceFlushes => "device flushes",
        })
    }
}

impl Words for Wait {
    fn words(&self) -> String {
        String::from(match self {
            Self::Admission => "admission",
            Self::Running => "running",
            Self::Cpu => "waits for a core",
            Self::PageReads => "page reads",
            Self::Paging => "paging",
            Self::BlockedWrites => "blocked writes",
            Self::DataSyncs => "data file syncs",
            Self::RowLocks => "row locks",
            Self::ServerLocks => "server locks",
            Self::InsideServer => "internal waits",
            Self::Statements => "statements",
            Self::LogSyncs => "log syncs",
            Self::CommitDelay => "commit delay",
            Self::ReplicaAck => "replica acks",
            Self::FlowControl => "flow control",
            Self::Rotation => "binlog rotation",
            Self::Unexplained => "unexplained",
        })
    }
}

impl Words for CommitStatement {
    fn words(&self) -> String {
        String::from(match self {
            Self::Commit => "COMMIT",
            Self::AutocommitWrite => "autocommit writes",
            Self::PreparedStatement => "prepared statements",
        })
    }
}

impl Words for Untimed {
    fn words(&self) -> String {
        String::from(match self {
            Self::TransactionsUnknown => "txn/s is unknown",
            Self::NoStatementTimes => "no statement times",
            Self::NoCommits => "no commits",
            Self::NoClientCommits => "no client commits",
            Self::MixedStatements => "mixed statements",
        })
    }
}

/// Such as "≈6.10ms a write: log syncs 82% (estimated), running 9% (sampled)".
impl Words for Account {
    fn words(&self) -> String {
        let rows = self.rows().into_iter().filter(|row| self.share(row.wait) >= 0.005).map(|row| {
            format!(
                "{} {} ({})",
                row.wait.words(),
                percent(self.share(row.wait)),
                <&str>::from(row.basis)
            )
        });
        let time = self.write_time().map(|time| format!("≈{} a write: ", micros(time.0)));
        time.unwrap_or_default() + &Vec::from_iter(rows).join(", ")
    }
}
