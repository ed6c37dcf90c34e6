//! A directory of recordings, and the limits that its user has set on it.

use std::{
    fs,
    fs::{DirBuilder, File, TryLockError},
    io,
    io::ErrorKind,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{
    host::{OrLog, clock},
    wording::units,
};

const PREFIX: &str = "fsynctop-";
const SUFFIX: &str = "Z.fsr";
const LIMITS_FILE: &str = "fsynctop-limits.json";
/// Files go whole, so each holds a small share of what is kept.
const FILES: u32 = 24;
const LONGEST_FILE: Duration = Duration::from_hours(1);

/// Without either limit, nothing is ever removed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub keep_seconds: Option<f64>,
    pub keep_mb: Option<u32>,
}

#[derive(Clone)]
pub struct FolderSettings {
    pub path: PathBuf,
    /// Each takes the place of the one that the directory remembers.
    pub given: Retention,
    /// Nobody has agreed to the loss of these, so they stay whatever the limits say.
    pub spared: Vec<PathBuf>,
}

/// What the given limits would remove at once, and the remembered ones would not.
pub struct Loss {
    pub files: Vec<PathBuf>,
    pub bytes: u64,
    pub lowers_a_limit: bool,
}

pub struct Folder {
    settings: FolderSettings,
    pub retention: Retention,
    is_remembered: bool,
    /// Two recorders' files would replay as one run.
    _lock: File,
    last_stamp_ms: u64,
}

impl Retention {
    pub fn is_file_full(self, seconds: f64, bytes: u64) -> bool {
        let share = self.keep_seconds.map_or(f64::INFINITY, |kept| kept / f64::from(FILES));
        seconds >= share.min(LONGEST_FILE.as_secs_f64())
            || self.bytes().is_some_and(|kept| bytes >= kept / u64::from(FILES))
    }

    fn bytes(self) -> Option<u64> {
        Some(u64::from(self.keep_mb?) * 1_000_000)
    }

    fn or(self, other: Self) -> Self {
        Self {
            keep_seconds: self.keep_seconds.or(other.keep_seconds),
            keep_mb: self.keep_mb.or(other.keep_mb),
        }
    }

    fn remembered_in(directory: &Path) -> io::Result<Self> {
        match fs::read(directory.join(LIMITS_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => serde_json::from_slice(&text?).map_err(|error| {
                io::Error::other(format!("{LIMITS_FILE} is damaged ({error}), and can be removed"))
            }),
        }
    }

    /// With their sizes. It leaves room for a new file, and lists none that `new_file` could not
    /// have named.
    fn surplus_in(self, directory: &Path, spared: &[PathBuf]) -> io::Result<Vec<(PathBuf, u64)>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(is_ours) && !spared.contains(&entry.path()) {
                files.push((entry.path(), entry.metadata()?));
            }
        }
        files.sort_by(|(left, _), (right, _)| right.cmp(left));
        // The new one is full only once its last record has taken it past its share.
        let mut bytes = self.bytes().map_or(0, |kept| 2 * kept / u64::from(FILES));
        let mut surplus = Vec::new();
        for (path, file) in files {
            bytes += file.len();
            let age = SystemTime::now().duration_since(file.modified()?).unwrap_or_default();
            if self.keep_seconds.is_some_and(|kept| age.as_secs_f64() > kept)
                || self.bytes().is_some_and(|kept| bytes > kept)
            {
                surplus.push((path, file.len()));
            }
        }
        Ok(surplus)
    }
}

impl FolderSettings {
    pub fn loss(&self) -> io::Result<Loss> {
        let remembered = Retention::remembered_in(&self.path)?;
        let mut surplus = self.given.or(remembered).surplus_in(&self.path, &[])?;
        let due = remembered.surplus_in(&self.path, &[])?;
        surplus.retain(|file| !due.iter().any(|(path, _)| *path == file.0));
        Ok(Loss {
            bytes: surplus.iter().map(|(_, bytes)| bytes).sum(),
            files: surplus.into_iter().map(|(path, _)| path).collect(),
            lowers_a_limit: remembered != Retention::default(),
        })
    }
}

impl Folder {
    pub fn open(settings: FolderSettings) -> io::Result<Self> {
        make_directory(&settings.path)?;
        let lock = File::open(&settings.path)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another fsynctop records into it"),
            TryLockError::Error(error) => error,
        })?;
        let remembered = Retention::remembered_in(&settings.path)?;
        let retention = settings.given.or(remembered);
        let is_remembered = retention == remembered;
        Ok(Self { settings, retention, is_remembered, _lock: lock, last_stamp_ms: 0 })
    }

    pub fn new_file(&mut self) -> io::Result<(File, PathBuf)> {
        self.last_stamp_ms = clock::unix_ms().max(self.last_stamp_ms + 1);
        let stamp = units::timestamp(self.last_stamp_ms).replace([':', '-', 'Z'], "");
        let path = self.settings.path.join(format!("{PREFIX}{stamp}{SUFFIX}"));
        make_directory(&self.settings.path)?;
        Ok((create_private(&path)?, path))
    }

    /// Applies the limits to all but the file that is being written.
    pub fn tidy(&mut self, open: Option<&Path>) {
        let FolderSettings { path, spared, .. } = &self.settings;
        let surplus = self.retention.surplus_in(path, spared).or_log("list the recordings");
        for (file, _) in surplus.into_iter().flatten().filter(|(file, _)| Some(&**file) != open) {
            fs::remove_file(file).or_log("remove an old recording");
        }
        // The next run would take remembered limits for agreed ones.
        if !self.is_remembered && spared.is_empty() {
            self.is_remembered = self.remember().or_log("remember the limits").is_some();
        }
    }

    fn remember(&self) -> io::Result<()> {
        let file = tempfile::NamedTempFile::new_in(&self.settings.path)?;
        serde_json::to_writer_pretty(&file, &self.retention)?;
        file.as_file().sync_all()?;
        file.persist(self.settings.path.join(LIMITS_FILE))?;
        Ok(())
    }

    /// With no limit on their size, recordings must not take the last of a disk that the server
    /// may need.
    pub fn check_room(&self, file: &File) -> io::Result<()> {
        const MOST_RESERVED_BYTES: u64 = 1_000_000_000;
        const RESERVED_PART: u64 = 20;

        if self.retention.keep_mb.is_some() {
            return Ok(());
        }
        let space = rustix::fs::fstatvfs(file)?;
        let [free, all] = [space.f_bavail, space.f_blocks].map(|blocks| blocks * space.f_frsize);
        let reserve = (all / RESERVED_PART).min(MOST_RESERVED_BYTES);
        if free >= reserve {
            return Ok(());
        }
        let reserve = units::bytes(reserve as f64);
        let cause = format!("its disk has under {reserve} free: make room, or set --keep-mb");
        Err(io::Error::new(ErrorKind::StorageFull, cause))
    }
}

/// A recording names tables and accounts.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

fn make_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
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
        let given = Retention { keep_seconds: None, keep_mb: Some(24) };
        let settings = FolderSettings { path: directory.path().into(), given, spared: Vec::new() };
        let mut folder = Folder::open(settings).unwrap();
        let foreign = directory.path().join("fsynctop-incidentZ.fsr");
        File::create(&foreign).unwrap().set_len(50_000_000).unwrap();
        let mut paths = Vec::new();
        for _ in 0..40 {
            folder.tidy(None);
            let (file, path) = folder.new_file().unwrap();
            file.set_len(1_100_000).unwrap();
            paths.push(path);
            assert!(paths.iter().filter(|path| path.exists()).count() * 1_100 <= 24_000);
        }
        assert!(foreign.exists() && paths[20..].iter().all(|path| path.exists()));
    }
}
