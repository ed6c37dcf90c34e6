//! What was seen at the end of an interval, and does not add up over time.

use super::{Channel, Suspects};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sightings {
    pub channels: Vec<Channel>,
    /// On the fullest of the file systems that hold the data and the logs.
    pub free_bytes: Option<u64>,
    /// A thread of the server waited for a frozen file system at some time in the interval.
    pub is_frozen: bool,
    pub suspects: Suspects,
    /// Its rate is in cores.
    pub cpu_hog: Option<Hog>,
    /// Its rate is in bytes a second, read and written.
    pub disk_hog: Option<Hog>,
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
        self.channels.clone_from(&next.channels);
        (self.free_bytes, self.is_frozen) = (next.free_bytes, next.is_frozen);
        self.suspects.merge(&next.suspects);
        self.cpu_hog = next.cpu_hog.clone().or(self.cpu_hog.take());
        self.disk_hog = next.disk_hog.clone().or(self.disk_hog.take());
    }
}
