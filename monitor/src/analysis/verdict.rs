//! What holds commits back, with its evidence.

use super::{CpuShortage, Crowding, Replica, StageEvidence};
use crate::model::{Cause, Channel, LockHolder, Role, ServerLock, Stall};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Idle,
    Healthy(Option<CommitTime>),
    /// It still goes on, or has taken most of the time.
    Stalled(Stall),
    /// `share` is how much of the writers' time the culprit explains.
    Slow {
        culprit: Culprit,
        share: f64,
        /// Where the probes on the commit path have timed the culprit.
        stages: Option<StageEvidence>,
    },
    ReplicationStopped(Channel),
    Unclear(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommitTime {
    /// By the server, or by the probes on its commit path.
    Timed { micros: f64 },
    /// Only what a commit waits for on its way through the logs.
    Path { micros: f64 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Culprit {
    SlowLog {
        log: Role,
        sync_us: f64,
    },
    /// The sessions are in their commits, but nothing times the syncs.
    SlowUntimedLog {
        group_us: f64,
    },
    Neighbour {
        sync_us: f64,
        crowding: Crowding,
    },
    Cpu(CpuShortage),
    LoneClient {
        syncs_us: f64,
    },
    SerialApply(Replica),
    RowLocks {
        waiters: f64,
        writers: f64,
    },
    ServerLock {
        lock: ServerLock,
        waiters: f64,
        holder: Option<LockHolder>,
    },
    Checkpoint {
        data_sync_us: Option<f64>,
        redo_share_used: Option<f64>,
    },
    CommitDelay {
        delay_us: f64,
    },
    ReplicaAck {
        wait_us: f64,
    },
    FlowControl,
    LargeTransaction {
        bytes: f64,
    },
    Rotation {
        per_second: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    TransactionsUnknown,
    /// A member of a replication group is behind, for no reason that is seen.
    LongQueue {
        transactions: u64,
    },
    /// The logs are synced for work that the counter does not show.
    Uncounted,
    /// Nothing known holds writers, but these sessions are in states that are not known.
    UnknownStates {
        sessions: f64,
    },
    /// Neither commits nor syncs are known, as when the server is down.
    NothingSeen,
    /// Nothing commits, and the server does not say whether anybody is trying to.
    SessionsUnknown,
    /// Nothing commits, and nobody waits for anything that is known.
    LongStatements {
        writers: f64,
    },
    /// They are synced most of the time, and not for lack of redo.
    BusyDataFiles {
        sync_us: f64,
    },
    /// The disk and the cores cannot be ruled out.
    Untraced {
        transaction_us: f64,
    },
    NothingStandsOut {
        transaction_us: f64,
    },
}

impl Verdict {
    pub fn cause(&self) -> Cause {
        match self {
            Self::Idle => Cause::Idle,
            Self::Healthy(_) => Cause::Healthy,
            Self::Stalled(stall) => stall.hold.cause(),
            Self::Slow { culprit, .. } => culprit.cause(),
            Self::ReplicationStopped(_) => Cause::ReplicationStopped,
            Self::Unclear(_) => Cause::Unclear,
        }
    }

    pub fn ongoing_stall(&self) -> Option<&Stall> {
        match self {
            Self::Stalled(stall) if !stall.is_over => Some(stall),
            _ => None,
        }
    }
}

impl Culprit {
    fn cause(&self) -> Cause {
        match self {
            Self::SlowLog { .. } | Self::SlowUntimedLog { .. } => Cause::SlowLog,
            Self::Neighbour { .. } => Cause::Neighbour,
            Self::Cpu(_) => Cause::Cpu,
            Self::LoneClient { .. } => Cause::LoneClient,
            Self::SerialApply(_) => Cause::SerialApply,
            Self::RowLocks { .. } => Cause::RowLocks,
            Self::ServerLock { .. } => Cause::ServerLock,
            Self::Checkpoint { .. } => Cause::Checkpoint,
            Self::CommitDelay { .. } => Cause::CommitDelay,
            Self::ReplicaAck { .. } | Self::FlowControl => Cause::ReplicaAck,
            Self::LargeTransaction { .. } => Cause::LargeTransaction,
            Self::Rotation { .. } => Cause::Rotation,
        }
    }
}
