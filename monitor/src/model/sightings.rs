//! What was seen at the end of an interval, and does not add up over time.

use super::{Channel, LockHolder};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sightings {
    pub channels: Vec<Channel>,
    /// On the fullest of the file systems that hold the data and the logs.
    pub free_bytes: Option<u64>,
    /// A thread of the server waits for a frozen file system.
    pub is_frozen: bool,
    pub lock_holder: Option<LockHolder>,
    /// The open transaction behind long waits for row locks. On MySQL it is only the likeliest.
    pub blocker: Option<LockHolder>,
    /// Its rate is in cores.
    pub cpu_hog: Option<Hog>,
    /// Its rate is in bytes a second, read and written.
    pub disk_hog: Option<Hog>,
    pub heavy_statement: Option<HeavyStatement>,
}

/// A statement that rebuilds a table, or else the one whose thread reads and writes the most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeavyStatement {
    pub session: u64,
    pub kind: StatementKind,
    /// Zero for a rebuild.
    pub bytes_per_second: f64,
}

/// Recordings spell these in snake case.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StatementKind {
    Rebuild,
    /// A rebuild by one of a replica's appliers.
    Replicated,
    Other,
}

/// The program that takes most of what the server is short of.
#[derive(Clone, Debug, PartialEq)]
pub struct Hog {
    pub name: String,
    /// The busiest of the processes of this name.
    pub pid: u32,
    pub processes: u32,
    pub rate: f64,
}

impl Sightings {
    pub fn is_full(&self) -> bool {
        /// A file system that refuses writes may still show a few blocks as free.
        const FULL_BYTES: u64 = 4 << 20;

        self.free_bytes.is_some_and(|free| free < FULL_BYTES)
    }

    /// A state is the latest, while a culprit is remembered after it has gone.
    pub fn merge(&mut self, next: &Self) {
        *self = Self {
            channels: next.channels.clone(),
            lock_holder: next.lock_holder.clone().or(self.lock_holder.take()),
            blocker: next.blocker.clone().or(self.blocker.take()),
            cpu_hog: next.cpu_hog.clone().or(self.cpu_hog.take()),
            disk_hog: next.disk_hog.clone().or(self.disk_hog.take()),
            heavy_statement: next.heavy_statement.or(self.heavy_statement),
            ..*next
        };
    }
}
