//! A server that is short of cores, or of its quota of them.

use super::{Evidence, Wait, evidence::is_unnamed};
use crate::model::{Cause, Finding, Interval, Micros, Role, Signal};

pub fn quota(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let is_its_wait =
        matches!(wait, Wait::Admission | Wait::Cpu) || may_hide_a_wait_for_a_core(evidence, wait);
    (is_its_wait && is_throttled(evidence.interval)).then(|| Cause::CpuQuota.into())
}

pub fn busy_cores(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    const SEEN_QUEUED: f64 = 0.15;
    /// Where nothing else tells, a sync of less than this may be mostly a wait for a core.
    const MAYBE_QUEUED: Micros = Micros(4_000.0);

    // Busy cores are only a circumstance, unless they came with the trouble or writers queue for them.
    let is_to_the_point = (evidence.usual.is_some() && evidence.is_new(Signal::CoresBusy))
        || evidence.account.share(Wait::Cpu) >= SEEN_QUEUED
        || (evidence.rate(Signal::CommitsAwaitingCpu).is_none()
            && (wait != Wait::LogSyncs
                || evidence.path.is_some_and(|path| path.syncing < MAYBE_QUEUED)));
    let is_explained = wait == Wait::Cpu
        || (is_short_of_cores(evidence.interval)
            && is_to_the_point
            && may_hide_a_wait_for_a_core(evidence, wait));
    // The hog is named only if it uses more than the server.
    let hog = evidence.interval.sightings.cpu_hog.clone();
    let hog = hog.filter(|hog| Some(hog.rate) > evidence.rate(Signal::ServerCpuSeconds));
    is_explained.then(|| Finding { hog, ..Cause::BusyCores.into() })
}

/// Writers may wait for another thread that has no core, and only the probe sees inside a sync.
fn may_hide_a_wait_for_a_core(evidence: &Evidence, wait: Wait) -> bool {
    match wait {
        Wait::LogSyncs => evidence.path.is_some_and(|path| {
            path.log_sync.is_none_or(|sync| !sync.is_split) || path.waiting_for_cpu > path.syncing
        }),
        _ => wait == Wait::Running || is_unnamed(wait),
    }
}

pub fn is_cpu_used_up(interval: &Interval) -> bool {
    are_cores_busy(interval) || is_throttled(interval)
}

fn are_cores_busy(interval: &Interval) -> bool {
    interval.signals.rate(Signal::CoresBusy) >= Some(0.85)
}

/// Each throttled period stops every thread for up to 100 ms, wherever it is.
fn is_throttled(interval: &Interval) -> bool {
    interval.signals.per(Signal::ThrottledPeriods, Signal::QuotaPeriods) >= Some(0.1)
}

pub fn is_short_of_cores(interval: &Interval) -> bool {
    /// Busy cores do no harm while the server gets one at once, as it does beside `nice` work.
    const QUEUED_SHARE_OF_SYNC: f64 = 0.15;
    const LONG_QUEUE_US: f64 = 1_000.0;

    let are_busy = are_cores_busy(interval);
    match interval.traced().and_then(|syncs| syncs.of_roles(&Role::LOGS).time()) {
        Some(time) => {
            let whole = time.waiting_for_cpu + time.running + time.storage;
            time.waiting_for_cpu >= QUEUED_SHARE_OF_SYNC * whole
                && (are_busy || time.waiting_for_cpu >= LONG_QUEUE_US)
        }
        None => are_busy,
    }
}
