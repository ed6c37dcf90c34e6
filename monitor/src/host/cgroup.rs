//! The CPU quota that a process runs under.

use std::path::{Path, PathBuf};

use procfs_core::{FromBufRead, ProcessCGroups, process::MountInfos};

use super::{Process, process::read_text};

/// The `cpu.stat` of a cgroup that has a quota.
pub struct Quota(PathBuf);

pub struct Periods {
    pub all: u64,
    pub throttled: u64,
}

impl Quota {
    /// Those of the process's cgroup and of the ones above it, as far as they are mounted here.
    pub fn all_of(process: &Process) -> Vec<Self> {
        let Some((mount, own)) = cpu_cgroup(process) else { return Vec::new() };
        let groups = own.ancestors().map(|group| mount.join(group));
        let quotas = groups.map(|group| Self(group.join("cpu.stat")));
        // Periods pass only under a quota.
        quotas.filter(|quota| quota.periods().is_some_and(|periods| periods.all > 0)).collect()
    }

    pub fn periods(&self) -> Option<Periods> {
        let text = read_text(&self.0).ok()?;
        let number = |name| text.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
        Some(Periods { all: number("nr_periods ")?, throttled: number("nr_throttled ")? })
    }
}

/// Where the hierarchy with the CPU controller is mounted, and the process's place under that.
fn cpu_cgroup(process: &Process) -> Option<(PathBuf, PathBuf)> {
    let groups = ProcessCGroups::from_buf_read(process.read("cgroup").ok()?.as_bytes()).ok()?.0;
    let version_1 = groups.iter().find(|group| group.controllers.iter().any(|name| name == "cpu"));
    let group = version_1.or(groups.iter().find(|group| group.hierarchy == 0))?;
    let mounts = read_text("/proc/self/mountinfo").ok()?;
    MountInfos::from_buf_read(mounts.as_bytes()).ok()?.into_iter().find_map(|mount| {
        let has_cpu = match version_1 {
            Some(_) => mount.fs_type == "cgroup" && mount.super_options.contains_key("cpu"),
            None => mount.fs_type == "cgroup2",
        };
        let own = Path::new(&group.pathname).strip_prefix(&mount.root).ok().filter(|_| has_cpu)?;
        Some((mount.mount_point, own.to_owned()))
    })
}
