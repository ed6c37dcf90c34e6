//! The counters of the file systems and devices under the synced files.

use std::collections::{BTreeMap, BTreeSet};

use super::Signal;

/// A mount, with the counters of the file system and the device under it.
#[derive(Clone, Debug, PartialEq)]
pub struct MountLevels {
    pub point: String,
    pub levels: Vec<(Signal, DeviceCounter)>,
}

/// A device's name and its count. Several mounts can share one.
pub type DeviceCounter = (String, u64);

#[derive(Default)]
pub struct MountHistory {
    earlier: Vec<MountLevels>,
    latest: Vec<MountLevels>,
    /// The mounts of the latest syncs. They stay through idle intervals, in which other processes
    /// still use the device. `None` stands for a path under no known mount.
    in_use: BTreeSet<Option<String>>,
}

impl MountHistory {
    pub fn advance<'a>(&mut self, mounts: Vec<MountLevels>, synced: impl Iterator<Item = &'a str>) {
        self.earlier = std::mem::replace(&mut self.latest, mounts);
        let in_use: BTreeSet<_> = synced.map(|path| self.point_above(path)).collect();
        if !in_use.is_empty() {
            self.in_use = in_use.into_iter().map(|point| point.map(String::from)).collect();
        }
    }

    /// Over the last interval; `None` if any mount in use has no such counter.
    pub fn growth(&self, signal: Signal) -> Option<u64> {
        if self.in_use.is_empty() {
            return None;
        }
        let mut devices = BTreeMap::new();
        for point in &self.in_use {
            // Of equals, the last one mounted is on top.
            let mount = self.latest.iter().rfind(|mount| Some(&mount.point) == point.as_ref())?;
            mount.counters(signal).next()?;
            devices.extend(mount.counters(signal));
        }
        let earlier: BTreeMap<_, _> =
            self.earlier.iter().flat_map(|mount| mount.counters(signal)).collect();
        devices.iter().map(|(name, now)| now.checked_sub(*earlier.get(name)?)).sum()
    }

    fn point_above(&self, path: &str) -> Option<&str> {
        let holds_path = |point: &&str| {
            let rest = path.strip_prefix(point.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let points = self.latest.iter().map(|mount| mount.point.as_str());
        points.filter(holds_path).max_by_key(|point| point.len())
    }
}

impl MountLevels {
    fn counters(&self, signal: Signal) -> impl Iterator<Item = (&str, u64)> {
        let levels = self.levels.iter().filter(move |(kind, _)| *kind == signal);
        levels.map(|(_, (device, count))| (device.as_str(), *count))
    }
}
