//! Work that is slow by its shape: too large at once, or one transaction at a time.

use super::{Evidence, Wait, logs::are_syncs_untimed};
use crate::{
    analysis::{large_writes::large_transaction_bytes, replica, sources::commits_a_group},
    model::{Cause, Finding, Signal},
};

/// It holds all others while it is copied into the binlog and synced. Nothing times the copy, so its
/// bytes have to be enough to fill the time for which commits wait.
pub fn large_transaction(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    const SLOWEST_BYTES_PER_SECOND: f64 = 10e6;

    let bytes = large_transaction_bytes(evidence.interval)?;
    let waited = evidence.account.total().0.min(1.0);
    let is_enough = evidence.rate(Signal::LargeBinlogBytes)? >= SLOWEST_BYTES_PER_SECOND * waited;
    let is_in_commits =
        matches!(wait, Wait::LogSyncs | Wait::BlockedWrites | Wait::Unexplained | Wait::Running);
    (is_enough && is_in_commits)
        .then(|| Finding { bytes: Some(bytes as u64), ..Cause::LargeTransaction.into() })
}

/// A second worker would overlap both the syncs of a serial applier and its running.
pub fn serial_apply(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let is_its_work =
        matches!(wait, Wait::LogSyncs | Wait::Running | Wait::Statements | Wait::Unexplained);
    let is_serial = replica(evidence.interval, evidence.context)?.is_serial();
    (is_its_work && is_serial).then(|| Cause::SerialApply.into())
}

pub fn lone_client(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let is_in_syncs =
        wait == Wait::LogSyncs || (wait == Wait::Unexplained && are_syncs_untimed(evidence));
    (is_in_syncs && is_lone_client(evidence)).then(|| Cause::LoneClient.into())
}

/// One client commits back to back. Groups of one also come from many that seldom commit.
pub fn is_lone_client(evidence: &Evidence) -> bool {
    /// Leaves room for the odd commit of another session.
    const MAX_GROUP_SIZE: f64 = 1.1;
    /// On a fast disk, the client's own turn takes longer than its syncs.
    const BACK_TO_BACK: f64 = 0.35;
    /// Where a recording does not say who was seen.
    const ONE: std::ops::Range<f64> = 0.6..1.5;

    let is_the_same = match evidence.rate(Signal::LoneWriter) {
        Some(share) => share >= BACK_TO_BACK && share >= 0.6 * evidence.account.total().0,
        None => ONE.contains(&evidence.account.total().0),
    };
    is_the_same
        && evidence.path.is_some()
        && commits_a_group(evidence.interval, evidence.context) < MAX_GROUP_SIZE
        && evidence.rate(Signal::BusyAppliers) <= Some(0.0)
}
