//! The model's parameters: a server's commit path, and the traffic on it.

use crate::model::{Flavor, GroupCommit, ServerInfo, Settings};

/// Indices into a pair of figures, in the order of `Role::LOGS`.
pub const REDO: usize = 0;
pub const BINLOG: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traffic {
    /// Each begins its next transaction when its last has ended.
    Clients(u32),
    /// Transactions a second, which arrive however long the others take.
    Rate(f64),
}

/// The settings that shape the path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathSettings {
    pub flavor: Flavor,
    /// `None` without binlog files.
    pub sync_binlog: Option<u64>,
    pub awaits_redo: bool,
    pub group_commit: GroupCommit,
    /// MySQL's log flusher, which also syncs with nobody waiting.
    pub has_flusher: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CommitPath {
    pub settings: PathSettings,
    pub traffic: Traffic,
    pub disk: Disk,
    pub cpu: Cpu,
    /// The flusher's syncs that a small group's redo misses, as where a sync blocks its file's writes.
    pub missed_syncs: f64,
    /// Of a transaction.
    pub redo_bytes: f64,
    /// Between a client's commits, apart from its time on the cores.
    pub turn_us: f64,
    /// From a group's binlog to a semi-sync replica's answer.
    pub ack_us: f64,
    /// The mean number of transactions that arrive together.
    pub burst: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Disk {
    /// Each log's sync, while the other log rests.
    pub sync_us: [f64; 2],
    /// The share of that which is left to chance.
    pub spread: f64,
    /// A flush of the device that holds both logs, or 0. Their syncs wait for each other's flushes.
    pub shared_flush_us: f64,
    /// How long a log's write waits while the other log syncs, as a share of a sync.
    pub blocked: f64,
    /// The transactions in a redo sync of that length. More of them dirty the journal more often.
    pub usual_redo_group: f64,
}

/// The times are those on a core.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// Those that other programs leave.
    pub cores: f64,
    /// A transaction's own, before its commit.
    pub turn_us: f64,
    /// What comes with a transaction and does not hold it up, such as reads and purging.
    pub aside_us: f64,
    /// A leader's for each member of its group, once for the binlog and once for the engine.
    pub member_us: f64,
    /// A sync's, with all the threads that it wakes.
    pub sync_us: f64,
}

/// What a run of the model gives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    pub per_second: f64,
    pub commit_us: f64,
    pub commit_p99_us: f64,
    pub group_size: f64,
    /// Of each log.
    pub syncs_per_second: [f64; 2],
    pub sync_us: [f64; 2],
    /// From a transaction's start to its commit's.
    pub turn_us: f64,
    pub ack_us: f64,
    /// The share of the cores that is in use.
    pub cores_busy: f64,
    /// Transactions arrive faster than they commit.
    pub falls_behind: bool,
}

impl PathSettings {
    pub fn new(settings: &Settings, server: &ServerInfo) -> Self {
        let awaits_redo = settings.redo_is_durable() == Some(true);
        let has_threads = server.flavor != Flavor::MariaDB && server.release() >= (8, 0, 11);
        let sync_binlog = settings.sync_binlog.filter(|_| settings.has_binlog_files());
        Self {
            flavor: server.flavor,
            sync_binlog,
            awaits_redo,
            group_commit: settings.group_commit.unwrap_or_default(),
            has_flusher: awaits_redo && settings.log_writer_threads.unwrap_or(has_threads),
        }
    }

    /// Whether commits wait for each log's syncs.
    pub fn awaited(&self) -> [bool; 2] {
        [self.awaits_redo, self.sync_binlog > Some(0)]
    }
}

impl Traffic {
    pub fn times(self, factor: f64) -> Self {
        match self {
            Self::Clients(clients) => Self::Clients((f64::from(clients) * factor).round() as u32),
            Self::Rate(per_second) => Self::Rate(per_second * factor),
        }
    }

    pub fn clients(self) -> Option<u32> {
        match self {
            Self::Clients(clients) => Some(clients),
            Self::Rate(_) => None,
        }
    }
}

impl Disk {
    pub fn scaled(self, factor: f64) -> Self {
        let sync_us = self.sync_us.map(|micros| micros * factor);
        Self { sync_us, shared_flush_us: self.shared_flush_us * factor, ..self }
    }
}

impl Outcome {
    pub fn log_syncs_per_second(&self) -> f64 {
        self.syncs_per_second.iter().sum()
    }

    pub fn syncs_per_transaction(&self) -> f64 {
        self.log_syncs_per_second() / self.per_second
    }
}
