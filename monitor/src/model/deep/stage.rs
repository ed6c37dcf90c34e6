//! One commit as a run of stages, and the group that it rode in.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Stage {
    /// Waiting for a group ahead to leave the next stage.
    Queue,
    RedoSync,
    BinlogWrite,
    Delay,
    BinlogSync,
    ReplicaAck,
    Engine,
    Other,
}

impl Stage {
    /// JSON and the metrics spell a stage this way, so these names are a promise.
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::RedoSync => "redo_sync",
            Self::BinlogWrite => "binlog_write",
            Self::Delay => "delay",
            Self::BinlogSync => "binlog_sync",
            Self::ReplicaAck => "replica_ack",
            Self::Engine => "engine",
            Self::Other => "other",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub stage: Stage,
    pub time: Range<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub thread: u32,
    pub time: Range<u64>,
    /// They fill `time`, in order.
    pub spans: Vec<Span>,
}

impl Commit {
    pub fn starting(thread: u32, at_ns: u64) -> Self {
        Self { thread, time: at_ns..at_ns, spans: Vec::new() }
    }

    /// Lets the commit go on in `stage`, unless it has already got past `until_ns`.
    pub fn extend(&mut self, stage: Stage, until_ns: u64) {
        if until_ns <= self.time.end {
            return;
        }
        match self.spans.last_mut() {
            Some(last) if last.stage == stage => last.time.end = until_ns,
            _ => self.spans.push(Span { stage, time: self.time.end..until_ns }),
        }
        self.time.end = until_ns;
    }

    pub fn nanos(&self) -> u64 {
        self.time.end - self.time.start
    }
}

/// The commits that share one binlog sync.
#[derive(Debug)]
pub struct Group {
    pub size: u32,
    /// When its leader went to sync the binlog.
    pub sync_ns: Option<u64>,
    /// The members that were seen from start to end.
    pub commits: Vec<Commit>,
}
