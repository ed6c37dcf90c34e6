//! A server that is short of cores, or of its quota of them.

use super::{Evidence, Wait, evidence::is_unnamed};
use crate::model::{Cause, Finding, Interval, Micros, Role, Signal};

pub fn quota(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    /// Each of these periods stops every thread for up to 100 ms, wherever it is.
    const THROTTLED: f64 = 0.1;

    let throttled =
        evidence.interval.signals.per(Signal::ThrottledPeriods, Signal::QuotaPeriods)?;
    let is_its_wait =
        wait == Wait::Admission || is_unnamed(wait) || may_be_for_a_core(evidence, wait);
    (is_its_wait && throttled >= THROTTLED).then(|| Cause::CpuQuota.into())
}

pub fn busy_cores(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let is_short = wait == Wait::Cpu || is_short_of_cores(evidence.interval);
    // The hog is named only if it uses more than the server.
    let hog = evidence.interval.sightings.cpu_hog.clone();
    let hog = hog.filter(|hog| Some(hog.rate) > evidence.rate(Signal::ServerCpuSeconds));
    (is_short && may_be_for_a_core(evidence, wait))
        .then(|| Finding { hog, ..Cause::BusyCores.into() })
}

fn may_be_for_a_core(evidence: &Evidence, wait: Wait) -> bool {
    /// On cores that are all busy, a sync of less than this may be mostly a wait for one.
    const MAYBE_QUEUED: Micros = Micros(4_000.0);
    const SEEN_QUEUED: f64 = 0.15;

    match wait {
        Wait::Cpu | Wait::Running => true,
        Wait::LogSyncs => evidence.path.is_some_and(|path| match path.log_sync {
            Some(sync) if sync.is_split => path.waiting_for_cpu > path.syncing,
            _ => path.syncing < MAYBE_QUEUED,
        }),
        // They may wait for a thread that has no core, but then writers are seen without one too.
        _ => {
            is_unnamed(wait)
                && (evidence.rate(Signal::CommitsAwaitingCpu).is_none()
                    || evidence.account.share(Wait::Cpu) >= SEEN_QUEUED)
        }
    }
}

pub fn is_short_of_cores(interval: &Interval) -> bool {
    const BUSY: f64 = 0.85;
    /// Busy cores do no harm while the server gets one at once, as it does beside `nice` work.
    const QUEUED_SHARE_OF_SYNC: f64 = 0.15;
    const LONG_QUEUE_US: f64 = 1_000.0;

    let are_busy = interval.signals.rate(Signal::CoresBusy) >= Some(BUSY);
    match interval.traced().and_then(|syncs| syncs.of_roles(&Role::LOGS).time()) {
        Some(time) => {
            let whole = time.waiting_for_cpu + time.running + time.storage;
            time.waiting_for_cpu >= QUEUED_SHARE_OF_SYNC * whole
                && (are_busy || time.waiting_for_cpu >= LONG_QUEUE_US)
        }
        None => are_busy,
    }
}
