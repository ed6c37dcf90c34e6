//! The verdict, with its evidence in plain words.

use super::{
    Words,
    stalls::{holder_note, log_name},
    units::{bytes, counted, micros, percent, rate},
};
use crate::{
    analysis::{CommitTime, CpuShortage, Crowding, Culprit, Doubt, StageEvidence, Verdict},
    model::{Context, Hog, Notice},
};

/// The word before the sentence.
pub fn label(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Idle => "IDLE",
        Verdict::Healthy(_) => "HEALTHY",
        Verdict::Stalled(stall) if !stall.is_over => "STALLED",
        Verdict::Stalled(_) | Verdict::Slow { .. } => "SLOW",
        Verdict::ReplicationStopped(_) => "STOPPED",
        Verdict::Unclear(_) => "UNCLEAR",
    }
}

pub fn text(verdict: &Verdict, context: &Context) -> String {
    match verdict {
        Verdict::Idle => "Nothing is being committed, and no writer is waiting.".into(),
        Verdict::Healthy(time) => {
            let time = match *time {
                Some(CommitTime::Timed { micros: mean }) => format!(" They take {}.", micros(mean)),
                Some(CommitTime::Path { micros: mean }) => {
                    format!(" Each waits about {} for the logs.", micros(mean))
                }
                None => String::new(),
            };
            format!("Nothing holds commits back.{time}")
        }
        Verdict::Stalled(stall) => stall.words(),
        Verdict::Slow { culprit, share, stages } => stages
            .and_then(|stages| slow_by_stages(culprit, stages))
            .unwrap_or_else(|| slow(culprit, *share)),
        Verdict::ReplicationStopped(channel) => {
            format!("This replica falls behind: {}.", channel.words())
        }
        Verdict::Unclear(doubt) => unclear(*doubt, context),
    }
}

fn slow_by_stages(culprit: &Culprit, stages: StageEvidence) -> Option<String> {
    /// A shorter queue is not worth its words.
    const NOTABLE_QUEUE: f64 = 0.1;

    let (awaited, why) = match culprit {
        Culprit::SlowLog { log, sync_us } => (
            "log syncs",
            format!(" The log disk is slow, at {} a {} sync.", micros(*sync_us), log_name(*log)),
        ),
        Culprit::Neighbour { crowding, .. } => ("log syncs", format!(" {}.", crowding.words())),
        Culprit::LoneClient { .. } => {
            ("log syncs", " One client commits at a time, so nobody shares them.".into())
        }
        Culprit::CommitDelay { delay_us } => {
            ("the delay", format!(" The server is set to wait up to {}.", micros(*delay_us)))
        }
        Culprit::ReplicaAck { .. } => ("waiting for a replica", String::new()),
        _ => return None,
    };
    let StageEvidence { commit_us, blamed_us, queued_us } = stages;
    let queue = match queued_us >= NOTABLE_QUEUE * commit_us {
        true => format!(", and {} is queueing", micros(queued_us)),
        false => String::new(),
    };
    let (commit, blamed) = (micros(commit_us), micros(blamed_us));
    Some(format!("Commits take {commit}: {blamed} of that is {awaited}{queue}.{why}"))
}

fn slow(culprit: &Culprit, share: f64) -> String {
    let part = format!("about {} of", percent(share));
    match culprit {
        Culprit::SlowLog { log, sync_us } if share < 0.5 => format!(
            "The largest wait in sight is the log disk, at {} a {} sync, but it explains only \
             {part} the writers' time.",
            micros(*sync_us),
            log_name(*log)
        ),
        Culprit::SlowLog { log, sync_us } => format!(
            "The log disk is slow: it takes {} for each {} sync. Writers spend {part} their time on \
             log syncs.",
            micros(*sync_us),
            log_name(*log)
        ),
        Culprit::SlowUntimedLog { group_us } => format!(
            "Writers spend {part} their time in commits, about {} a group. That points to the log \
             disk, but its syncs are not timed here.",
            micros(*group_us)
        ),
        Culprit::Neighbour { sync_us, crowding } => {
            format!("{}, and log syncs take {}.", crowding.words(), micros(*sync_us))
        }
        Culprit::Cpu(shortage) => {
            format!(
                "The server is short of CPU, for {part} its writers' time: {}.",
                shortage.words()
            )
        }
        Culprit::LoneClient { syncs_us } => format!(
            "One client commits at a time, and waits {} for the logs each time. Nobody shares its \
             syncs.",
            micros(*syncs_us)
        ),
        Culprit::SerialApply(replica) => {
            format!("The replica applies one transaction at a time: {}.", replica.words())
        }
        Culprit::RowLocks { waiters, writers } => format!(
            "Writers queue for the same rows: on average {} of {} wait for a row lock.",
            rate(*waiters),
            rate(*writers)
        ),
        Culprit::ServerLock { lock, waiters, holder } => format!(
            "Sessions wait for {}{}: {} on average, for {part} the writers' time.",
            lock.words(),
            holder_note(holder.as_ref()),
            rate(*waiters)
        ),
        Culprit::Checkpoint { data_sync_us, redo_share_used } => {
            let used = redo_share_used.map(|used| format!(" It is {} full.", percent(used)));
            let syncs = data_sync_us.map(|mean| format!(" Data files sync in {}.", micros(mean)));
            format!(
                "Writers wait for changed pages to be flushed, to make room in the redo log.{}{}",
                used.unwrap_or_default(),
                syncs.unwrap_or_default()
            )
        }
        Culprit::CommitDelay { delay_us } => format!(
            "Commits wait out a delay of {} that the server is set to, for {part} their time.",
            micros(*delay_us)
        ),
        Culprit::ReplicaAck { wait_us } => format!(
            "Commits wait {} for a replica to acknowledge them, which is {part} their time.",
            micros(*wait_us)
        ),
        Culprit::FlowControl => {
            format!(
                "The cluster pauses writers for {part} the time, so that a member can catch up."
            )
        }
        Culprit::LargeTransaction { bytes: size } => format!(
            "Transactions of about {} hold up all other commits while they go into the binlog.",
            bytes(*size)
        ),
        Culprit::Rotation { per_second } => format!(
            "The binlog starts a new file {} times a second, and commits wait for that for {part} \
             their time.",
            rate(*per_second)
        ),
    }
}

fn unclear(doubt: Doubt, context: &Context) -> String {
    match doubt {
        Doubt::NothingSeen => {
            "Neither commits nor syncs can be seen. Check that the server is up and answers.".into()
        }
        Doubt::TransactionsUnknown if context.server.is_none() => {
            "No sync hangs, but commits cannot be judged without a login to the server.".into()
        }
        Doubt::TransactionsUnknown if context.notices.contains(&Notice::NotAnswering) => {
            "No sync hangs, but the server does not answer, so commits cannot be judged.".into()
        }
        Doubt::TransactionsUnknown => {
            "No stall or lock is seen, but commits cannot be counted. The note says how to get them."
                .into()
        }
        Doubt::LongQueue { transactions } => format!(
            "This member of the group has {} to apply, and no wait in sight explains that.",
            counted(transactions, "transaction")
        ),
        Doubt::Uncounted => {
            "The logs are synced for work that the server does not count as commits, such as \
             unlogged writes, DDL, purging or another engine's tables."
                .into()
        }
        Doubt::UnknownStates { sessions } => format!(
            "No known wait holds writers, but some sessions (about {}) are in a state that fsynctop \
             does not know. Look at them in SHOW PROCESSLIST.",
            rate(sessions)
        ),
        Doubt::SessionsUnknown => {
            "Nothing commits, but the sessions cannot be seen, so writers may be waiting. fsynctop \
             doctor says what is lacking."
                .into()
        }
        Doubt::LongStatements { writers } => format!(
            "Nothing commits, and no lock or sync holds the writers (about {}). Look for a long \
             statement in SHOW PROCESSLIST.",
            rate(writers)
        ),
        Doubt::BusyDataFiles { sync_us } => format!(
            "Writers are slow, but not for the logs or locks. The data files are busy with syncs of \
             {}, as when a table grows. Check their disk.",
            micros(sync_us)
        ),
        Doubt::Untraced { transaction_us } => format!(
            "Writes take about {}, and no lock, delay or replica explains it. To check the disk, run \
             fsynctop with sudo on the server's host.",
            micros(transaction_us)
        ),
        Doubt::NothingStandsOut { transaction_us } => format!(
            "Writes take about {}, and neither the log disk, the CPU, locks, a delay nor a replica \
             explains it. Look at the statements in the slow query log.",
            micros(transaction_us)
        ),
    }
}

impl Words for Hog {
    fn words(&self) -> String {
        match self.processes {
            ..=1 => format!("{} (pid {})", self.name, self.pid),
            processes => format!("{} (pid {} and {} more)", self.name, self.pid, processes - 1),
        }
    }
}

impl Words for Crowding {
    fn words(&self) -> String {
        let server = bytes(self.server_bytes_per_second);
        let (who, others) = match &self.hog {
            Some(hog) => (hog.words(), hog.rate),
            None => ("Other work".into(), self.others_bytes_per_second),
        };
        format!("{who} crowds the disk with {}/s, against the server's {server}/s", bytes(others))
    }
}

impl Words for CpuShortage {
    fn words(&self) -> String {
        match self {
            Self::Quota { throttled } => {
                format!("its CPU quota runs out in {} of the periods", percent(*throttled))
            }
            Self::Cores { busy, server_cores, hog } => {
                let busy = match busy {
                    Some(busy) => format!("its cores are {} busy", percent(*busy)),
                    None => "its threads queue for a core".into(),
                };
                match (hog, server_cores) {
                    (Some(hog), _) => {
                        format!("{busy}, and {} takes {:.1} cores", hog.words(), hog.rate)
                    }
                    (None, Some(cores)) => format!("{busy}, and it uses {cores:.1} cores itself"),
                    (None, None) => busy,
                }
            }
        }
    }
}
