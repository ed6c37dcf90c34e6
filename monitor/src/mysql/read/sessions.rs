//! Makes a snapshot of the sessions that write, commit, apply or wait, and of their threads.

use std::{collections::BTreeSet, io};

use mysql_async::Row;

use super::heavy_statement::{HeavyStatements, RunningSession};
use super::states::{Activity, BINLOG_READER, CLIENTS, COORDINATORS, WORKERS, activity, is_one_of};
use crate::{
    host::{Process, ThreadState, Threads},
    model::{Levels, Signal},
    mysql::{NamedValues, Profile, sql::column},
};

/// Sessions of one kind that are in one state.
struct Lot {
    kind: String,
    state: String,
    activity: Activity,
    sessions: f64,
    /// Those whose statement is over a second old.
    aged: f64,
    /// Each stands for them all.
    thread: Option<u32>,
    session: Option<u64>,
}

/// What one snapshot has to know of those before it.
pub struct Sessions {
    threads: Option<Threads>,
    pub are_threads_hidden: bool,
    pub heavy_statements: HeavyStatements,
    writers: BTreeSet<u64>,
    last_seen: BTreeSet<u64>,
    at_work: BTreeSet<u64>,
}

const HELD: &[Activity] = &[
    Activity::Committing,
    Activity::AwaitsAck,
    Activity::AwaitsGlobalLock,
    Activity::AwaitsBackupLock,
];

/// The states of a statement that goes through a table's rows.
const READING: &[&str] = &["executing", "sending data", "sending to client", "creating sort index"];

impl Sessions {
    pub fn of(process: Option<Process>) -> Self {
        let (heavy_statements, writers, last_seen, at_work) = Default::default();
        Self {
            threads: process.map(Threads::of),
            are_threads_hidden: false,
            heavy_statements,
            writers,
            last_seen,
            at_work,
        }
    }

    /// `levels` already holds InnoDB's latest count of those that wait for a row.
    pub fn add_levels(&mut self, rows: &[Row], profile: &Profile, levels: &mut Levels) {
        use Activity::*;
        let lots: Vec<_> = rows.iter().map(|row| Lot::new(row, profile)).collect();
        // First, since the threads move on.
        let at_work = self.add_threads(&lots, levels);
        let doing = |activities: &'static [Activity]| {
            lots.iter().filter(move |lot| activities.contains(&lot.activity))
        };
        let count = |activities| doing(activities).fold(0.0, |sum, lot| sum + lot.sessions);
        // One session is our own.
        let in_statements = (count(&[Running, Writing, Unknown]) - 1.0).max(0.0);
        levels.extend([
            (Signal::ActiveWriters, count(&[Writing]) + count(HELD)),
            (Signal::Committing, count(&[Committing])),
            (Signal::AckWaiters, count(&[AwaitsAck])),
            (Signal::GlobalLockWaiters, count(&[AwaitsGlobalLock])),
            (Signal::BackupLockWaiters, count(&[AwaitsBackupLock])),
            (
                Signal::TableLockWaiters,
                count(&[AwaitsMetadataLock, AwaitsTableLevelLock, AwaitsTableFlush]),
            ),
            (Signal::TableLevelWaiters, count(&[AwaitsTableLevelLock])),
            (Signal::TableFlushWaiters, count(&[AwaitsTableFlush])),
            (Signal::UnknownStates, count(&[Unknown])),
            (Signal::StuckWriters, doing(HELD).fold(0.0, |sum, lot| sum + lot.aged)),
            (Signal::ActiveClients, in_statements + count(&[Committing])),
        ]);
        // InnoDB's gauge can drift, and then stays up with nobody waiting.
        if let Some(waiters) = levels.get_mut(&Signal::LockWaiters) {
            *waiters = waiters.min(in_statements);
        }
        add_appliers(&lots, levels);
        let alone = Vec::from_iter(doing(&[Running, Writing, Unknown]).filter_map(Lot::if_alone));
        self.heavy_statements.see(&alone, self.threads.as_mut());
        self.add_repeats(&Vec::from_iter(doing(&[Writing]).chain(doing(HELD))), at_work, levels);
    }

    /// Returns the sessions whose statements get on with their work.
    fn add_threads(&mut self, lots: &[Lot], levels: &mut Levels) -> BTreeSet<u64> {
        let mut at_work = BTreeSet::new();
        let Some(threads) = self.threads.as_mut().filter(|_| !self.are_threads_hidden) else {
            return at_work;
        };
        let mut found = Levels::from_iter(THREAD_SIGNALS.map(|signal| (signal, 0.0)));
        for lot in lots
            .iter()
            .filter(|lot| matches!(lot.activity, Activity::Writing | Activity::Committing))
        {
            let state = match lot.thread.map(|thread| threads.state_of(thread)) {
                Some(Ok(state)) => state,
                Some(Err(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                    self.are_threads_hidden = true;
                    return at_work;
                }
                // It has ended, and its lot stays undivided.
                _ => continue,
            };
            let is_committing = lot.activity == Activity::Committing;
            for (signal, share) in signals_of(state, is_committing) {
                *found.entry(signal).or_default() += share * lot.sessions;
            }
            if !is_committing
                && matches!(state, ThreadState::Runnable { .. } | ThreadState::Reading)
            {
                at_work.extend(lot.session);
            }
        }
        levels.extend(found);
        at_work
    }

    /// Who is seen again and again tells a few busy sessions from many that take turns.
    fn add_repeats(&mut self, writing: &[&Lot], at_work: BTreeSet<u64>, levels: &mut Levels) {
        let writers = BTreeSet::from_iter(writing.iter().filter_map(|lot| lot.session));
        let repeated =
            writing.iter().filter(|lot| lot.session.is_some_and(|id| self.writers.contains(&id)));
        let is_alone = levels[&Signal::ActiveWriters] == 1.0 && writers == self.last_seen;
        levels.extend([
            (Signal::RepeatWriters, repeated.fold(0.0, |sum, lot| sum + lot.sessions)),
            (Signal::LoneWriter, is_alone.into()),
            (Signal::BatchJob, (!at_work.is_disjoint(&self.at_work)).into()),
        ]);
        if !writers.is_empty() {
            self.last_seen.clone_from(&writers);
        }
        (self.writers, self.at_work) = (writers, at_work);
    }
}

const THREAD_SIGNALS: [Signal; 11] = [
    Signal::StatementsRunning,
    Signal::StatementsAwaitingCpu,
    Signal::StatementsReading,
    Signal::StatementsPaging,
    Signal::StatementsWriting,
    Signal::StatementsSyncing,
    Signal::StatementsInside,
    Signal::StatementsSleeping,
    Signal::CommitsRunning,
    Signal::CommitsAwaitingCpu,
    Signal::CommitsWriting,
];

/// Each with the share of the lot that it gets. A commit's other waits are timed.
fn signals_of(state: ThreadState, is_committing: bool) -> Vec<(Signal, f64)> {
    let [running, queued] = match is_committing {
        true => [Signal::CommitsRunning, Signal::CommitsAwaitingCpu],
        false => [Signal::StatementsRunning, Signal::StatementsAwaitingCpu],
    };
    let signal = match state {
        ThreadState::Runnable { queued: share } => {
            return vec![(running, 1.0 - share), (queued, share)];
        }
        // It has finished since the server answered, so it was in no long wait.
        ThreadState::Idle => running,
        ThreadState::Writing if is_committing => Signal::CommitsWriting,
        _ if is_committing => return Vec::new(),
        ThreadState::Reading => Signal::StatementsReading,
        ThreadState::Writing => Signal::StatementsWriting,
        ThreadState::Syncing => Signal::StatementsSyncing,
        ThreadState::Paging => Signal::StatementsPaging,
        ThreadState::Inside => Signal::StatementsInside,
        ThreadState::Sleeping => {
            return vec![(Signal::StatementsInside, 1.0), (Signal::StatementsSleeping, 1.0)];
        }
    };
    vec![(signal, 1.0)]
}

pub fn has_replicas(rows: &[Row]) -> bool {
    rows.iter()
        .filter_map(|row| column(row, 0))
        .any(|kind| kind.eq_ignore_ascii_case(BINLOG_READER))
}

/// performance_schema leaves out the sessions for which it has no room.
pub fn are_all_listed(rows: &[Row], status: &NamedValues) -> bool {
    let is_connection = |row: &&Row| {
        let kind = column(row, 0).unwrap_or_default().to_lowercase();
        is_one_of(CLIENTS, &kind) || kind == BINLOG_READER
    };
    let sizes =
        rows.iter().filter(is_connection).filter_map(|row| column(row, 2)?.parse::<u64>().ok());
    status.number("performance_schema_thread_instances_lost").unwrap_or(0) == 0
        || Some(sizes.sum()) >= status.number("threads_connected")
}

fn add_appliers(lots: &[Lot], levels: &mut Levels) {
    let has_workers = lots.iter().any(|lot| is_one_of(WORKERS, &lot.kind));
    let kinds = if has_workers { WORKERS } else { COORDINATORS };
    for lot in lots.iter().filter(|lot| is_one_of(kinds, &lot.kind)) {
        let busy = if lot.activity == Activity::Resting { 0.0 } else { lot.sessions };
        *levels.entry(Signal::Appliers).or_default() += lot.sessions;
        *levels.entry(Signal::BusyAppliers).or_default() += busy;
    }
}

impl Lot {
    fn if_alone(&self) -> Option<RunningSession<'_>> {
        let session = self.session.filter(|_| self.sessions == 1.0)?;
        let is_client = is_one_of(CLIENTS, &self.kind);
        let may_scan = is_client && self.aged > 0.0 && READING.contains(&self.state.as_str());
        Some(RunningSession {
            session,
            thread: self.thread,
            state: &self.state,
            is_client,
            may_scan,
        })
    }

    fn new(row: &Row, profile: &Profile) -> Self {
        let [kind, state, sessions, aged] =
            [0, 1, 2, 3].map(|index| column(row, index).unwrap_or_default().to_lowercase());
        let activity = activity(&kind, &state, profile);
        let [sessions, aged] = [sessions, aged].map(|count| count.parse().unwrap_or(0.0));
        let thread = column(row, 4).and_then(|id| id.parse().ok()).filter(|&id| id != 0);
        let session = column(row, 5).and_then(|id| id.parse().ok());
        Self { kind, state, activity, sessions, aged, thread, session }
    }
}
