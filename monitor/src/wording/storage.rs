//! What a sync sleeps for, in the terms of its file system.

use strum::VariantArray;

use super::units::{micros, percent};
use crate::model::{Device, Interval, Role, StoragePart, StorageParts, SyncStats};

/// A smaller share may be a sample or two.
const WORTH_NAMING: f64 = 0.03;

/// The parts of a role's syncs, or of those of one of its files.
pub struct Split<'a> {
    pub parts: StorageParts,
    pub file_system: Option<&'a str>,
    /// It is ext4 without one, where a sync writes the inode itself.
    pub lacks_a_journal: bool,
}

pub struct NamedPart {
    pub name: &'static str,
    pub share: f64,
    pub micros: f64,
}

impl<'a> Split<'a> {
    pub fn of(stats: &SyncStats, role: Role, interval: &'a Interval) -> Option<Self> {
        Some(Self::on(interval.device_under(role), stats.time()?.parts?))
    }

    pub fn on(device: Option<&'a Device>, parts: StorageParts) -> Self {
        let lacks_one = |it: &Device| it.file_system.starts_with("ext") && !it.has_journal;
        let file_system = device.map(|device| &*device.file_system);
        Self { parts, file_system, lacks_a_journal: device.is_some_and(lacks_one) }
    }

    pub fn of_log(role: Role, interval: &'a Interval) -> Option<Self> {
        Self::of(&interval.traced()?.of_roles(&[role]), role, interval)
    }

    pub fn name(&self, part: StoragePart) -> &'static str {
        let is = |start| self.file_system.is_some_and(|name| name.starts_with(start));
        match part {
            StoragePart::Journal if self.lacks_a_journal => "inode",
            StoragePart::Journal if is("zfs") => "ZFS intent log",
            StoragePart::Journal if is("btrfs") => "btrfs log",
            StoragePart::Flush if is("fuse") => "FUSE daemon",
            StoragePart::Flush if is("nfs") => "NFS commit",
            _ => part.into(),
        }
    }

    /// The largest first.
    pub fn ranked(&self) -> Vec<NamedPart> {
        let shares = self.parts.scaled_to(1.0);
        let named = |&part: &StoragePart| NamedPart {
            name: self.name(part),
            share: shares.of(part),
            micros: self.parts.of(part),
        };
        let mut parts = Vec::from_iter(StoragePart::VARIANTS.iter().map(named));
        parts.retain(|part| part.share >= WORTH_NAMING);
        parts.sort_by(|left, right| right.share.total_cmp(&left.share));
        parts
    }

    pub fn shares(&self) -> Vec<String> {
        let share = |NamedPart { name, share, .. }| format!("{name} ≈{}", percent(share));
        self.ranked().into_iter().map(share).collect()
    }

    pub fn times(&self) -> String {
        let time = |part: NamedPart| format!("{} ≈{}", part.name, micros(part.micros));
        Vec::from_iter(self.ranked().into_iter().map(time)).join(", ")
    }
}

/// A phrase for each log whose split is known.
pub fn of_the_logs(interval: &Interval) -> Option<String> {
    let of_log =
        |log: Role| Some(format!("{}: {}", log.name(), Split::of_log(log, interval)?.times()));
    let logs = Vec::from_iter(Role::LOGS.into_iter().filter_map(of_log));
    (!logs.is_empty()).then(|| logs.join("; "))
}
