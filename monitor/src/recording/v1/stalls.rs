//! An interval's stalls.

use serde::{Deserialize, Serialize};

use super::{
    names::{StoredName, role_named},
    sightings::StoredHolder,
};
use crate::model::{Hold, ServerLock, Stall};

#[derive(Serialize, Deserialize)]
pub struct StoredStall {
    start_unix_ms: u64,
    seconds: f64,
    is_exact: bool,
    is_over: bool,
    hold: StoredHold,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum StoredHold {
    Frozen,
    Full,
    Sync {
        role: String,
    },
    Lock {
        lock: String,
        holder: Option<StoredHolder>,
    },
    ReplicaAck,
    FlowControl,
    RowLocks,
    Checkpoint,
    LargeTransaction {
        bytes: u64,
    },
    Rotation,
    /// Also a kind that a later release has added.
    #[serde(other)]
    Unknown,
}

impl StoredStall {
    pub fn new(Stall { start_unix_ms, seconds, is_exact, is_over, hold }: Stall) -> Self {
        Self { start_unix_ms, seconds, is_exact, is_over, hold: StoredHold::new(hold) }
    }

    pub fn read(self) -> Stall {
        let Self { start_unix_ms, seconds, is_exact, is_over, hold } = self;
        Stall { start_unix_ms, seconds, is_exact, is_over, hold: hold.read() }
    }
}

impl StoredHold {
    fn new(hold: Hold) -> Self {
        match hold {
            Hold::Frozen => Self::Frozen,
            Hold::Full => Self::Full,
            Hold::Sync(role) => Self::Sync { role: role.stored_name().into() },
            Hold::Lock(lock, holder) => Self::Lock {
                lock: lock.stored_name().into(),
                holder: holder.map(StoredHolder::new),
            },
            Hold::ReplicaAck => Self::ReplicaAck,
            Hold::FlowControl => Self::FlowControl,
            Hold::RowLocks => Self::RowLocks,
            Hold::Checkpoint => Self::Checkpoint,
            Hold::LargeTransaction { bytes } => Self::LargeTransaction { bytes },
            Hold::Rotation => Self::Rotation,
            Hold::Unknown => Self::Unknown,
        }
    }

    fn read(self) -> Hold {
        match self {
            Self::Frozen => Hold::Frozen,
            Self::Full => Hold::Full,
            Self::Sync { role } => Hold::Sync(role_named(&role)),
            Self::Lock { lock, holder } => match ServerLock::from_stored(&lock) {
                Some(lock) => Hold::Lock(lock, holder.map(StoredHolder::read)),
                None => Hold::Unknown,
            },
            Self::ReplicaAck => Hold::ReplicaAck,
            Self::FlowControl => Hold::FlowControl,
            Self::RowLocks => Hold::RowLocks,
            Self::Checkpoint => Hold::Checkpoint,
            Self::LargeTransaction { bytes } => Hold::LargeTransaction { bytes },
            Self::Rotation => Hold::Rotation,
            Self::Unknown => Hold::Unknown,
        }
    }
}
