//! A directory of recordings, of which the oldest are removed.

use std::{
    fs,
    fs::{File, TryLockError},
    io,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use crate::{host::clock, wording::units};

const PREFIX: &str = "fsynctop-";
const SUFFIX: &str = "Z.fsr";
/// Files go whole, so each holds a small share of what is kept.
const FILES: u32 = 24;
const LONGEST_FILE: Duration = Duration::from_hours(1);

#[derive(Clone, Copy)]
pub struct Retention {
    pub time: Duration,
    pub bytes: u64,
}

impl Retention {
    pub fn is_file_full(self, seconds: f64, bytes: u64) -> bool {
        seconds >= (self.time / FILES).min(LONGEST_FILE).as_secs_f64() || bytes >= self.file_bytes()
    }

    fn file_bytes(self) -> u64 {
        self.bytes / u64::from(FILES)
    }
}

pub struct Folder {
    path: PathBuf,
    pub retention: Retention,
    /// Two recorders' files would replay as one run.
    _lock: File,
    last_stamp_ms: u64,
}

impl Folder {
    pub fn open(path: PathBuf, retention: Retention) -> io::Result<Self> {
        fs::create_dir_all(&path)?;
        let lock = File::open(&path)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another fsynctop records into it"),
            TryLockError::Error(error) => error,
        })?;
        Ok(Self { path, retention, _lock: lock, last_stamp_ms: 0 })
    }

    pub fn new_file(&mut self) -> io::Result<(File, PathBuf)> {
        self.last_stamp_ms = clock::unix_ms().max(self.last_stamp_ms + 1);
        let stamp = units::timestamp(self.last_stamp_ms).replace([':', '-', 'Z'], "");
        let path = self.path.join(format!("{PREFIX}{stamp}{SUFFIX}"));
        Ok((File::create_new(&path)?, path))
    }

    /// Leaves room for a new file, and touches none that `new_file` could not have named.
    pub fn remove_old_files(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(is_ours) {
                files.push((entry.path(), entry.metadata()?));
            }
        }
        files.sort_by(|(left, _), (right, _)| right.cmp(left));
        // The new one is full only once its last record has taken it past its share.
        let mut bytes = 2 * self.retention.file_bytes();
        for (path, file) in files {
            bytes += file.len();
            let age = SystemTime::now().duration_since(file.modified()?).unwrap_or_default();
            if age > self.retention.time || bytes > self.retention.bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn is_ours(name: &str) -> bool {
    let stamp = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(SUFFIX));
    let shape = |stamp: &str| stamp.replace(|letter: char| letter.is_ascii_digit(), "0");
    stamp.is_some_and(|stamp| shape(stamp) == "00000000T000000.000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_files_go_until_a_new_one_fits() {
        let directory = tempfile::tempdir().unwrap();
        let retention = Retention { time: Duration::from_hours(1), bytes: 24_000 };
        let mut folder = Folder::open(directory.path().into(), retention).unwrap();
        let foreign = directory.path().join("fsynctop-incidentZ.fsr");
        fs::write(&foreign, [0; 50_000]).unwrap();
        let mut paths = Vec::new();
        for _ in 0..40 {
            folder.remove_old_files().unwrap();
            let (file, path) = folder.new_file().unwrap();
            file.set_len(1_100).unwrap();
            paths.push(path);
            assert!(paths.iter().filter(|path| path.exists()).count() * 1_100 <= 24_000);
        }
        assert!(foreign.exists() && paths[20..].iter().all(|path| path.exists()));
    }
}
