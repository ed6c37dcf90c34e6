//! The limits that cgroups set on a process, in either version of them.

use std::path::{Path, PathBuf};

use procfs_core::{FromBufRead, ProcessCGroups, process::MountInfos};

use super::{Process, process::read_text};

/// Version 1 writes "no limit" as nearly the largest number.
const UNLIMITED: u64 = 1 << 60;

/// The directories of a process's cgroups, and of those above them, as far as they are mounted here.
pub struct Cgroups {
    /// The process's own list of them, which changes when it is moved.
    listing: Option<String>,
    /// Those that can be given a CPU quota, at any time.
    quotas: Vec<PathBuf>,
    /// The lowest that is set.
    pub quota_cores: Option<f64>,
    /// The one with the lowest limit on memory, and that limit.
    memory: Option<(PathBuf, u64)>,
    freezers: Vec<PathBuf>,
    pub io: Vec<PathBuf>,
}

pub struct Periods {
    pub all: u64,
    pub throttled: u64,
}

pub struct MemoryLimit {
    pub bytes: u64,
    pub hits: Option<u64>,
}

impl Cgroups {
    pub fn of(process: &Process) -> Self {
        let listing = process.read("cgroup").ok();
        let groups =
            listing.as_ref().and_then(|text| ProcessCGroups::from_buf_read(text.as_bytes()).ok());
        let mounts = read_text("/proc/self/mountinfo")
            .ok()
            .and_then(|text| MountInfos::from_buf_read(text.as_bytes()).ok());
        let of = |controller| {
            let found = groups.as_ref().zip(mounts.as_ref());
            found
                .and_then(|(groups, mounts)| directories(controller, groups, mounts))
                .unwrap_or_default()
        };
        let mut quotas = of("cpu");
        quotas.retain(|group| periods(group).is_some());
        let limits = of("memory")
            .into_iter()
            .filter_map(|group| Some((group.clone(), memory_limit(&group)?)));
        let (memory, freezers) = (limits.min_by_key(|&(_, bytes)| bytes), of("freezer"));
        let quota_cores = quotas.iter().filter_map(|group| quota_cores(group)).reduce(f64::min);
        Self { listing, quotas, quota_cores, memory, freezers, io: of("blkio") }
    }

    pub fn still_hold(&self, process: &Process) -> bool {
        process.read("cgroup").ok() == self.listing
    }

    /// Of the quota that has run out most often.
    pub fn periods(&self) -> Option<Periods> {
        self.quotas
            .iter()
            .filter_map(|group| periods(group))
            .max_by_key(|periods| (periods.throttled, periods.all))
    }

    pub fn memory_limit(&self) -> Option<MemoryLimit> {
        let (group, bytes) = self.memory.as_ref()?;
        let hits = match read_text(group.join("memory.events")) {
            Ok(events) => named_number(&events, "high ")
                .zip(named_number(&events, "max "))
                .map(|(high, max)| high + max),
            Err(_) => number_in(group, "memory.failcnt"),
        };
        Some(MemoryLimit { bytes: *bytes, hits })
    }

    /// As by `docker pause`. A cgroup also says so when one above it is frozen.
    pub fn is_frozen(&self) -> bool {
        let says = |file, words| {
            let text = self.freezers.first().and_then(|own| read_text(own.join(file)).ok());
            text.is_some_and(|text| text.contains(words))
        };
        says("cgroup.events", "frozen 1") || says("freezer.state", "FROZEN")
    }
}

fn periods(group: &Path) -> Option<Periods> {
    let text = read_text(group.join("cpu.stat")).ok()?;
    Some(Periods {
        all: named_number(&text, "nr_periods ")?,
        throttled: named_number(&text, "nr_throttled ")?,
    })
}

/// Without a quota, version 2 says `max` and version 1 says -1.
fn quota_cores(group: &Path) -> Option<f64> {
    let (quota, period) = match read_text(group.join("cpu.max")) {
        Ok(text) => {
            let (quota, period) = text.trim_end().split_once(' ')?;
            (quota.parse().ok()?, period.parse().ok()?)
        }
        Err(_) => (number_in(group, "cpu.cfs_quota_us")?, number_in(group, "cpu.cfs_period_us")?),
    };
    Some(quota as f64 / period as f64)
}

fn memory_limit(group: &Path) -> Option<u64> {
    let limits =
        ["memory.max", "memory.high", "memory.limit_in_bytes"].map(|file| number_in(group, file));
    limits.into_iter().flatten().min().filter(|&bytes| bytes < UNLIMITED)
}

fn number_in(group: &Path, file: &str) -> Option<u64> {
    read_text(group.join(file)).ok()?.trim_end().parse().ok()
}

fn named_number(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name)?.parse().ok())
}

/// In the hierarchy with this controller, the process's own first.
fn directories(
    controller: &str,
    groups: &ProcessCGroups,
    mounts: &MountInfos,
) -> Option<Vec<PathBuf>> {
    let version_1 =
        groups.0.iter().find(|group| group.controllers.iter().any(|name| name == controller));
    let group = version_1.or(groups.0.iter().find(|group| group.hierarchy == 0))?;
    mounts.iter().find_map(|mount| {
        let has_it = match version_1 {
            Some(_) => mount.fs_type == "cgroup" && mount.super_options.contains_key(controller),
            None => mount.fs_type == "cgroup2",
        };
        let own = Path::new(&group.pathname).strip_prefix(&mount.root).ok().filter(|_| has_it)?;
        Some(own.ancestors().map(|group| mount.mount_point.join(group)).collect())
    })
}
