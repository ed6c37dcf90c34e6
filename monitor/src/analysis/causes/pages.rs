//! Pages that have to be read, or written to make room in the redo log.
//!
//! Both also slow the logs' syncs, which queue behind them for the same disk.

use super::{Evidence, Wait, evidence::is_unnamed, logs::are_syncs_untimed};
use crate::model::{Cause, Context, Finding, Flavor, Interval, Role, Signal, ratio};

pub fn paging(_: &Evidence, wait: Wait) -> Option<Finding> {
    (wait == Wait::Paging).then(|| Cause::Paging.into())
}

pub fn page_reads(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let are_many = are_page_reads_many(evidence);
    // A page that is read pushes a changed one out, which a statement may have to wait for too.
    let is_explained = match wait {
        Wait::PageReads => true,
        Wait::InsideServer | Wait::Statements | Wait::DataSyncs => are_many,
        _ => is_behind_pages(evidence, wait) && are_many,
    };
    is_explained.then(|| Cause::PageReads.into())
}

pub fn are_page_reads_many(evidence: &Evidence) -> bool {
    evidence.is_new(Signal::PageReads)
        && evidence.path.is_some()
        && evidence.rate(Signal::PageReads) >= evidence.account.rate.map(|rate| rate.0 / 2.0)
}

pub fn checkpoint(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let Evidence { interval, context, .. } = evidence;
    let is_explained = match wait {
        _ if is_behind_pages(evidence, wait) => {
            evidence.rate(Signal::CheckpointAge) >= Some(HALF_FULL)
                && evidence.is_new(Signal::PageWrites)
        }
        Wait::DataSyncs => is_redo_full(interval, context),
        _ => is_unnamed(wait) && (is_redo_full(interval, context) || is_flushing_behind(interval)),
    };
    is_explained.then(|| Cause::Checkpoint.into())
}

/// Background flushing that keeps up leaves the redo log emptier than this.
pub const HALF_FULL: f64 = 0.5;

/// It is a wait for the logs, and pages are more of the disk's operations than the logs are.
fn is_behind_pages(evidence: &Evidence, wait: Wait) -> bool {
    const OPERATIONS_A_GROUP: f64 = 2.0;

    let is_for_the_logs = matches!(wait, Wait::LogSyncs | Wait::BlockedWrites)
        || (wait == Wait::Unexplained && are_syncs_untimed(evidence));
    let pages = evidence.rate(Signal::PageReads).zip(evidence.rate(Signal::PageWrites));
    is_for_the_logs
        && pages.zip(evidence.path).is_some_and(|((read, written), path)| {
            read + written >= OPERATIONS_A_GROUP * path.groups.0
        })
}

/// The server then flushes as fast as it can, whatever its syncs show.
fn is_redo_full(interval: &Interval, context: &Context) -> bool {
    /// MySQL keeps the rest of the capacity for its margins.
    const OF_THE_CAPACITY: f64 = 0.7;
    /// The log may fill to seven eighths of the server's own limit before it hurries.
    const OF_THE_LIMIT: f64 = 0.9;

    // MariaDB's age is always a share of the limit, also where a recording does not say so.
    let is_of_the_limit = interval.signals.get(Signal::CheckpointLimit).is_some()
        || context.server.as_ref().is_some_and(|server| server.flavor == Flavor::MariaDB);
    let full = if is_of_the_limit { OF_THE_LIMIT } else { OF_THE_CAPACITY };
    interval.signals.rate(Signal::CheckpointAge) >= Some(full)
}

/// The data files are synced for much of the time, and for longer than the logs are.
fn is_flushing_behind(interval: &Interval) -> bool {
    const BUSY: f64 = 0.3;
    /// MySQL's margins can take so much of a small log that writers stop when it is 40% full.
    const FULL_IF_LOGS_IDLE: f64 = 1.0 / 3.0;

    let data = syncs_in_flight(interval, &Role::DATA_FILES, &[Signal::DataSyncMicros]);
    let logs =
        syncs_in_flight(interval, &Role::LOGS, &[Signal::RedoSyncMicros, Signal::BinlogSyncMicros]);
    let are_logs_idle = logs < Some(BUSY);
    let is_full = match interval.signals.rate(Signal::CheckpointAge) {
        Some(used) => used >= if are_logs_idle { FULL_IF_LOGS_IDLE } else { HALF_FULL },
        None => are_logs_idle,
    };
    data >= Some(BUSY) && data > logs && is_full
}

/// The mean number of them. Without the probe, the server's own timing stands in.
fn syncs_in_flight(interval: &Interval, roles: &[Role], timers: &[Signal]) -> Option<f64> {
    match interval.traced() {
        Some(syncs) => ratio(syncs.of_roles(roles).histogram.sum_seconds(), syncs.seconds),
        None => timers
            .iter()
            .filter_map(|&timer| interval.signals.rate(timer))
            .map(|micros| micros / 1e6)
            .reduce(|sum, more| sum + more),
    }
}
