//! What fills the account's rows.

mod commits;
mod group_path;
mod statements;

pub use group_path::{
    GroupPath, TimedLog, commits_a_group, flow_control_share, group_path, timed_log,
};

use super::{Account, Basis, Wait};
use crate::model::{Context, Interval, Micros, PerSecond, ServerLock, Sessions, Signal};

/// With fewer, chance alone moves a mean by a third.
const ENOUGH_WRITERS_SEEN: f64 = 12.0;
pub const LONG_SECONDS: f64 = 30.0;
/// No network's jitter is so long, so such an answer has waited in the server.
pub const HELD_ANSWER: Micros = Micros(50_000.0);

pub fn account(interval: &Interval, context: &Context) -> Account {
    let signals = &interval.signals;
    let mut account = Account::default();
    account.seconds = interval.seconds;
    account.rate = interval.commit_rate().map(PerSecond);
    account.is_complete = signals.get(Signal::ActiveWriters).is_some();
    account.is_well_sampled = match signals.total(Signal::WritersSeen) {
        Some(seen) => seen >= ENOUGH_WRITERS_SEEN,
        // An older recording has one snapshot an interval, and does not count them.
        None => signals.rate(Signal::ActiveWriters) > Some(0.5),
    };
    if let Some(waiters) = server_lock_waiters(interval) {
        account.add(Wait::ServerLocks, waiters, Basis::Sampled);
    }
    if let Some(sessions) = signals.sessions(Signal::UnknownStates) {
        account.add(Wait::Unexplained, sessions, Basis::Sampled);
    }
    add_admission(interval, context, &mut account);
    let not_paused = add_flow_control(interval, &mut account);
    let before = account.total();
    commits::add(interval, context, not_paused, &mut account);
    statements::add(interval, account.total() - before, not_paused, &mut account);
    // A snapshot with writers in it brings the next one sooner, so their mean errs low while all is
    // well. Those of the samples have no such bias, and over a long time there are enough of them.
    if let Some(unbiased) =
        signals.sessions(Signal::WritersAtSamples).filter(|_| interval.seconds >= LONG_SECONDS)
    {
        account.raise_to(unbiased);
    }
    account
}

pub fn server_lock_waiters(interval: &Interval) -> Option<Sessions> {
    ServerLock::WAITERS.into_iter().map(|waiters| interval.signals.sessions(waiters)).sum()
}

/// A request that waits for a thread, or for the next period of a CPU quota, looks like an idle
/// session. Ours waits in the same queue, and so stands for the writers'.
fn add_admission(interval: &Interval, context: &Context, account: &mut Account) {
    let is_throttled = interval.signals.total(Signal::ThrottledPeriods) > Some(0.0);
    if let Some(delay) = interval.signals.rate(Signal::AnswerDelay).map(Micros)
        && (context.has_thread_pool() || is_throttled)
    {
        let queued = match account.rate {
            // A period's quota lasts for the rest of a transaction, and a pool's thread for one request.
            Some(rate) if rate > PerSecond::ZERO && is_throttled => delay * rate,
            Some(rate) if rate > PerSecond::ZERO => {
                delay * writers_requests(interval, rate).unwrap_or(rate)
            }
            _ => Sessions(f64::from(delay >= HELD_ANSWER)),
        };
        let all = interval.signals.sessions(Signal::Connections);
        account.add(Wait::Admission, all.map_or(queued, |all| queued.min(all)), Basis::Estimated);
    }
}

fn writers_requests(
    Interval { signals, .. }: &Interval,
    transactions: PerSecond,
) -> Option<PerSecond> {
    let commits = signals.rate(Signal::CommitStatements)?.min(transactions.0);
    let requests =
        (signals.rate(Signal::WriteStatements)? + commits).min(signals.rate(Signal::Requests)?);
    Some(PerSecond(requests.max(transactions.0)))
}

/// A cluster pauses its writers wherever they are. Returns the share of the time that is left.
fn add_flow_control(interval: &Interval, account: &mut Account) -> f64 {
    let writers = interval.signals.sessions(Signal::ActiveWriters);
    let Some((paused, writers)) = flow_control_share(interval).zip(writers) else { return 1.0 };
    account.add(Wait::FlowControl, writers * paused, Basis::Timed);
    1.0 - paused
}
