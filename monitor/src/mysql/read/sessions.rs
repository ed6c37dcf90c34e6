//! Makes a snapshot of the sessions that write, commit, apply or wait.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use super::{
    owners::OwnerWatch,
    processlist::ListedSession,
    states::{Activity, BINLOG_READER, COORDINATORS, WORKERS, is_one_of},
    thread_states,
    who::{HeavyStatements, RowByRow},
};
use crate::{
    host::{Process, Threads},
    model::{AccountWork, Accounts, Levels, Name, Phase, Signal, Snapshot},
    mysql::NamedValues,
};

/// What one snapshot has to know of those before it.
#[derive(Default)]
pub struct Sessions {
    threads: Option<Threads>,
    pub are_threads_hidden: bool,
    pub heavy_statements: HeavyStatements,
    pub row_by_row: RowByRow,
    /// As of the latest snapshot: those whose write statements get on with their work.
    pub at_work: BTreeSet<u64>,
    /// When each was last among them.
    worked_at: BTreeMap<u64, Instant>,
    /// The accounts that have been seen in a commit.
    pub committers: BTreeSet<Name>,
    pub owners: OwnerWatch,
    /// Those of the last few snapshots, the latest first.
    writers: VecDeque<BTreeSet<u64>>,
    last_seen: BTreeSet<u64>,
}

const LATELY: Duration = Duration::from_millis(1_500);
/// A client that writes most of the time is hardly ever missed in so many.
const RECENT_SNAPSHOTS: usize = 6;
const MOST_COMMITTERS: usize = 2_000;

const HELD: &[Activity] = &[
    Activity::Committing,
    Activity::AwaitsAck,
    Activity::AwaitsGlobalLock,
    Activity::AwaitsBackupLock,
];

impl Sessions {
    pub fn of(process: Option<Process>) -> Self {
        Self { threads: process.map(Threads::of), ..Self::default() }
    }

    /// The snapshot already holds InnoDB's latest count of those that wait for a row.
    pub fn fill(
        &mut self,
        sessions: &[ListedSession],
        lister: Option<u64>,
        snapshot: &mut Snapshot,
    ) {
        use Activity::*;
        let levels = &mut snapshot.levels;
        // First, since the threads move on.
        let at_work = self.add_threads(sessions, levels);
        let doing = |activities: &'static [Activity]| {
            sessions.iter().filter(move |session| activities.contains(&session.activity))
        };
        let count = |activities| doing(activities).count() as f64;
        // One session is our own.
        let in_statements = (count(&[Running, Writing, Unknown]) - 1.0).max(0.0);
        let stuck = doing(HELD).filter(|session| session.is_over_a_second_old());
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
            (Signal::StuckWriters, stuck.count() as f64),
            (Signal::ActiveClients, in_statements + count(&[Committing])),
        ]);
        // InnoDB's gauge can drift, and then stays up with nobody waiting.
        if let Some(waiters) = levels.get_mut(&Signal::LockWaiters) {
            *waiters = waiters.min(in_statements);
        }
        add_appliers(sessions, levels);
        let running = Vec::from_iter(doing(&[Running, Writing, Unknown]));
        self.heavy_statements.see(running, self.threads.as_mut());
        self.row_by_row.see(sessions);
        let writers = doing(&[Writing]).chain(doing(HELD)).map(|session| session.id);
        self.add_repeats(writers.collect(), at_work, levels);
        let at_rows = levels.get(&Signal::LockWaiters).copied().unwrap_or(0.0);
        snapshot.accounts = self.by_account(sessions, lister, at_rows);
        if self.committers.len() < MOST_COMMITTERS {
            self.committers
                .extend(doing(&[Committing]).filter_map(ListedSession::account).cloned());
        }
        self.worked_at.retain(|_, at| at.elapsed() < LATELY);
        self.worked_at.extend(self.at_work.iter().map(|&session| (session, Instant::now())));
    }

    pub fn lately_at_work(&self) -> BTreeSet<u64> {
        self.worked_at.keys().copied().collect()
    }

    /// Returns the sessions whose statements get on with their work.
    fn add_threads(&mut self, sessions: &[ListedSession], levels: &mut Levels) -> BTreeSet<u64> {
        let Some(threads) = self.threads.as_mut().filter(|_| !self.are_threads_hidden) else {
            return BTreeSet::new();
        };
        let Some(states) = thread_states::read(sessions, &self.at_work, threads) else {
            self.are_threads_hidden = true;
            return BTreeSet::new();
        };
        levels.extend(states.levels);
        states.at_work
    }

    /// Who is seen again and again tells a few busy sessions from many that take turns.
    fn add_repeats(&mut self, writers: BTreeSet<u64>, at_work: BTreeSet<u64>, levels: &mut Levels) {
        let is_alone = writers.len() == 1 && writers == self.last_seen;
        let repeats = self.writers.front().map_or(0, |last| writers.intersection(last).count());
        self.writers.truncate(RECENT_SNAPSHOTS - 1);
        let recent = BTreeSet::from_iter(self.writers.iter().flatten().chain(&writers));
        levels.extend([
            (Signal::RepeatWriters, repeats as f64),
            (Signal::RecentWriters, recent.len() as f64),
            (Signal::LoneWriter, is_alone.into()),
            (Signal::BatchJob, (!at_work.is_disjoint(&self.at_work)).into()),
        ]);
        if !writers.is_empty() {
            self.last_seen.clone_from(&writers);
        }
        self.writers.push_front(writers);
        self.at_work = at_work;
    }

    /// Only their number is known of those that wait for a row. It is spread over the writes that
    /// are not at work, and what is left over the reads that may lock.
    fn by_account(
        &self,
        sessions: &[ListedSession],
        lister: Option<u64>,
        at_rows: f64,
    ) -> Accounts {
        use Activity::*;
        let may_wait = |session: &&ListedSession| {
            session.may_wait_for_a_row()
                && !self.at_work.contains(&session.id)
                && Some(session.id) != lister
        };
        let (writes, reads): (Vec<_>, Vec<_>) =
            sessions.iter().filter(may_wait).partition(|session| session.activity == Writing);
        let share = |waiters: f64, among: usize| (waiters / among.max(1) as f64).clamp(0.0, 1.0);
        let of_writes = share(at_rows, writes.len());
        let of_reads = share(at_rows - writes.len() as f64, reads.len());

        let mut accounts = Accounts { seconds: 1.0, ..Accounts::default() };
        for session in sessions {
            let shares: &[_] = match session.activity {
                Writing if may_wait(&session) => {
                    &[(Phase::RowLocks, of_writes), (Phase::Statements, 1.0 - of_writes)]
                }
                Writing => &[(Phase::Statements, 1.0)],
                Running if of_reads > 0.0 && may_wait(&session) => &[(Phase::RowLocks, of_reads)],
                Committing | AwaitsAck => &[(Phase::Commits, 1.0)],
                Resting | Running | Unknown => continue,
                AwaitsGlobalLock | AwaitsBackupLock | AwaitsMetadataLock | AwaitsTableLevelLock
                | AwaitsTableFlush => &[(Phase::ServerLocks, 1.0)],
            };
            let mut work = AccountWork::of_a_session(session.id, shares);
            if self.threads.is_none()
                || self.are_threads_hidden
                || self.at_work.contains(&session.id)
            {
                work.working_seconds = work.seconds_in(Phase::Statements);
            }
            accounts.add(session.key.as_ref(), &work);
        }
        accounts.keep_the_busiest(Accounts::MOST_AT_ONCE);
        accounts
    }
}

pub fn has_replicas(sessions: &[ListedSession]) -> bool {
    sessions.iter().any(|session| session.kind == BINLOG_READER)
}

/// performance_schema leaves out the sessions for which it has no room.
pub fn may_be_unlisted(status: &NamedValues) -> bool {
    status.number("performance_schema_thread_instances_lost") > Some(0)
}

/// `all` has the idle ones too.
pub fn are_all_listed(all: &[ListedSession], status: &NamedValues) -> bool {
    let connections = all.iter().filter(|it| it.is_client() || it.kind == BINLOG_READER);
    Some(connections.count() as u64) >= status.number("threads_connected")
}

fn add_appliers(sessions: &[ListedSession], levels: &mut Levels) {
    let has_workers = sessions.iter().any(|session| is_one_of(WORKERS, &session.kind));
    let kinds = if has_workers { WORKERS } else { COORDINATORS };
    for session in sessions.iter().filter(|session| is_one_of(kinds, &session.kind)) {
        *levels.entry(Signal::Appliers).or_default() += 1.0;
        *levels.entry(Signal::BusyAppliers).or_default() +=
            f64::from(session.activity != Activity::Resting);
    }
}
