//! Queues that a statement has to pass before it runs.

use super::{Evidence, Wait};
use crate::model::{Cause, Finding, Signal};

pub fn thread_pool(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    (wait == Wait::Admission && evidence.context.has_thread_pool())
        .then(|| Cause::ThreadPool.into())
}

/// Only INNODB_TRX names the sessions in this queue, and reading it stops all locking. They sleep
/// inside their statements, of which more are under way than the limit lets in.
pub fn innodb_queue(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let limit = evidence.context.settings.as_ref()?.number("innodb_thread_concurrency")?;
    let at_locks =
        [Wait::RowLocks, Wait::ServerLocks].map(|wait| evidence.account.sessions(wait).0);
    let in_statements =
        evidence.rate(Signal::ActiveClients)? - evidence.rate(Signal::Committing)?;
    let is_full = limit > 0 && in_statements - at_locks.iter().sum::<f64>() > limit as f64;
    (matches!(wait, Wait::InsideServer | Wait::Statements) && is_full)
        .then(|| Cause::InnodbQueue.into())
}

/// InnoDB has each change of a row sleep first, for longer the further purge is behind.
pub fn purge_delay(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let has_a_limit = evidence.context.settings.as_ref()?.number("innodb_max_purge_lag")? > 0;
    let asleep = evidence.interval.signals.sessions(Signal::StatementsSleeping)?;
    let are_most_asleep = asleep * 2.0 > evidence.account.sessions(Wait::InsideServer);
    (wait == Wait::InsideServer && has_a_limit && are_most_asleep).then(|| Cause::PurgeDelay.into())
}
