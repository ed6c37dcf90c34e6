//! What a file system's journal counts of its own writes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::process::read_text;
use crate::model::{Levels, Signal};

/// The unit of the log of XFS.
const BASIC_BLOCK_BYTES: f64 = 512.0;

/// Each with the file that holds its counters.
pub enum Journal {
    Jbd2(PathBuf),
    Xfs(PathBuf),
}

impl Journal {
    /// `device` is a directory in /sys.
    pub fn of(device: &Path, file_system: &str) -> Option<Self> {
        let name = device.file_name()?.to_str()?;
        if file_system == "xfs" {
            return Some(Self::Xfs(Path::new("/sys/fs/xfs").join(name).join("stats/stats")));
        }
        // jbd2 names an internal journal after its device and inode.
        let is_its_own = |journal: &fs::DirEntry| {
            let entry = journal.file_name();
            entry.to_string_lossy().rsplit_once('-').is_some_and(|(owner, _inode)| owner == name)
        };
        let journal = fs::read_dir("/proc/fs/jbd2").ok()?.flatten().find(is_its_own)?;
        Some(Self::Jbd2(journal.path().join("info")))
    }

    pub fn name(&self) -> String {
        let (Self::Jbd2(file) | Self::Xfs(file)) = self;
        file.display().to_string()
    }

    pub fn levels(&self) -> Option<Levels> {
        Some(match self {
            // It gives their size only as a mean since the mount.
            Self::Jbd2(file) => {
                [(Signal::JournalCommits, read_text(file).ok()?.split(' ').next()?.parse().ok()?)]
                    .into()
            }
            Self::Xfs(file) => {
                let text = read_text(file).ok()?;
                let log = text.lines().find_map(|line| line.strip_prefix("log "))?;
                let mut numbers = log.split(' ').map_while(|number| number.parse::<f64>().ok());
                let (writes, blocks) = (numbers.next()?, numbers.next()?);
                [(Signal::XfsLogWrites, writes), (Signal::XfsLogBytes, blocks * BASIC_BLOCK_BYTES)]
                    .into()
            }
        })
    }
}
