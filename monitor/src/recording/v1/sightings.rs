//! What was seen at an interval's end.

use serde::{Deserialize, Serialize};

use super::names::StoredName;
use crate::model::{
    Channel, ChannelState, HeavyStatement, Hog, LockHolder, ServerLock, Sightings, StatementKind,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSightings {
    /// Version 0.2.0 stored this in place of the channels.
    #[serde(skip_serializing)]
    replica_lag_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    channels: Vec<StoredChannel>,
    free_bytes: Option<u64>,
    is_frozen: bool,
    lock_holder: Option<StoredHolder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocker: Option<StoredHolder>,
    cpu_hog: Option<StoredHog>,
    disk_hog: Option<StoredHog>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heavy_statement: Option<StoredStatement>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredStatement {
    session: u64,
    kind: String,
    bytes_per_second: f64,
}

#[derive(Serialize, Deserialize)]
pub struct StoredHolder {
    session: u64,
    user: Option<String>,
    #[serde(default)]
    lock: Option<String>,
    #[serde(default)]
    is_waiting: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    open_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct StoredChannel {
    name: String,
    state: String,
    error: Option<u64>,
    delay_seconds: u64,
    lag_seconds: Option<u64>,
    queued: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredHog {
    name: String,
    pid: u32,
    processes: u32,
    rate: f64,
}

impl StoredSightings {
    pub fn new(sightings: Sightings) -> Self {
        Self {
            replica_lag_seconds: None,
            channels: sightings.channels.into_iter().map(StoredChannel::new).collect(),
            free_bytes: sightings.free_bytes,
            is_frozen: sightings.is_frozen,
            lock_holder: sightings.lock_holder.map(StoredHolder::new),
            blocker: sightings.blocker.map(StoredHolder::new),
            cpu_hog: sightings.cpu_hog.map(StoredHog::new),
            disk_hog: sightings.disk_hog.map(StoredHog::new),
            heavy_statement: sightings.heavy_statement.map(StoredStatement::new),
        }
    }

    pub fn read(self) -> Sightings {
        let of_0_2_0 = self
            .replica_lag_seconds
            .map(|lag| Channel { lag_seconds: Some(lag), ..Channel::default() });
        Sightings {
            channels: self.channels.into_iter().map(StoredChannel::read).chain(of_0_2_0).collect(),
            free_bytes: self.free_bytes,
            is_frozen: self.is_frozen,
            lock_holder: self.lock_holder.map(StoredHolder::read),
            blocker: self.blocker.map(StoredHolder::read),
            cpu_hog: self.cpu_hog.map(StoredHog::read),
            disk_hog: self.disk_hog.map(StoredHog::read),
            heavy_statement: self.heavy_statement.map(StoredStatement::read),
        }
    }
}

impl StoredHolder {
    pub fn new(LockHolder { session, user, lock, is_waiting, open_seconds }: LockHolder) -> Self {
        Self {
            session,
            user,
            lock: lock.map(|lock| lock.stored_name().into()),
            is_waiting,
            open_seconds,
        }
    }

    pub fn read(self) -> LockHolder {
        let lock = self.lock.as_deref().and_then(ServerLock::from_stored);
        LockHolder {
            session: self.session,
            user: self.user,
            lock,
            is_waiting: self.is_waiting,
            open_seconds: self.open_seconds,
        }
    }
}

impl StoredChannel {
    fn new(Channel { name, state, error, delay_seconds, lag_seconds, queued }: Channel) -> Self {
        Self { name, state: state.stored_name().into(), error, delay_seconds, lag_seconds, queued }
    }

    fn read(self) -> Channel {
        let Self { name, state, error, delay_seconds, lag_seconds, queued } = self;
        let state = ChannelState::from_stored(&state).unwrap_or_default();
        Channel { name, state, error, delay_seconds, lag_seconds, queued }
    }
}

impl StoredStatement {
    pub fn new(HeavyStatement { session, kind, bytes_per_second }: HeavyStatement) -> Self {
        Self { session, kind: kind.stored_name().into(), bytes_per_second }
    }

    pub fn read(self) -> HeavyStatement {
        let kind = StatementKind::from_stored(&self.kind).unwrap_or(StatementKind::Other);
        HeavyStatement { session: self.session, kind, bytes_per_second: self.bytes_per_second }
    }
}

impl StoredHog {
    pub fn new(Hog { name, pid, processes, rate }: Hog) -> Self {
        Self { name, pid, processes, rate }
    }

    pub fn read(self) -> Hog {
        Hog { name: self.name, pid: self.pid, processes: self.processes, rate: self.rate }
    }
}
