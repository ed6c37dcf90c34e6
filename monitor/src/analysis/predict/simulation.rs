//! Plays transactions through a commit path, event by event.
//!
//! Each stage takes all who wait when it starts, which is what makes the groups.
//!
//! ```text
//! MySQL    [redo sync, binlog write] → [delay, binlog sync] → [ack, engine]
//! MariaDB  [redo sync] → [delay, binlog write, binlog sync] → [engine] → ack
//! ```
//!
//! The constants here, in `machine` and in `fit` were chosen on runs of `cargo xtask bench predict`.
//! After changing one, score a fresh run.

use std::{cmp::Reverse, collections::BinaryHeap, mem::take};

use super::{
    machine::{Machine, Step},
    path::{BINLOG, CommitPath, Outcome, REDO, Traffic},
};
use crate::model::Flavor;

/// Further arrivals are turned away.
pub const MOST_SESSIONS: u32 = 4_096;
/// By how much a timed sleep is late.
const OVERSLEEP_US: f64 = 75.0;
/// MySQL waits out its delay in so many naps, and looks at the count after each.
const NAPS: u32 = 10;
/// The mean time in which a resting flusher notices redo that nobody waits for.
const FLUSHER_NAP_US: f64 = 1_200.0;
/// Beyond `innodb_log_write_ahead_size`, so much redo takes a further write, which may miss a sync
/// as the first does.
const WRITE_AHEAD_BYTES: f64 = 8_192.0;
const BYTES_A_WRITE: f64 = 32_768.0;

/// The times at which its members began to commit.
type Group = Vec<f64>;

#[derive(Default)]
struct Stage {
    queue: Group,
    group: Group,
}

#[derive(Default)]
struct Totals {
    since: f64,
    commits_us: Vec<f64>,
    groups: u32,
    turns: f64,
    turns_us: f64,
    acks: f64,
    acks_us: f64,
}

struct Simulation<'a> {
    path: &'a CommitPath,
    machine: Machine,
    /// The nanoseconds at which transactions will reach their commit.
    coming: BinaryHeap<Reverse<u64>>,
    sessions: u32,
    /// There is redo that no sync has taken up, of so many prepared transactions.
    unsynced: Option<f64>,
    /// The number of the last redo sync that its group needs.
    needed_sync: u64,
    redo: Stage,
    binlog: Stage,
    engine: Stage,
    binlog_groups: u64,
    naps_left: u32,
    last_ack_at: f64,
    totals: Totals,
}

/// The same path always gives the same outcome. `groups` is how long it runs.
pub fn simulate(path: &CommitPath, groups: u32) -> Outcome {
    let mut run = Simulation::new(path);
    run.play(groups / 4);
    run.totals = Totals { since: run.machine.now, ..Totals::default() };
    run.machine.used = Default::default();
    run.play(groups);
    run.outcome()
}

impl<'a> Simulation<'a> {
    fn new(path: &'a CommitPath) -> Self {
        let mut run = Self {
            path,
            machine: Machine::new(path.disk, path.cpu),
            coming: BinaryHeap::new(),
            sessions: 0,
            unsynced: None,
            needed_sync: 0,
            redo: Stage::default(),
            binlog: Stage::default(),
            engine: Stage::default(),
            binlog_groups: 0,
            naps_left: 0,
            last_ack_at: 0.0,
            totals: Totals::default(),
        };
        match path.traffic {
            Traffic::Clients(clients) => {
                (0..clients.clamp(1, MOST_SESSIONS)).for_each(|_| run.begin_transaction(0.0))
            }
            Traffic::Rate(_) => run.machine.start(Step::NextArrival, 0.0),
        }
        run
    }

    /// Of very large groups, fewer do.
    fn play(&mut self, groups: u32) {
        let is_enough = |totals: &Totals| totals.commits_us.len() >= 32 * groups as usize;
        while self.totals.commits_us.is_empty()
            || self.totals.groups < if is_enough(&self.totals) { groups / 16 } else { groups }
        {
            let ready_at = self.coming.peek().map(|&Reverse(nanos)| nanos as f64 / 1e3);
            match self.machine.advance(ready_at) {
                Some(step) => self.end(step),
                None => {
                    self.coming.pop();
                    *self.unsynced.get_or_insert(0.0) += 1.0;
                    self.redo.queue.push(self.machine.now);
                }
            }
            self.start_redo();
            self.start_binlog();
            self.start_engine();
        }
    }

    fn is_mariadb(&self) -> bool {
        self.path.settings.flavor == Flavor::MariaDB
    }

    fn end(&mut self, step: Step) {
        match step {
            Step::NextArrival => self.arrive(),
            Step::RedoRequest => self.request_redo(),
            Step::FlusherNap => self.sync_redo(),
            Step::RedoSync => {
                if self.machine.syncs_started(REDO) == self.needed_sync {
                    self.leave_redo();
                }
                if self.unsynced.is_some() && self.path.settings.has_flusher {
                    self.sync_redo();
                }
            }
            Step::BinlogWrite => self.binlog.queue.append(&mut self.redo.group),
            Step::Delay if self.naps_left > 0 && !self.is_full() => self.nap(),
            Step::Delay => self.sync_binlog(),
            Step::BinlogSync => {
                self.totals.groups += 1;
                self.last_ack_at = self.machine.now + self.path.ack_us;
                self.engine.queue.append(&mut self.binlog.group);
            }
            Step::Engine => {
                let group = take(&mut self.engine.group);
                self.finish(group);
            }
            Step::DeviceFlush => {}
        }
    }

    fn arrive(&mut self) {
        let (Traffic::Rate(per_second), burst) = (self.path.traffic, self.path.burst) else {
            return;
        };
        if self.sessions < MOST_SESSIONS {
            self.begin_transaction(self.machine.now);
        }
        let is_last_of_a_burst = self.machine.random.f64() * burst < 1.0;
        let gap = if is_last_of_a_burst { self.machine.exponential() * burst } else { 0.0 };
        self.machine.start(Step::NextArrival, gap * 1e6 / per_second);
    }

    fn begin_transaction(&mut self, at: f64) {
        let (cpu, scatter) = (self.path.cpu, 0.5 + self.machine.random.f64());
        let on_a_core = self.machine.use_cores(cpu.turn_us + cpu.aside_us).max(at);
        let ready = on_a_core + (cpu.turn_us + self.path.turn_us) * scatter;
        self.coming.push(Reverse((ready * 1e3) as u64));
        self.sessions += 1;
        self.totals.turns += 1.0;
        self.totals.turns_us += ready - at;
    }

    fn start_redo(&mut self) {
        let (settings, is_syncing) = (self.path.settings, self.machine.is_syncing(REDO));
        // Where nobody leads, all who come during a sync share the next.
        let has_leader = !self.is_mariadb() && settings.sync_binlog.is_some();
        let is_free = self.redo.group.is_empty()
            && !self.machine.is_on(Step::RedoRequest)
            && (has_leader || !is_syncing || self.unsynced.is_none());
        if is_free && !self.redo.queue.is_empty() {
            let micros = if has_leader { self.machine.lead(0) } else { 0.0 };
            self.machine.start(Step::RedoRequest, micros);
        }
        let is_noticed = is_syncing || self.machine.is_on(Step::FlusherNap);
        if !is_syncing && self.needed_sync > self.machine.syncs_started(REDO) {
            self.sync_redo();
        } else if self.unsynced.is_some() && settings.has_flusher && !is_noticed {
            let nap_us = self.machine.exponential() * FLUSHER_NAP_US;
            self.machine.start(Step::FlusherNap, nap_us);
        }
    }

    fn request_redo(&mut self) {
        self.redo.group = take(&mut self.redo.queue);
        let bytes = self.redo.group.len() as f64 * self.path.redo_bytes;
        let writes = 1.0 + ((bytes - WRITE_AHEAD_BYTES) / BYTES_A_WRITE).clamp(0.0, 8.0);
        let missed = (self.path.missed_syncs * writes + self.machine.random.f64()) as u64;
        let missed = if self.path.settings.has_flusher { missed } else { 0 };
        let (own, is_syncing) = (u64::from(self.unsynced.is_some()), self.machine.is_syncing(REDO));
        let more = if is_syncing { missed.max(own) } else { missed + own };
        self.needed_sync = self.machine.syncs_started(REDO) + more;
        if !self.path.settings.awaits_redo || (more == 0 && !is_syncing) {
            self.needed_sync = 0;
            self.leave_redo();
        }
    }

    fn sync_redo(&mut self) {
        self.machine.start(Step::FlusherNap, f64::INFINITY);
        let size = self.unsynced.take().unwrap_or(0.0) / self.path.disk.usual_redo_group;
        self.machine.sync(REDO, size, 0.0);
    }

    fn leave_redo(&mut self) {
        if self.path.settings.sync_binlog.is_none() {
            self.totals.groups += 1;
            let group = take(&mut self.redo.group);
            self.finish(group);
        } else if self.is_mariadb() {
            self.binlog.queue.append(&mut self.redo.group);
        } else {
            let micros = self.machine.lead(self.redo.group.len());
            self.machine.start(Step::BinlogWrite, micros);
        }
    }

    fn is_full(&self) -> bool {
        (1..=self.binlog.queue.len() as u64).contains(&self.path.settings.group_commit.count)
    }

    fn is_next_synced(&self) -> bool {
        (self.binlog_groups + 1).is_multiple_of(self.path.settings.sync_binlog.unwrap_or(0))
    }

    fn nap(&mut self) {
        self.naps_left -= 1;
        let nap_us = self.path.settings.group_commit.delay_us as f64 / f64::from(NAPS);
        self.machine.start(Step::Delay, nap_us + OVERSLEEP_US);
    }

    fn start_binlog(&mut self) {
        let (settings, is_waiting) = (self.path.settings, self.machine.is_on(Step::Delay));
        if is_waiting && self.is_mariadb() && self.is_full() {
            self.machine.start(Step::Delay, 0.0);
        }
        if is_waiting || self.binlog.queue.is_empty() || !self.binlog.group.is_empty() {
            return;
        }
        let delay_us = settings.group_commit.effective_delay_us(settings.flavor);
        // MySQL waits before a sync, and also where it never syncs.
        let waits = self.is_mariadb() || settings.sync_binlog == Some(0) || self.is_next_synced();
        if delay_us == 0 || !waits || self.is_full() {
            self.sync_binlog();
        } else if self.is_mariadb() {
            self.machine.start(Step::Delay, delay_us as f64 + 2.0 * OVERSLEEP_US);
        } else {
            self.naps_left = NAPS;
            self.nap();
        }
    }

    fn sync_binlog(&mut self) {
        self.binlog.group = take(&mut self.binlog.queue);
        let members = self.binlog.group.len();
        let writing_us = if self.is_mariadb() { self.machine.lead(members) } else { 0.0 };
        match self.is_next_synced() {
            true => self.machine.sync(BINLOG, 1.0, writing_us),
            false => self.machine.start(Step::BinlogSync, writing_us),
        }
        self.binlog_groups += 1;
    }

    fn start_engine(&mut self) {
        if !self.engine.group.is_empty() || self.engine.queue.is_empty() {
            return;
        }
        self.engine.group = take(&mut self.engine.queue);
        let unanswered_us = (self.last_ack_at - self.machine.now).max(0.0);
        let ack_us = if self.is_mariadb() { 0.0 } else { unanswered_us };
        self.totals.acks += 1.0;
        self.totals.acks_us += if self.is_mariadb() { self.path.ack_us } else { ack_us };
        self.write_commit_records();
        let micros = ack_us + self.machine.lead(self.engine.group.len());
        self.machine.start(Step::Engine, micros);
    }

    /// Only a flusher syncs them for their own sake. Without a binlog they are what commits await.
    fn write_commit_records(&mut self) {
        if self.path.settings.has_flusher && self.path.settings.sync_binlog.is_some() {
            self.unsynced.get_or_insert(0.0);
        }
    }

    fn finish(&mut self, group: Group) {
        let at = self.machine.now + if self.is_mariadb() { self.path.ack_us } else { 0.0 };
        self.write_commit_records();
        for began in group {
            self.totals.commits_us.push(at - began);
            self.sessions -= 1;
            if let Traffic::Clients(_) = self.path.traffic {
                self.begin_transaction(at);
            }
        }
    }

    fn outcome(self) -> Outcome {
        let Self { path, machine, mut totals, sessions, .. } = self;
        let (micros, commits) = (machine.now - totals.since, totals.commits_us.len());
        let (_, &mut commit_p99_us, _) =
            totals.commits_us.select_nth_unstable_by(commits * 99 / 100, f64::total_cmp);
        let (played, used) = (commits as f64 * 1e6 / micros, machine.used);
        let cores_wanted = used.cpu_us / micros / path.cpu.cores;
        let (per_second, falls_behind) = match path.traffic {
            Traffic::Clients(_) => (played, false),
            Traffic::Rate(asked) => (asked, cores_wanted >= 1.0 || sessions >= MOST_SESSIONS / 2),
        };
        Outcome {
            per_second,
            commit_us: totals.commits_us.iter().sum::<f64>() / commits as f64,
            commit_p99_us,
            group_size: (commits as f64 / f64::from(totals.groups)).max(1.0),
            syncs_per_second: used.syncs.map(|syncs| syncs / commits as f64 * per_second),
            sync_us: [REDO, BINLOG].map(|log| used.syncs_us[log] / used.syncs[log].max(1.0)),
            turn_us: totals.turns_us / totals.turns.max(1.0),
            ack_us: totals.acks_us / totals.acks.max(1.0),
            cores_busy: cores_wanted.min(1.0),
            falls_behind,
        }
    }
}
