//! Whether anything is wrong, by what writers feel. It does not ask why.

use super::{
    Account, Replica, Wait,
    causes::{
        Evidence, are_deadlocks_common, are_row_lock_waits_long, is_cpu_used_up, is_lone_client,
        is_short_of_cores, large_transaction,
    },
    replica,
};
use crate::model::{Micros, Sessions, Signal, Signals};

/// Less than a client's own round trips to the server, so that nobody notices it.
const FELT: Micros = Micros(3_000.0);
/// Even where writes have always waited so long.
const WORTH_REMOVING: Micros = Micros(6_000.0);
/// A write time that has grown by this factor is no longer this server's ordinary swing.
const RISEN: f64 = 2.0;
/// No storage that suits a database takes so long, whatever the server is used to.
pub const LONG: Micros = Micros(20_000.0);
/// When so many of the writers are still writing at the next snapshot, none has time to spare.
const SATURATED: f64 = 0.8;
/// A symptom that stands has to fall to this part of its limit before it is over.
const RELIEF: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    /// Writes take much longer than they did.
    Risen {
        usual: Micros,
    },
    /// They take long by any measure, or mostly wait for what a write does not need.
    Long,
    /// Each client's next write waits for its last, so that their time limits the rate.
    Saturated,
    /// Some sessions get nowhere or fail, however well the others do.
    Blocked(Wait),
    Lag,
}

/// The write time above which something is wrong, on a server whose writes usually take so long.
pub fn limit(usual: Option<Micros>) -> Micros {
    usual.map_or(FELT, |usual| risen(usual).min(LONG))
}

fn risen(usual: Micros) -> Micros {
    (usual * RISEN).max(usual + FELT)
}

/// It may rest on too few snapshots: see `is_proven`.
pub fn symptom(evidence: &Evidence, is_standing: bool) -> Option<Symptom> {
    let felt = felt_time(evidence, |_| true);
    let as_usual = evidence.usual.and_then(|usual| usual.time_at_most());
    // A server that is usually close to a limit would otherwise never recover.
    let lenience = if is_standing && felt > as_usual { RELIEF.recip() } else { 1.0 };
    let time = felt.map(|time| time * lenience);
    let rise = evidence.usual.and_then(|usual| {
        let (now, at_most) = (comparable_time(evidence, &usual.account)?, usual.time_at_most()?);
        let usual = usual.account.write_time()?;
        (now * lenience >= risen(at_most)).then_some(Symptom::Risen { usual })
    });
    let avoidable = felt_time(evidence, |wait| !is_needed(evidence, wait));
    if replica(evidence.interval, evidence.context).as_ref().is_some_and(Replica::is_behind) {
        Some(Symptom::Lag)
    } else if let Some(wait) = blocked(evidence) {
        Some(Symptom::Blocked(wait))
    } else if rise.is_some() {
        rise
    } else if time < Some(LONG) && are_rotations_constant(evidence) {
        Some(Symptom::Blocked(Wait::Rotation))
    } else if is_lone_client(evidence)
        // Long writes are seen again and again even where their clients have time to spare.
        || is_saturated(evidence, is_standing) && felt < Some(LONG)
            && (time >= Some(WORTH_REMOVING) || mostly_avoidable(evidence))
    {
        Some(Symptom::Saturated)
    } else if time >= Some(LONG)
        || (avoidable >= Some(WORTH_REMOVING) && mostly_avoidable(evidence))
    {
        Some(Symptom::Long)
    } else {
        None
    }
}

/// With few writers seen, only the timed and the estimated rows count.
pub fn is_proven(symptom: Symptom, evidence: &Evidence) -> bool {
    let account = &evidence.account;
    let time = account.unsampled_time();
    match symptom {
        Symptom::Lag | Symptom::Blocked(Wait::RowLocks | Wait::Rotation) => true,
        _ if account.is_well_sampled => true,
        Symptom::Risen { usual } => time >= Some(limit(Some(usual))),
        Symptom::Long => time >= Some(LONG),
        Symptom::Saturated | Symptom::Blocked(_) => false,
    }
}

/// One snapshot a second may miss a trouble for a long time, but a counter misses nothing.
pub fn is_hinted_at(evidence: &Evidence) -> bool {
    /// Snapshots would seldom meet fewer writers.
    const VISIBLE: Sessions = Sessions(0.5);

    // The server times a statement when it ends, so one long statement may be all of this.
    let timed = |signals: &Signals| {
        let timers = [Signal::WriteMicros, Signal::CommitMicros].into_iter();
        Sessions(timers.filter_map(|timer| signals.rate(timer)).sum::<f64>() / 1e6)
    };
    let usual = evidence.usual.and_then(|usual| timed(&usual.signals).each(usual.account.rate?));
    let now = timed(&evidence.interval.signals);
    let are_timed_slow = now >= VISIBLE
        && evidence.account.rate.and_then(|rate| now.each(rate)) >= Some(usual.map_or(LONG, risen));
    let have_cores_run_out = evidence.usual.is_some()
        && evidence.is_new(Signal::CoresBusy)
        && is_short_of_cores(evidence.interval);
    are_timed_slow || have_cores_run_out || evidence.rate(Signal::ThrottledPeriods) > Some(0.0)
}

/// A healthy past has few snapshots, so the time in syncs has risen only as far as their timing has.
fn comparable_time(evidence: &Evidence, usual: &Account) -> Option<Micros> {
    let time = felt_time(evidence, |_| true)?;
    let Some(rise) =
        evidence.account.timed_syncs.zip(usual.timed_syncs).and_then(|(now, then)| now.over(then))
    else {
        return Some(time);
    };
    let in_syncs = usual.sessions(Wait::LogSyncs).each(usual.rate?)? * rise;
    Some(time.min(in_syncs + felt_time(evidence, |wait| wait != Wait::LogSyncs)?))
}

/// A batch job's own work is no wait of the other writers.
fn felt_time(evidence: &Evidence, counts: impl Fn(Wait) -> bool) -> Option<Micros> {
    let rows = evidence.account.rows().into_iter().filter(|row| counts(row.wait));
    let batch = evidence.interval.signals.sessions(Signal::BatchJob).unwrap_or_default();
    (rows.map(|row| row.sessions).sum::<Sessions>() - batch).each(evidence.account.rate?)
}

/// A durable write has to run, to be written and to be synced. What is not known may be either.
/// It does not have to wait while another's megabytes are.
fn is_needed(evidence: &Evidence, wait: Wait) -> bool {
    matches!(
        wait,
        Wait::Running | Wait::Statements | Wait::BlockedWrites | Wait::LogSyncs | Wait::Unexplained
    ) && large_transaction(evidence, wait).is_none()
}

fn mostly_avoidable(evidence: &Evidence) -> bool {
    const MUCH: f64 = 0.4;

    let account = &evidence.account;
    // A group's sessions wake together, so they queue briefly even for cores that are half idle.
    let is_queue_brief = account.write_time().is_some_and(|time| time < WORTH_REMOVING)
        && !is_cpu_used_up(evidence.interval);
    let is_ordinary = |wait| wait == Wait::InsideServer || (wait == Wait::Cpu && is_queue_brief);
    let avoidable = account
        .rows()
        .into_iter()
        .filter(|row| !is_needed(evidence, row.wait) && !is_ordinary(row.wait));
    avoidable.map(|row| account.share(row.wait)).sum::<f64>() >= MUCH
}

fn is_saturated(evidence: &Evidence, is_standing: bool) -> bool {
    let Some(writers) = evidence.rate(Signal::ActiveWriters).filter(|&writers| writers >= 1.5)
    else {
        return false;
    };
    // One that is stuck at a lock is seen again and again, and makes no writes at all.
    if are_row_lock_waits_long(evidence.interval) && evidence.account.share(Wait::RowLocks) > 0.5 {
        return false;
    }
    // An older recording does not say who was seen, and a crowd is all that it can show.
    evidence.rate(Signal::RepeatWriters).map_or(writers >= 3.0, |repeated| {
        repeated >= writers * SATURATED * if is_standing { RELIEF.sqrt() } else { 1.0 }
    })
}

/// Each is too short to be listed as a pause, but together they stop commits as pauses do.
fn are_rotations_constant(evidence: &Evidence) -> bool {
    const STOPPED_SHARE: f64 = 0.1;

    evidence
        .interval
        .traced()
        .is_some_and(|syncs| syncs.rotations() as f64 > syncs.seconds.max(2.0))
        && evidence.path.is_some_and(|path| path.rotating() >= STOPPED_SHARE)
}

fn blocked(evidence: &Evidence) -> Option<Wait> {
    /// There is such a session nearly all the time.
    const ALWAYS: f64 = 0.9;

    let (interval, account) = (evidence.interval, &evidence.account);
    let is_stuck =
        evidence.rate(Signal::LockWaiters) >= Some(ALWAYS) && are_row_lock_waits_long(interval);
    // One DDL statement that waits for its table stops nobody yet.
    let ddl =
        Sessions(evidence.rate(Signal::TableLockWaiters).map_or(0.0, |waiters| waiters.min(1.0)));
    if is_stuck || are_deadlocks_common(interval) {
        Some(Wait::RowLocks)
    } else {
        (account.sessions(Wait::ServerLocks) - ddl >= Sessions(ALWAYS)).then_some(Wait::ServerLocks)
    }
}
