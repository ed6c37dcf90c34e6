//! What is worth the cost of looking through /proc.

use super::causes::{is_short_of_cores, is_used_by_others};
use crate::model::{Interval, Signal};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Suspicions {
    pub cpu_hog: bool,
    pub disk_hog: bool,
    pub blocked_writes: bool,
    pub no_space: bool,
}

impl Suspicions {
    /// Who crowds the server matters only while its writers may suffer.
    pub fn of(interval: &Interval, may_be_trouble: bool) -> Self {
        let commits = interval.commit_count();
        let has_writers = interval.signals.rate(Signal::ActiveWriters) != Some(0.0);
        let is_syncing = interval.traced().is_some_and(|syncs| !syncs.files.is_empty());
        let has_stopped = commits.map_or(!is_syncing, |commits| commits == 0);
        let are_writing = interval.signals.rate(Signal::CommitsWriting) > Some(0.0);
        Self {
            cpu_hog: may_be_trouble && is_short_of_cores(interval),
            disk_hog: may_be_trouble && is_used_by_others(interval),
            blocked_writes: has_writers && (has_stopped || (may_be_trouble && are_writing)),
            // Clients that meet a full file system may give up, and leave the server idle.
            no_space: has_stopped || may_be_trouble,
        }
    }
}
