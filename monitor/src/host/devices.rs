//! Journal commits and device flushes, from /proc and /sys alone, which a stalled disk cannot
//! block.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use procfs_core::process::MountInfo;

use crate::{
    host::{OrLog, Process},
    model::{DeviceCounter, MountLevels, Signal},
};

const REFRESH_PERIOD: Duration = Duration::from_secs(30);
/// Counting from zero, in a block device's `stat`.
const FLUSHES_FIELD: usize = 15;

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
        let mut counts = HashMap::new();
        let mut levels = Vec::new();
        for Mount { point, files } in &self.mounts {
            let mut counters = Vec::new();
            for file in files {
                if let Some(count) = *counts.entry(&file.path).or_insert_with(|| file.read()) {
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
    fn read(&self) -> Option<u64> {
        fs::read_to_string(&self.path).ok()?.split_whitespace().nth(self.word)?.parse().ok()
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
                let path = disk.join("stat");
                files.push(CounterFile {
                    signal: Signal::DeviceFlushes,
                    path,
                    word: FLUSHES_FIELD,
                });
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

/// Only whole disks with a request queue count flushes; partitions, LVM and RAID read as zero.
fn disks_under(device: &Path) -> Vec<PathBuf> {
    if device.join("partition").exists() {
        return device.parent().map(disks_under).unwrap_or_default();
    }
    if device.join("mq").exists() {
        return vec![device.into()];
    }
    let members = fs::read_dir(device.join("slaves")).into_iter().flatten().flatten();
    members
        .filter_map(|link| fs::canonicalize(link.path()).ok())
        .flat_map(|member| disks_under(&member))
        .collect()
}
