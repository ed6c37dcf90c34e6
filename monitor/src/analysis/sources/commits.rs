//! Divides the writers that are in a commit among the steps of their groups.

use super::{GroupPath, group_path};
use crate::{
    analysis::{Account, Basis, Wait, trusted_commits},
    model::{Commits, Context, Interval, Micros, PerSecond, Sessions, Signal},
};

/// A commit waits for its own group, and for up to two ahead of it.
const MOST_GROUPS_AWAITED: f64 = 3.0;

pub fn add(interval: &Interval, context: &Context, not_paused: f64, account: &mut Account) {
    let (signals, path) = (&interval.signals, group_path(interval, context));
    let Some((all, basis)) = committing(interval, path, account) else { return };
    let (all, path) = (all * not_paused, path.unwrap_or_default());

    let rotating = all * path.rotating();
    account.add(Wait::Rotation, rotating, basis);
    let mut left = all - rotating;
    for (signal, wait) in
        [(Signal::CommitsRunning, Wait::Running), (Signal::CommitsAwaitingCpu, Wait::Cpu)]
    {
        if let Some(sessions) = signals.sessions(signal).filter(|_| account.is_well_sampled) {
            account.add(wait, sessions.min(left), Basis::Sampled);
            left = left - sessions;
        }
    }

    // While the head of the queue waits for something, so does everyone behind it.
    let behind = |signal| signals.rate(signal).map_or(Sessions::ZERO, |head| left * head.min(1.0));
    let rate = account.rate.unwrap_or_default();
    let on_path = |step: Micros| step * rate * MOST_GROUPS_AWAITED;
    let in_syncs = on_path(path.syncing).max(behind_long_syncs(interval, context, rate, left));
    account.timed_syncs = in_syncs.each(rate).filter(|_| path.log_sync.is_some());
    let at_most = [
        (Wait::LogSyncs, in_syncs),
        (Wait::Cpu, on_path(path.waiting_for_cpu)),
        (Wait::CommitDelay, on_path(path.delay)),
        (Wait::ReplicaAck, on_path(path.ack).max(behind(Signal::AckWaiters))),
        (Wait::BlockedWrites, behind(Signal::CommitsWriting)),
    ];
    let explicable: Sessions = at_most.iter().map(|&(_, sessions)| sessions).sum();
    let scale = left.over(explicable).map_or(0.0, |scale| scale.min(1.0));
    for (wait, sessions) in at_most {
        account.add(wait, sessions * scale, basis);
    }
    account.add(Wait::Unexplained, left - explicable, basis);
}

/// By the best instrument that there is. The probes time only the commits that have ended, so they
/// give way when far more sessions are seen.
fn committing(
    interval: &Interval,
    path: Option<GroupPath>,
    account: &Account,
) -> Option<(Sessions, Basis)> {
    let seen = |signal| interval.signals.sessions(signal);
    let sampled =
        seen(Signal::Committing).zip(seen(Signal::AckWaiters)).map(|(some, more)| some + more);
    let (path, rate) = (path.unwrap_or_default(), account.rate.unwrap_or_default());
    let (least, likely, basis) = match trusted_commits(interval).and_then(Commits::mean_us) {
        // MySQL rotates just after the part of a commit that is timed.
        Some(mean) => (Micros(mean), Micros(mean) + path.rotation, Basis::Timed),
        None => (path.least_commit_time(), path.commit_time(), Basis::Estimated),
    };
    match sampled {
        Some(sampled) if account.is_well_sampled && basis == Basis::Estimated => {
            Some((sampled.max(least * rate), Basis::Sampled))
        }
        Some(sampled) if account.is_well_sampled && sampled > likely * rate * 1.5 => {
            Some((sampled, Basis::Sampled))
        }
        _ if likely * rate > Sessions::ZERO => Some((likely * rate, basis)),
        _ => sampled.zip(Some(Basis::Sampled)),
    }
}

/// A mean hides a long sync, which more commits run into and each of them waits longer for.
fn behind_long_syncs(
    interval: &Interval,
    context: &Context,
    rate: PerSecond,
    committing: Sessions,
) -> Sessions {
    let logs = Vec::from_iter(context.awaited_logs());
    let hung = interval.in_flight.iter().find(|call| context.may_await(call.file.role));
    let hung_seconds = hung.map_or(0.0, |call| call.age_ns as f64 / 1e9).min(interval.seconds);
    let ended =
        interval.traced().map_or(0.0, |syncs| syncs.of_roles(&logs).histogram.sum_of_squares());
    let squares = ended / 1e12 + hung_seconds.powi(2);
    (Sessions(rate.0 * squares) + committing * hung_seconds) * interval.seconds.max(1e-9).recip()
}
