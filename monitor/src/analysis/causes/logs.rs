//! The steps of a commit group that are their own cause.

use super::{Evidence, Wait};
use crate::model::{Cause, Finding, Role, Signal, Syncs};

pub fn replica(_: &Evidence, wait: Wait) -> Option<Finding> {
    match wait {
        Wait::ReplicaAck => Some(Cause::ReplicaAck.into()),
        Wait::FlowControl => Some(Cause::FlowControl.into()),
        _ => None,
    }
}

/// A long one is a pause by itself, in which no group ends to be timed.
pub fn commit_delay(Evidence { interval, context, .. }: &Evidence, wait: Wait) -> Option<Finding> {
    let has_stopped_them = wait == Wait::Unexplained
        && interval.commit_count() == Some(0)
        && context
            .commit_delay_us()
            .is_some_and(|delay| delay as f64 >= interval.seconds * 1e6 / 2.0);
    (wait == Wait::CommitDelay || has_stopped_them).then(|| Cause::CommitDelay.into())
}

/// It is timed up to its last sync. It then deletes expired files, which can stop commits for long.
pub fn rotation(Evidence { interval, .. }: &Evidence, wait: Wait) -> Option<Finding> {
    let has_stopped_them = wait == Wait::Unexplained
        && interval.commit_count() == Some(0)
        && interval.traced().map(Syncs::rotations) > Some(0);
    (wait == Wait::Rotation || has_stopped_them).then(|| Cause::Rotation.into())
}

pub fn slow_log(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let on = |log, cause| on_a_log(evidence, log, cause);
    match (wait, evidence.path) {
        (Wait::LogSyncs, Some(path)) => Some(on(path.log_sync?.role, Cause::SlowLog)),
        (Wait::LogSyncs, None) => {
            Some(on(evidence.interval.in_flight.first()?.file.role, Cause::HungSync))
        }
        (Wait::Unexplained, Some(_)) if are_syncs_untimed(evidence) => {
            Some(on(Role::Redo, Cause::UntimedLog))
        }
        _ => None,
    }
}

pub fn on_a_log(evidence: &Evidence, log: Role, cause: Cause) -> Finding {
    Finding { file: Some(log), latency_before: evidence.latency_before_a_step(log), ..cause.into() }
}

/// As on MariaDB without the probe. Most of the time in commits then goes unexplained.
pub fn are_syncs_untimed(evidence: &Evidence) -> bool {
    evidence.interval.traced().is_none()
        && evidence.path.is_some_and(|path| path.log_sync.is_none())
        && evidence.context.awaited_logs().next().is_some()
        && evidence.rate(Signal::Committing) > evidence.rate(Signal::UnknownStates)
}
