//! Finds the devices under a mount, in /sys.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use procfs_core::process::MountInfo;
use rustix::fs::{major, minor};

use crate::host::{OrLog, Process};

pub fn mounts_of(process: &Process) -> Vec<MountInfo> {
    let table = process.read("mountinfo").or_log("list the mounts").unwrap_or_default();
    table.lines().filter_map(|line| MountInfo::from_line(line).or_log("read a mount")).collect()
}

pub fn our_mounts() -> Vec<MountInfo> {
    Process::find(std::process::id()).map(|us| mounts_of(&us)).unwrap_or_default()
}

/// Its directory in /sys. The numbers of btrfs and overlayfs are made up, and name no device.
pub fn device_of(mount: &MountInfo) -> Option<PathBuf> {
    match &*mount.fs_type {
        "btrfs" => {
            only_device_of_btrfs(Path::new(mount.mount_source.as_ref()?).file_name()?.to_str()?)
        }
        "overlay" => device_of(under_an_overlay(mount, &our_mounts())?),
        _ => fs::canonicalize(Path::new("/sys/dev/block").join(&mount.majmin)).ok(),
    }
}

/// The mount that takes its writes. `None` for any other kind of mount.
pub fn under_an_overlay<'a>(mount: &MountInfo, ours: &'a [MountInfo]) -> Option<&'a MountInfo> {
    // The path is that of whoever mounted it, which for a container is the host.
    let upper = Path::new(mount.super_options.get("upperdir")?.as_ref()?);
    let mounts = ours.iter().filter(|mount| upper.starts_with(&mount.mount_point));
    let under = mounts.max_by_key(|mount| mount.mount_point.as_os_str().len());
    under.filter(|under| under.fs_type != "overlay")
}

/// Its own, as in `8:0`, and those of all that it lies on.
pub fn numbers_down_from(device: &Path) -> Vec<String> {
    let own = fs::read_to_string(device.join("dev")).map(|number| number.trim_end().to_owned());
    let whole = device.parent().filter(|_| device.join("partition").exists()).map(PathBuf::from);
    let below = entries_of(&device.join("slaves")).chain(whole);
    own.into_iter().chain(below.flat_map(|member| numbers_down_from(&member))).collect()
}

/// Several devices may mirror each other, and would count each byte twice.
fn only_device_of_btrfs(name: &str) -> Option<PathBuf> {
    let is_named = |device: &Path| {
        device.ends_with(name)
            || fs::read_to_string(device.join("dm/name"))
                .is_ok_and(|mapped| mapped.trim_end() == name)
    };
    entries_of("/sys/fs/btrfs".as_ref()).find_map(|file_system| {
        let [only] = Vec::from_iter(entries_of(&file_system.join("devices"))).try_into().ok()?;
        is_named(&only).then_some(only)
    })
}

/// With their links resolved.
fn entries_of(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::canonicalize(entry.path()).ok())
}

/// An NVMe namespace `nvme0n1` that several controllers can reach is served by `nvme0c1n1` and the
/// like, which lie under the controllers beside it.
fn nvme_paths(device: &Path) -> Vec<PathBuf> {
    let name =
        device.file_name().and_then(|name| name.to_str()?.strip_prefix("nvme")?.split_once('n'));
    let (Some((subsystem, namespace)), Some(parent)) = (name, device.parent()) else {
        return Vec::new();
    };
    let (start, end) = (format!("nvme{subsystem}c"), format!("n{namespace}"));
    let is_a_path = |entry: &PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(&start) && name.ends_with(&end)
    };
    let controllers = entries_of(parent).filter(|entry| entry.join("cntlid").exists());
    controllers.flat_map(|controller| entries_of(&controller)).filter(is_a_path).collect()
}

/// The disks that hold those of a process's file systems that have these device numbers.
pub fn disks_of(process: &Process, devices: &HashSet<u64>) -> HashSet<PathBuf> {
    let numbers = Vec::from_iter(
        devices.iter().map(|&device| format!("{}:{}", major(device), minor(device))),
    );
    let mounts = mounts_of(process).into_iter().filter(|mount| numbers.contains(&mount.majmin));
    mounts.filter_map(|mount| device_of(&mount)).flat_map(|device| disks_under(&device)).collect()
}

/// Only whole disks with a request queue count flushes; partitions, LVM and RAID read as zero.
pub fn disks_under(device: &Path) -> Vec<PathBuf> {
    first_with(&["mq"], device)
}

/// The members of a mirror would count each byte twice.
pub fn arrays_or_disks_under(device: &Path) -> Vec<PathBuf> {
    first_with(&["md", "mq"], device)
}

/// Goes down from a device until it meets ones that have any of these entries in /sys.
fn first_with(entries: &[&str], device: &Path) -> Vec<PathBuf> {
    if device.join("partition").exists() {
        return device.parent().map(|whole| first_with(entries, whole)).unwrap_or_default();
    }
    if entries.iter().any(|entry| device.join(entry).exists()) {
        return vec![device.into()];
    }
    let members = entries_of(&device.join("slaves")).chain(nvme_paths(device));
    members.flat_map(|member| first_with(entries, &member)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirrors_bytes_count_once_and_its_flushes_on_each_disk() {
        let directory = tempfile::tempdir().unwrap();
        let at = |path: &str| directory.path().canonicalize().unwrap().join(path);
        for path in ["lv/slaves", "md0/md", "md0/slaves", "a/mq", "a/a1/partition", "b/mq"] {
            fs::create_dir_all(at(path)).unwrap();
        }
        for (member, link) in
            [("md0", "lv/slaves/md0"), ("a/a1", "md0/slaves/a1"), ("b", "md0/slaves/b")]
        {
            std::os::unix::fs::symlink(at(member), at(link)).unwrap();
        }
        let mut disks = disks_under(&at("lv"));
        disks.sort();
        assert_eq!(disks, [at("a"), at("b")]);
        assert_eq!(arrays_or_disks_under(&at("lv")), [at("md0")]);
    }

    #[test]
    fn an_nvme_namespace_is_counted_on_each_of_its_paths() {
        let directory = tempfile::tempdir().unwrap();
        let at = |path: &str| directory.path().canonicalize().unwrap().join(path);
        for path in [
            "subsys/nvme0n1/nvme0n1p1/partition",
            "nvme3/cntlid",
            "nvme3/nvme0c3n1/mq",
            "nvme3/nvme0c3n2/mq",
        ] {
            fs::create_dir_all(at(path)).unwrap();
        }
        std::os::unix::fs::symlink(at("nvme3"), at("subsys/nvme3")).unwrap();
        assert_eq!(disks_under(&at("subsys/nvme0n1/nvme0n1p1")), [at("nvme3/nvme0c3n1")]);
    }
}
