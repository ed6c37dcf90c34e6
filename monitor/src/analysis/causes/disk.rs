//! A file system that takes no writes, a device at its limit, and one that is slow by itself.

use super::{
    Evidence, Wait,
    evidence::is_unnamed,
    logs::{are_syncs_untimed, on_a_log},
    pages::are_page_reads_many,
};
use crate::{
    analysis::ceiling::{ceiling, ceiling_since, is_still_at},
    model::{
        Cause, Device, Finding, Interval, IoLimit, Measure, Micros, Role, Signal, StoragePart,
    },
};

/// Work comes in bursts, so a limit holds it up before its mean gets there.
const NEARLY_ALL: f64 = 0.75;

pub fn frozen_or_full(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let sightings = &evidence.interval.sightings;
    let cause = if sightings.is_frozen {
        Cause::Frozen
    } else {
        sightings.is_full().then_some(Cause::Full)?
    };
    (file_of(evidence, wait).is_some() || is_unnamed(wait)).then(|| cause.into())
}

pub fn cgroup_limit(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    // The kernel holds reads and writes back apart, so a dump at its limit delays no sync.
    let holds_it_up = |limit: &IoLimit| {
        matches!(limit.measure, Measure::ReadOperations | Measure::ReadBytes)
            == (wait == Wait::PageReads)
    };
    let limit = cgroup_limits_reached(device_for(evidence, wait)?).find(holds_it_up)?;
    Some(Finding { limit: Some(limit), ..Cause::CgroupIoLimit.into() })
}

pub fn volume_limit(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let device = device_for(evidence, wait)?;
    let known = evidence.known_ceiling.filter(|&known| is_still_at(known, device));
    let usual = evidence.usual.and_then(|usual| usual.device(device));
    let limit = ceiling(device).or(known).or_else(|| ceiling_since(usual?, device))?;
    Some(Finding { limit: Some(limit), file: file_of(evidence, wait), ..Cause::VolumeLimit.into() })
}

pub fn blocked_writes(evidence: &Evidence, wait: Wait) -> Option<Finding> {
    let log = file_of(evidence, wait).filter(|_| wait == Wait::BlockedWrites)?;
    Some(match evidence.path {
        Some(_) => on_a_log(evidence, log, Cause::BlockedWrites),
        None => Cause::HungWrite.into(),
    })
}

pub fn limit_reached(device: &Device) -> Option<IoLimit> {
    cgroup_limits_reached(device).next().or_else(|| ceiling(device))
}

fn cgroup_limits_reached(device: &Device) -> impl Iterator<Item = IoLimit> {
    device.limits.iter().copied().filter(|limit| limit.used_share() >= Some(NEARLY_ALL))
}

/// `None` unless it is a wait for the disk.
pub fn device_for<'a>(evidence: &Evidence<'a>, wait: Wait) -> Option<&'a Device> {
    evidence.interval.device_under(file_of(evidence, wait)?)
}

pub fn file_of(evidence: &Evidence, wait: Wait) -> Option<Role> {
    let timed = evidence.path.and_then(|path| Some(path.log_sync?.role));
    let hung = evidence.interval.in_flight.first().map(|call| call.file.role);
    let log = timed.or(hung).unwrap_or(evidence.context.group_role());
    match wait {
        Wait::LogSyncs | Wait::BlockedWrites => Some(log),
        Wait::Unexplained if are_syncs_untimed(evidence) => Some(log),
        Wait::DataSyncs | Wait::PageReads => Some(Role::Table),
        // It may be for a free page, or for one that another thread is reading.
        Wait::InsideServer | Wait::Statements if are_page_reads_many(evidence) => Some(Role::Table),
        _ => device_behind(evidence, wait).and_then(limit_reached).and(Some(Role::Table)),
    }
}

/// In a pause, writers may wait unseen behind one that reads, extends or drops a table's file.
pub fn device_behind<'a>(evidence: &Evidence<'a>, wait: Wait) -> Option<&'a Device> {
    let is_unseen = evidence.path.is_none() && is_unnamed(wait);
    evidence.interval.device_under(Role::Table).filter(|_| is_unseen)
}

/// What makes a log's syncs slow. A journal's commit is itself two writes and up to two flushes, so
/// the journal is blamed only for time that the device's own latencies leave unexplained.
pub fn slow_part(interval: &Interval, log: Role) -> Option<StoragePart> {
    let parts = interval.traced()?.of_roles(&[log]).time()?.parts?;
    let device = interval.device_under(log);
    let explains = |each: Option<Micros>| {
        each.is_some_and(|each| 2.0 * each.0 >= parts.of(StoragePart::Journal) / 3.0)
    };
    let write = device.and_then(Device::write_latency);
    // A slow flush also lengthens the writes that ask for it, but slow writes lengthen no flush.
    let flush = device.and_then(Device::flush_latency).filter(|&flush| Some(flush * 2.0) >= write);
    Some(match parts.largest() {
        StoragePart::Journal if explains(flush) => StoragePart::Flush,
        StoragePart::Journal if explains(write) => StoragePart::Data,
        part => part,
    })
}

/// Of the bytes that its devices wrote. The kernel counts a process's bytes when it hands them
/// over, and the device's when they arrive, so this is approximate.
pub fn share_of_device_writes(interval: &Interval) -> Option<f64> {
    Some(interval.signals.per(Signal::ServerBytesWritten, Signal::DeviceBytesWritten)?.min(1.0))
}
