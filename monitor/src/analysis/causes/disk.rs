//! A file system that takes no writes, and a disk that others crowd.

use super::{Evidence, Wait, evidence::is_unnamed};
use crate::model::{Cause, Finding, Interval, Signal};

/// A file system that refuses writes may still show a few blocks as free.
const FULL_BYTES: u64 = 4 << 20;
/// A sixth of what a small cloud volume carries. Less than this hardly slows its syncs.
const NOISY_BYTES_PER_SECOND: f64 = 20e6;

/// In bytes a second, read and written.
pub struct DiskUse {
    pub others: f64,
    pub server: f64,
}

impl DiskUse {
    pub fn of(Interval { signals, .. }: &Interval) -> Option<Self> {
        let sum = |read, written| Some(signals.rate(read)? + signals.rate(written)?);
        let device = sum(Signal::DeviceBytesRead, Signal::DeviceBytesWritten)?;
        let server = sum(Signal::ServerBytesRead, Signal::ServerBytesWritten)?;
        Some(Self { others: (device - server).max(0.0), server })
    }

    fn is_outdone_by(&self, bytes_per_second: f64) -> bool {
        bytes_per_second >= self.server.max(NOISY_BYTES_PER_SECOND)
    }
}

pub fn frozen_or_full(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let sightings = &evidence.interval.sightings;
    let is_full = sightings.free_bytes.is_some_and(|free| free < FULL_BYTES);
    let cause = if sightings.is_frozen { Cause::Frozen } else { is_full.then_some(Cause::Full)? };
    (is_on_the_disk(wait) || is_unnamed(wait)).then(|| cause.into())
}

pub fn neighbour(Evidence { interval, .. }: &Evidence, wait: Wait) -> Option<Finding> {
    /// What a file system's journal may write for one of the server's syncs, in nobody's name.
    const JOURNAL_BYTES_A_SYNC: f64 = 65_536.0;

    let disk = DiskUse::of(interval).filter(|_| is_on_the_disk(wait))?;
    let hog = interval.sightings.disk_hog.clone().filter(|hog| disk.is_outdone_by(hog.rate));
    let journal =
        if hog.is_some() { 0.0 } else { JOURNAL_BYTES_A_SYNC * interval.syncs_per_second()? };
    disk.is_outdone_by(disk.others - journal).then(|| Finding { hog, ..Cause::Neighbour.into() })
}

pub fn blocked_writes(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let cause = if evidence.path.is_some() { Cause::BlockedWrites } else { Cause::HungWrite };
    (wait == Wait::BlockedWrites).then(|| cause.into())
}

fn is_on_the_disk(wait: Wait) -> bool {
    matches!(wait, Wait::LogSyncs | Wait::BlockedWrites | Wait::DataSyncs | Wait::PageReads)
}

pub fn is_crowded_by_others(interval: &Interval) -> bool {
    DiskUse::of(interval).is_some_and(|disk| disk.is_outdone_by(disk.others))
}

/// Of the bytes that its devices wrote. The kernel counts a process's bytes when it hands them
/// over, and the device's when they arrive, so this is approximate.
pub fn share_of_device_writes(interval: &Interval) -> Option<f64> {
    Some(interval.signals.per(Signal::ServerBytesWritten, Signal::DeviceBytesWritten)?.min(1.0))
}
