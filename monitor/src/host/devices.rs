//! Journal commits and device flushes, from /proc and /sys alone, which a stalled disk cannot block.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{
    host::Process,
    model::{MountLevels, Signal},
};

const REFRESH_PERIOD: Duration = Duration::from_secs(30);
/// Counting from zero, in a block device's `stat`.
const FLUSHES_FIELD: usize = 15;

/// A file with a counter, and the position of the counter among its words.
type Source = (Signal, PathBuf, usize);

/// A process's mounts, each with the files that hold its counters.
#[derive(Default)]
pub struct Mounts {
    listed: Option<(Process, Instant)>,
    mounts: Vec<(String, Vec<Source>)>,
}

impl Mounts {
    pub fn read(&mut self, process: &Process) -> Vec<MountLevels> {
        if !self
            .listed
            .as_ref()
            .is_some_and(|(known, at)| known == process && at.elapsed() < REFRESH_PERIOD)
        {
            self.mounts =
                process.read("mountinfo").unwrap_or_default().lines().filter_map(parse).collect();
            self.listed = Some((process.clone(), Instant::now()));
        }
        // Many mounts can share a device.
        let mut counts = std::collections::HashMap::new();
        let mut counter = |(signal, file, field): &Source| {
            let read =
                || fs::read_to_string(file).ok()?.split_whitespace().nth(*field)?.parse().ok();
            let count = (*counts.entry(file.clone()).or_insert_with(read))?;
            Some((*signal, (file.display().to_string(), count)))
        };
        let levels = |(point, sources): &(String, Vec<Source>)| MountLevels {
            point: point.clone(),
            levels: sources.iter().filter_map(&mut counter).collect(),
        };
        self.mounts.iter().map(levels).collect()
    }
}

fn parse(line: &str) -> Option<(String, Vec<Source>)> {
    let fields: Vec<_> = line.split(' ').collect();
    let (number, point, options) = (fields.get(2)?, fields.get(4)?, fields.get(5)?);
    let mut sources = Vec::new();
    if options.starts_with("rw")
        && !number.starts_with("0:")
        && let Ok(device) = fs::canonicalize(Path::new("/sys/dev/block").join(number))
    {
        sources.extend(journal_of(&device).map(|info| (Signal::JournalCommits, info, 0)));
        let disks = disks_under(&device).into_iter();
        sources.extend(disks.map(|disk| (Signal::DeviceFlushes, disk.join("stat"), FLUSHES_FIELD)));
    }
    Some((point.replace("\\040", " ").replace("\\134", "\\"), sources))
}

/// jbd2 names an internal journal after its device and inode.
fn journal_of(device: &Path) -> Option<PathBuf> {
    let name = device.file_name()?.to_str()?;
    let mut journals = fs::read_dir("/proc/fs/jbd2").ok()?.flatten();
    let journal = journals.find(|it| {
        it.file_name().to_string_lossy().rsplit_once('-').is_some_and(|it| it.0 == name)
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
        .filter_map(|it| fs::canonicalize(it.path()).ok())
        .flat_map(|it| disks_under(&it))
        .collect()
}
