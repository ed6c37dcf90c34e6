//! What was seen at an interval's end.

use serde::{Deserialize, Serialize};

use crate::model::{Hog, LockHolder, Sightings};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredSightings {
    replica_lag_seconds: Option<u64>,
    free_bytes: Option<u64>,
    is_frozen: bool,
    lock_holder: Option<StoredHolder>,
    cpu_hog: Option<StoredHog>,
    disk_hog: Option<StoredHog>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredHolder {
    session: u64,
    user: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredHog {
    name: String,
    pid: u32,
    processes: u32,
    rate: f64,
}

impl StoredSightings {
    pub fn new(sightings: Sightings) -> Self {
        Self {
            replica_lag_seconds: sightings.replica_lag_seconds,
            free_bytes: sightings.free_bytes,
            is_frozen: sightings.is_frozen,
            lock_holder: sightings.lock_holder.map(StoredHolder::new),
            cpu_hog: sightings.cpu_hog.map(StoredHog::new),
            disk_hog: sightings.disk_hog.map(StoredHog::new),
        }
    }

    pub fn read(self) -> Sightings {
        Sightings {
            replica_lag_seconds: self.replica_lag_seconds,
            free_bytes: self.free_bytes,
            is_frozen: self.is_frozen,
            lock_holder: self.lock_holder.map(StoredHolder::read),
            cpu_hog: self.cpu_hog.map(StoredHog::read),
            disk_hog: self.disk_hog.map(StoredHog::read),
        }
    }
}

impl StoredHolder {
    pub fn new(LockHolder { session, user }: LockHolder) -> Self {
        Self { session, user }
    }

    pub fn read(self) -> LockHolder {
        LockHolder { session: self.session, user: self.user }
    }
}

impl StoredHog {
    fn new(Hog { name, pid, processes, rate }: Hog) -> Self {
        Self { name, pid, processes, rate }
    }

    fn read(self) -> Hog {
        Hog { name: self.name, pid: self.pid, processes: self.processes, rate: self.rate }
    }
}
