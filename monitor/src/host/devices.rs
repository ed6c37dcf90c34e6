//! Journal commits, and each device's flushes and bytes. They come from /proc and /sys alone, which
//! a stalled disk cannot block.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use procfs_core::process::MountInfo;
use rustix::fs::{major, minor};

use crate::{
    host::{OrLog, Process},
    model::{DeviceCounter, MountLevels, Signal},
};

const REFRESH_PERIOD: Duration = Duration::from_secs(30);
/// Counting from zero, in a block device's `stat`.
const BYTES_FIELDS: [(Signal, usize); 2] =
    [(Signal::DeviceBytesRead, 2), (Signal::DeviceBytesWritten, 6)];
const FLUSHES_FIELD: usize = 15;
/// The unit of that file, whatever the device's own sectors.
const SECTOR_BYTES: u64 = 512;

struct CounterFile {
    signal: Signal,
    path: PathBuf,
    /// The counter's position among the file's words.
    word: usize,
}

struct Mount {
    point: String,
    files: Vec<CounterFile>,
}

/// A process's mounts, each with the files that hold its counters.
#[derive(Default)]
pub struct Mounts {
    listed: Option<(Process, Instant)>,
    mounts: Vec<Mount>,
}

impl Mounts {
    pub fn read(&mut self, process: &Process) -> Vec<MountLevels> {
        self.refresh(process);
        // Many mounts can share a device, whose file is read once.
        let mut texts = HashMap::new();
        let mut levels = Vec::new();
        for Mount { point, files } in &self.mounts {
            let mut counters = Vec::new();
            for file in files {
                let text =
                    texts.entry(&file.path).or_insert_with(|| fs::read_to_string(&file.path));
                if let Some(count) = text.as_ref().ok().and_then(|text| file.count_in(text)) {
                    let device = file.path.display().to_string();
                    counters.push(DeviceCounter { signal: file.signal, device, count });
                }
            }
            levels.push(MountLevels { point: point.clone(), counters });
        }
        levels
    }

    fn refresh(&mut self, process: &Process) {
        if let Some((known, at)) = &self.listed
            && known == process
            && at.elapsed() < REFRESH_PERIOD
        {
            return;
        }
        let table = process.read("mountinfo").or_log("list the mounts").unwrap_or_default();
        let mounts =
            table.lines().filter_map(|line| MountInfo::from_line(line).or_log("read a mount"));
        self.mounts = mounts.map(Mount::new).collect();
        self.listed = Some((process.clone(), Instant::now()));
    }
}

impl CounterFile {
    fn count_in(&self, text: &str) -> Option<u64> {
        let count: u64 = text.split_whitespace().nth(self.word)?.parse().ok()?;
        let is_sectors =
            matches!(self.signal, Signal::DeviceBytesRead | Signal::DeviceBytesWritten);
        Some(if is_sectors { count * SECTOR_BYTES } else { count })
    }
}

impl Mount {
    fn new(info: MountInfo) -> Self {
        let mut files = Vec::new();
        let has_device = !info.majmin.starts_with("0:");
        if has_device
            && info.mount_options.contains_key("rw")
            && let Ok(device) = fs::canonicalize(Path::new("/sys/dev/block").join(&info.majmin))
        {
            if let Some(path) = journal_of(&device) {
                files.push(CounterFile { signal: Signal::JournalCommits, path, word: 0 });
            }
            for disk in disks_under(&device) {
                let (signal, word) = (Signal::DeviceFlushes, FLUSHES_FIELD);
                files.push(CounterFile { signal, path: disk.join("stat"), word });
            }
            for disk in arrays_or_disks_under(&device) {
                for (signal, word) in BYTES_FIELDS {
                    files.push(CounterFile { signal, path: disk.join("stat"), word });
                }
            }
        }
        let point = info.mount_point.to_string_lossy().replace("\\040", " ").replace("\\134", "\\");
        Self { point, files }
    }
}

/// jbd2 names an internal journal after its device and inode.
fn journal_of(device: &Path) -> Option<PathBuf> {
    let name = device.file_name()?.to_str()?;
    let mut journals = fs::read_dir("/proc/fs/jbd2").ok()?.flatten();
    let journal = journals.find(|journal| {
        journal
            .file_name()
            .to_string_lossy()
            .rsplit_once('-')
            .is_some_and(|(owner, _inode)| owner == name)
    })?;
    Some(journal.path().join("info"))
}

/// The disks that hold a file system, by its device number.
pub(super) fn disks_of(device: u64) -> Vec<PathBuf> {
    let link = format!("/sys/dev/block/{}:{}", major(device), minor(device));
    fs::canonicalize(link).map(|device| disks_under(&device)).unwrap_or_default()
}

/// Only whole disks with a request queue count flushes; partitions, LVM and RAID read as zero.
fn disks_under(device: &Path) -> Vec<PathBuf> {
    first_with(&["mq"], device)
}

/// The members of a mirror would count each byte twice.
fn arrays_or_disks_under(device: &Path) -> Vec<PathBuf> {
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
    let members = fs::read_dir(device.join("slaves")).into_iter().flatten().flatten();
    members
        .filter_map(|link| fs::canonicalize(link.path()).ok())
        .flat_map(|member| first_with(entries, &member))
        .collect()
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
}
