//! A process's mounts, with the counters of their journals and disks. They come from /proc and /sys
//! alone, which a stalled disk cannot block.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use procfs_core::process::MountInfo;

use super::{
    Process,
    devices::{self, arrays_or_disks_under, device_of, disks_under},
    disk_stat::{DiskStat, StatSource},
    io_limits::DeviceLimit,
    journal::Journal,
};
use crate::model::{Device, DiskLevels, IoLimit, Mount, Signal, Storage};

const URGENT_PERIOD: Duration = Duration::from_secs(5);
const REFRESH_PERIOD: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Mounts {
    listed: Option<(Process, Instant)>,
    mounts: Vec<Mount>,
    /// Many mounts can share one, which is read once.
    disks: BTreeMap<String, Disk>,
    journals: BTreeMap<String, Journal>,
    discards: f64,
    /// The counters of the demo's disk, which is no device of the kernel's.
    simulated: Option<StatSource>,
}

struct Disk {
    stat: DiskStat,
    /// Its own and those of the volumes on it, any of which a cgroup may limit.
    numbers: Vec<String>,
}

impl Mounts {
    pub fn new(simulated: Option<StatSource>) -> Self {
        Self { simulated, ..Self::default() }
    }

    pub fn read(&mut self, process: &Process, limits: &[DeviceLimit], is_urgent: bool) -> Storage {
        if !self.is_listed_within(REFRESH_PERIOD, process) {
            self.list(process);
        }
        let disk = |(name, disk): (&String, &mut Disk)| {
            let (levels, slices) = (disk.stat.levels(), disk.stat.take_slices());
            (name.clone(), DiskLevels { levels, slices, limits: disk.tightest_of(limits) })
        };
        let disks = BTreeMap::from_iter(self.disks.iter_mut().map(disk));
        // What to do about discards depends on a mount's options, which may just have changed.
        let discards = disks.values().filter_map(|it| it.levels.get(&Signal::DeviceDiscards)).sum();
        let has_discarded = std::mem::replace(&mut self.discards, discards) < discards;
        if is_urgent && has_discarded && !self.is_listed_within(URGENT_PERIOD, process) {
            self.list(process);
        }
        let journal = |(name, it): (&String, &Journal)| Some((name.clone(), it.levels()?));
        Storage {
            mounts: self.mounts.clone(),
            disks,
            journals: self.journals.iter().filter_map(journal).collect(),
        }
    }

    /// Between two reads.
    pub fn look_at(&mut self, devices: &[Device]) {
        for name in devices.iter().filter_map(|device| device.name.as_ref()) {
            if let Some(disk) = self.disks.get_mut(name) {
                disk.stat.look();
            }
        }
    }

    fn is_listed_within(&self, period: Duration, process: &Process) -> bool {
        self.listed.as_ref().is_some_and(|(it, at)| it == process && at.elapsed() < period)
    }

    fn list(&mut self, process: &Process) {
        let mut known = std::mem::take(&mut self.disks);
        self.journals.clear();
        let ours = devices::our_mounts();
        self.mounts =
            devices::mounts_of(process).into_iter().map(|info| self.add(info, &ours)).collect();
        for (name, disk) in &mut self.disks {
            if let Some(old) = known.remove(name) {
                disk.stat = old.stat;
            }
        }
        self.listed = Some((process.clone(), Instant::now()));
    }

    fn add(&mut self, info: MountInfo, ours: &[MountInfo]) -> Mount {
        let point = info.mount_point.to_string_lossy().replace("\\040", " ").replace("\\134", "\\");
        let is_writable = info.mount_options.contains_key("rw");
        let info = devices::under_an_overlay(&info, ours).unwrap_or(&info);
        let mut mount = Mount {
            point,
            file_system: info.fs_type.clone(),
            discards_at_once: info.super_options.contains_key("discard"),
            ..Mount::default()
        };
        if let Some(source) = &self.simulated
            && info.mount_source.as_deref() == Some("fsynctop")
        {
            let stat = DiskStat::new("simulated".into(), source.clone(), false);
            mount.disks.push(stat.name.clone());
            self.disks.insert(stat.name.clone(), Disk { stat, numbers: Vec::new() });
        }
        let Some(device) = device_of(info).filter(|_| is_writable) else { return mount };
        if let Some(journal) = Journal::of(&device, &info.fs_type) {
            mount.journal = Some(journal.name());
            self.journals.insert(journal.name(), journal);
        }
        let numbers = devices::numbers_down_from(&device);
        let mut names = |directories: Vec<PathBuf>| {
            let add = |directory| {
                let stat = DiskStat::in_sys(directory);
                let name = stat.name.clone();
                let new = Disk { stat, numbers: Vec::new() };
                self.disks.entry(name.clone()).or_insert(new).numbers.extend(numbers.clone());
                name
            };
            directories.into_iter().map(add).collect()
        };
        mount.disks = names(arrays_or_disks_under(&device));
        mount.flushed_disks = names(disks_under(&device));
        mount
    }
}

/// Of one of our own directories, without any figures.
pub fn file_system_under(directory: &Path) -> Option<Device> {
    let storage = Mounts::default().read(&Process::find(std::process::id())?, &[], false);
    let mount = storage.mount_above(&directory.canonicalize().ok()?.to_string_lossy())?;
    Some(mount.device(mount.disks.first()))
}

impl Disk {
    fn tightest_of(&self, all: &[DeviceLimit]) -> Vec<IoLimit> {
        let its_own = all.iter().filter(|(number, _)| self.numbers.contains(number));
        let mut limits = Vec::from_iter(its_own.map(|&(_, limit)| limit));
        let key = |limit: &IoLimit| (limit.measure as u8, limit.per_second as u64);
        limits.sort_by_key(key);
        limits.dedup_by_key(|limit| limit.measure);
        limits
    }
}
