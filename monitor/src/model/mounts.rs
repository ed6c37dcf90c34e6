//! Which file systems and devices are under the server's files, and how their counters have grown.

use std::collections::{BTreeMap, BTreeSet};

use super::{Device, FileKey, IoLimit, Layout, Levels, Role, Signal, Signals};

/// All that the server can see, at one moment.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    pub mounts: Vec<Mount>,
    /// These two are by name.
    pub disks: BTreeMap<String, DiskLevels>,
    pub journals: BTreeMap<String, Levels>,
}

#[derive(Clone, Debug, Default)]
pub struct Mount {
    pub point: String,
    pub file_system: String,
    pub discards_at_once: bool,
    pub journal: Option<String>,
    /// An array stands for its members, which may mirror each other.
    pub disks: Vec<String>,
    /// But only the members count flushes.
    pub flushed_disks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct DiskLevels {
    pub levels: Levels,
    /// These two are since the last reading.
    pub slices: Signals,
    pub limits: Vec<IoLimit>,
}

#[derive(Default)]
pub struct MountHistory {
    earlier: Storage,
    latest: Storage,
    /// The mounts of the latest syncs. They stay through idle intervals, in which other processes
    /// still use the device. `None` stands for a path under no known mount.
    in_use: BTreeSet<Option<String>>,
    /// What each mount is known to hold.
    homes: BTreeMap<String, BTreeSet<Role>>,
}

impl Storage {
    /// Of equals, the last one mounted is on top.
    pub fn mount_above(&self, path: &str) -> Option<&Mount> {
        let holds_path = |mount: &&Mount| {
            let rest = path.strip_prefix(mount.point.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.mounts.iter().filter(holds_path).max_by_key(|mount| mount.point.len())
    }
}

impl Mount {
    /// One of its disks, without any figures.
    pub fn device(&self, name: Option<&String>) -> Device {
        Device {
            name: name.cloned(),
            file_system: self.file_system.clone(),
            discards_at_once: self.discards_at_once,
            has_journal: self.journal.is_some(),
            ..Device::default()
        }
    }
}

impl MountHistory {
    pub fn advance(&mut self, storage: Storage, synced: &[&FileKey], layout: &Layout) {
        self.earlier = std::mem::replace(&mut self.latest, storage);
        let synced = synced.iter().filter_map(|file| Some((file.path.as_deref()?, file.role)));
        let found = |(path, role): (&str, Role)| (self.point_above(path), role.on_a_device());
        let synced = BTreeSet::from_iter(synced.map(found));
        let places = layout.numbered.iter().chain(&layout.homes).chain(&layout.files);
        // Every server names a relay log, and few write one.
        let places = places.filter(|place| place.role != Role::Relay);
        let named = BTreeSet::from_iter(places.map(|place| found((&place.path, place.role))));

        let homes = synced.iter().chain(&named).filter_map(|&(point, role)| Some((point?, role)));
        let homes = Vec::from_iter(homes.map(|(point, role)| (point.to_owned(), role)));
        if !synced.is_empty() {
            self.in_use = synced.iter().map(|(point, _)| point.map(String::from)).collect();
        }
        self.homes.retain(|point, _| self.latest.mounts.iter().any(|it| it.point == *point));
        for (point, role) in homes {
            self.homes.entry(point).or_default().insert(role);
        }
    }

    /// Over the last interval, of all that is under the synced files.
    pub fn add_sums(&self, seconds: f64, signals: &mut Signals) {
        for signal in [
            Signal::JournalCommits,
            Signal::DeviceFlushes,
            Signal::DeviceBytesRead,
            Signal::DeviceBytesWritten,
        ] {
            let mounts = self.in_use.iter().map(|point| self.mount_at(point.as_deref()?));
            let mounts: Option<Vec<_>> = mounts.collect();
            if let Some(growth) = mounts.and_then(|mounts| self.growth(&mounts, signal)) {
                signals.add(signal, growth, seconds);
            }
        }
    }

    /// Over the last interval.
    pub fn devices(&self, seconds: f64) -> Vec<Device> {
        let mut devices = Vec::<Device>::new();
        for (point, holds) in &self.homes {
            let Some(mount) = self.mount_at(point) else { continue };
            let names = mount.disks.iter().map(Some).chain(mount.disks.is_empty().then_some(None));
            for name in names {
                let device = Device { holds: holds.clone(), ..self.device(mount, name, seconds) };
                match devices.iter_mut().find(|known| known.is_the_same_as(&device)) {
                    Some(known) => {
                        known.holds.extend(holds);
                        known.discards_at_once |= device.discards_at_once;
                    }
                    None => devices.push(device),
                }
            }
        }
        devices
    }

    pub fn lacks_a_device(&self) -> bool {
        let mut mounts = self.in_use.iter().filter_map(|point| self.mount_at(point.as_deref()?));
        mounts.any(|mount| mount.disks.is_empty())
    }

    pub fn file_system_of(&self, path: &str) -> Option<&str> {
        Some(&self.latest.mount_above(path)?.file_system)
    }

    fn device(&self, mount: &Mount, name: Option<&String>, seconds: f64) -> Device {
        let mut device = mount.device(name);
        if let Some(now) = name.and_then(|name| self.latest.disks.get(name)) {
            if let Some(before) = name.and_then(|name| self.earlier.disks.get(name)) {
                device.signals = Signals::between(&before.levels, &now.levels, seconds);
            }
            device.signals.merge(&now.slices);
            device.limits.clone_from(&now.limits);
        }
        if let Some(name) = name {
            let [before, now] = [&self.earlier, &self.latest].map(|it| self.journals_on(name, it));
            device.signals.merge(&Signals::between(&before, &now, seconds));
        }
        device
    }

    /// The sum over those of the server's file systems that lie on this disk.
    fn journals_on(&self, disk: &String, storage: &Storage) -> Levels {
        let mounts = self.homes.keys().filter_map(|point| self.mount_at(point));
        let names = mounts.filter(|it| it.disks.contains(disk)).flat_map(|it| &it.journal);
        let journals = BTreeSet::from_iter(names).into_iter();
        let mut sum = Levels::new();
        for (&signal, level) in journals.filter_map(|name| storage.journals.get(name)).flatten() {
            *sum.entry(signal).or_default() += level;
        }
        sum
    }

    /// Part of the sum would pass for the whole, so any doubt makes it unknown.
    fn growth(&self, mounts: &[&Mount], signal: Signal) -> Option<f64> {
        let mut names = BTreeSet::new();
        for mount in mounts {
            let its_own = match signal {
                Signal::JournalCommits => mount.journal.as_slice(),
                Signal::DeviceFlushes => &mount.flushed_disks,
                _ => &mount.disks,
            };
            its_own.first()?;
            names.extend(its_own);
        }
        let level = |storage: &Storage, name: &String| match signal {
            Signal::JournalCommits => storage.journals.get(name)?.get(&signal).copied(),
            _ => storage.disks.get(name)?.levels.get(&signal).copied(),
        };
        let growth = |name| {
            Some(level(&self.latest, name)? - level(&self.earlier, name)?).filter(|&it| it >= 0.0)
        };
        names.first()?;
        names.into_iter().map(growth).sum()
    }

    fn mount_at(&self, point: &str) -> Option<&Mount> {
        self.latest.mount_above(point).filter(|mount| mount.point == point)
    }

    fn point_above(&self, path: &str) -> Option<&str> {
        Some(&self.latest.mount_above(path)?.point)
    }
}
