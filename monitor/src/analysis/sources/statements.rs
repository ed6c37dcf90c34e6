//! Divides the writers that are in a statement, by InnoDB's row locks and by what their threads do.

use crate::{
    analysis::{Account, Basis, Wait},
    model::{Interval, Sessions, Signal},
};

const THREADS: [(Signal, Wait); 6] = [
    (Signal::StatementsRunning, Wait::Running),
    (Signal::StatementsAwaitingCpu, Wait::Cpu),
    (Signal::StatementsReading, Wait::PageReads),
    (Signal::StatementsPaging, Wait::Paging),
    (Signal::StatementsWriting, Wait::BlockedWrites),
    (Signal::StatementsSyncing, Wait::DataSyncs),
];
/// The writers that are somewhere else.
const ELSEWHERE: [Signal; 4] =
    [Signal::Committing, Signal::AckWaiters, Signal::GlobalLockWaiters, Signal::BackupLockWaiters];

pub fn add(interval: &Interval, in_commits: Sessions, not_paused: f64, account: &mut Account) {
    let signals = &interval.signals;
    let elsewhere = match signals.get(Signal::Committing) {
        Some(_) => ELSEWHERE.iter().filter_map(|&signal| signals.sessions(signal)).sum(),
        // The oldest recordings do not say which of the writers were committing.
        None => in_commits,
    };
    let mut left =
        signals.sessions(Signal::ActiveWriters).map(|all| (all - elsewhere) * not_paused);
    let mut take = |wanted: Sessions| {
        let taken = left.map_or(Sessions::ZERO, |left| left.min(wanted));
        left = left.map(|left| left - taken);
        taken
    };
    for (signal, wait) in THREADS {
        if let Some(sessions) = signals.sessions(signal) {
            account.add(wait, take(sessions * not_paused), Basis::Sampled);
        }
    }
    // `SELECT … FOR UPDATE` waits for rows too, and is not among the writers.
    let (at_row_locks, basis) = row_lock_waiters(interval);
    account.add(Wait::RowLocks, at_row_locks, basis);
    take(at_row_locks);
    if let Some(inside) = signals.sessions(Signal::StatementsInside) {
        account.add(Wait::InsideServer, take(inside - at_row_locks), Basis::Sampled);
    }
    account.add(Wait::Statements, take(Sessions(f64::INFINITY)), Basis::Sampled);
}

/// InnoDB times a wait only when it ends, and all of a long one then falls into one interval.
fn row_lock_waiters(interval: &Interval) -> (Sessions, Basis) {
    let signals = &interval.signals;
    let timed = signals.rate(Signal::LockWaitMillis).map(|millis| Sessions(millis / 1e3));
    let others = signals.sessions(Signal::ActiveClients).zip(signals.sessions(Signal::Committing));
    let timed =
        timed.zip(others).map(|(timed, (active, committing))| timed.min(active - committing));
    let counted = signals.sessions(Signal::LockWaiters);
    match timed {
        Some(timed) if Some(timed) >= counted => (timed, Basis::Timed),
        _ => (counted.unwrap_or_default(), Basis::Sampled),
    }
}
