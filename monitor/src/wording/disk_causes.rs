//! The evidence for the causes that lie in the disk.

use super::{
    Words, devices,
    files::log_name,
    storage::Split,
    units::{bytes, micros, percent},
};
use crate::{
    analysis,
    model::{Context, Finding, HeavyStatement, Interval, Role, Signal, StatementKind, StoragePart},
};

/// Such as "rsync takes 55MB/s in 420 IOPS of the disk, which is flat at 60MB/s".
pub fn crowded_by(who: &str, finding: &Finding) -> Option<String> {
    let limit = finding.limit.map(|limit| format!(", whose limit is about {}", limit.words()));
    let load = finding.load?.words();
    Some(format!("{who} takes {load} of the disk{}", limit.unwrap_or_default()))
}

/// The kernel counts a request to flush as a write, which a provider's limit may not.
pub fn level(finding: &Finding, interval: &Interval) -> Option<String> {
    let limit = finding.limit?;
    let device = finding.file.and_then(|file| interval.device_under(file));
    let flushes = device.and_then(|device| device.signals.rate(Signal::DeviceFlushes));
    let has_flushes = !limit.measure.is_of_bytes() && flushes > Some(limit.per_second / 20.0);
    Some(format!("about {}{}", limit.words(), if has_flushes { " (counting flushes)" } else { "" }))
}

pub fn discarding(finding: &Finding) -> String {
    let size = finding.bytes.map(|size| format!("{} of ", bytes(size as f64)));
    format!("the disk is busy discarding {}", size.unwrap_or_default())
}

pub fn slow_log(finding: &Finding, interval: &Interval, context: &Context) -> Option<String> {
    let log = finding.file.unwrap_or(Role::Redo);
    let sync = analysis::group_path(interval, context)?.log_sync?;
    let largest = Split::of_log(log, interval).and_then(|split| split.ranked().into_iter().next());
    let part = largest.map(|part| format!(" ({} ≈{})", part.name, percent(part.share)));
    let (mean, part, step) =
        (micros(sync.mean.0), part.unwrap_or_default(), step(finding, interval));
    Some(format!("the log disk takes {mean} for each {} sync{part}{step}", log_name(log)))
}

/// It follows a clause, and the verdict's start is its time.
pub fn step(finding: &Finding, interval: &Interval) -> String {
    let words = finding.latency_before.and_then(|before| {
        let device = interval.device_under(finding.file?)?;
        let (name, now) = (devices::name(device), micros(device.latency()?.0));
        let are_flushes_slow = analysis::slow_part(interval, finding.file?) == Some(StoragePart::Flush);
        let kind = if are_flushes_slow { ", mostly in flushes" } else { "" };
        Some(format!(
            ". At that time the latency of {name} stepped from {} to {now}{kind}, under no more load",
            micros(before.0)
        ))
    });
    words.unwrap_or_default()
}

impl Words for HeavyStatement {
    fn words(&self) -> String {
        let session = self.session;
        match self.kind {
            StatementKind::Rebuild => format!("session {session}'s ALTER or rebuild of a table"),
            StatementKind::Replicated => {
                format!("an ALTER by replication or an event (session {session})")
            }
            StatementKind::Other => format!("session {session}'s statement"),
        }
    }
}
