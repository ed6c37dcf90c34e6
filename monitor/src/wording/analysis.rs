//! The verdict, the napkin line, alerts and the evidence behind them.

use super::{
    Words,
    files::base_name,
    server::assignments,
    units::{counted, factor, micros, nanos, percent, qualifier, rate},
};
use crate::model::{
    Alert, CommitStatement, Doubt, Grouping, LayerKind, Measured, Napkin, Untimed, Verdict,
};

impl Words for Verdict {
    fn words(&self) -> String {
        match *self {
            Self::Stall { role, age_ns } => {
                format!("the disk has stalled: a {} sync has waited {}", role.name(), nanos(age_ns))
            }
            Self::RowLocks { waiters, writers, waits_per_second } => format!(
                "row locks: {waiters:.0} of {writers:.0} writers are waiting for one ({} waits/s)",
                rate(waits_per_second)
            ),
            Self::Checkpoint { data_sync_us, redo_share_used } => {
                let sign = match redo_share_used {
                    Some(used) => format!("redo {} full", percent(used)),
                    None => "the logs idle".into(),
                };
                let sync = micros(data_sync_us);
                format!(
                    "checkpoints: data-file syncs take {sync}, with {sign}; enlarge the redo log"
                )
            }
            Self::CommitDelay { delay_us, share_of_time } => format!(
                "the commit delay: groups wait out its {} for {} of the time",
                micros(delay_us),
                percent(share_of_time)
            ),
            Self::LoneClient { log_sync_us, group_size } => format!(
                "a lone writer waits for each {} sync (groups of {group_size:.1}); more would \
                 share them",
                micros(log_sync_us)
            ),
            Self::SlowLog { log_sync_us, transaction_us } => {
                let mut text = format!("the log disk: each sync takes {}", micros(log_sync_us));
                if let Some(length) = transaction_us {
                    text += &format!(", in transactions of about {}", micros(length));
                }
                text
            }
            Self::Unclear(doubt) => doubt.words(),
        }
    }
}

impl Words for Doubt {
    fn words(&self) -> String {
        match *self {
            Self::TransactionsUnknown => "unclear: transactions are unknown".into(),
            Self::TooFewCommits => "unclear: too few commits to judge".into(),
            Self::Untraced => "unclear without traced sync latency".into(),
            Self::NoLogSyncs => "unclear: there are no log syncs to wait for".into(),
            Self::NothingStandsOut { log_sync_us } => format!(
                "unclear: no lock, checkpoint or delay stands out; log syncs take {}",
                micros(log_sync_us)
            ),
        }
    }
}

impl Words for Napkin {
    fn words(&self) -> String {
        match self {
            Self::NoWait(risks) => {
                format!("commits do not wait for syncs ({})", assignments(risks))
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
