//! Disks that are slow, fail, freeze or fill up as a test says.

use std::{
    fs::File,
    io,
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rustix::mount::{UnmountFlags, unmount};

use crate::{output_of, slow_disk::SlowDisk};

/// Milliseconds that a test can change while they are in use.
#[derive(Clone, Default)]
pub struct Dial(Arc<AtomicU64>);

impl Dial {
    pub fn set(&self, ms: u64) {
        self.0.store(ms, Relaxed);
    }

    pub fn ms(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// For a slow disk on which only the redo log and the binlog are slow.
    pub fn for_logs(&self) -> impl Fn(&str) -> u64 + use<> {
        let dial = self.clone();
        move |path| if is_log(path) { dial.ms() } else { 0 }
    }

    pub fn for_data_files(&self) -> impl Fn(&str) -> u64 + use<> {
        let dial = self.clone();
        move |path| if is_log(path) { 0 } else { dial.ms() }
    }
}

fn is_log(path: &str) -> bool {
    ["ib_logfile", "#innodb_redo", "binlog."].iter().any(|name| path.contains(name))
}

/// Mounted in the test run's own mount namespace.
pub struct FuseDisk(String);

impl FuseDisk {
    pub fn over(
        directory: &str,
        on_sync: impl Fn(&Path) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let disk = SlowDisk::new(File::open(directory).unwrap().into()).unwrap();
        disk.mounter(directory.as_ref()).unwrap()().unwrap();
        std::thread::spawn(move || disk.serve(Arc::new(move |path, _| on_sync(path))));
        Self(directory.into())
    }

    /// Each sync takes as many milliseconds as `latency` gives for its path.
    pub fn slow(directory: &str, latency: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self::over(directory, move |path| {
            std::thread::sleep(std::time::Duration::from_millis(latency(&path.to_string_lossy())));
            Ok(())
        })
    }
}

impl Drop for FuseDisk {
    fn drop(&mut self) {
        let _ = unmount(&self.0, UnmountFlags::FORCE | UnmountFlags::DETACH);
    }
}

/// An ext4 file system on a device of its own, which takes over what the directory holds.
pub struct LoopDisk(String);

impl LoopDisk {
    pub fn over(directory: &str, size: &str) -> Self {
        let image = format!("{directory}.image");
        let options = ["-q", "-m0", "-E", "lazy_journal_init=1", "-d", directory, &image, size];
        output_of(Command::new("mkfs.ext4").args(options));
        output_of(Command::new("mount").args(["-o", "loop,noinit_itable", &image, directory]));
        Self(directory.into())
    }
}

impl Drop for LoopDisk {
    fn drop(&mut self) {
        let _ = unmount(&self.0, UnmountFlags::DETACH);
    }
}

/// Thaws when dropped, since not even a kill ends a process that waits for it.
pub struct Frozen(String);

impl Frozen {
    /// Only for the mount point of a `LoopDisk`.
    pub fn new(mount_point: &str) -> Self {
        assert!(Path::new(&format!("{mount_point}.image")).exists());
        output_of(Command::new("fsfreeze").args(["--freeze", mount_point]));
        Self(mount_point.into())
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        let _ = Command::new("fsfreeze").args(["--unfreeze", &self.0]).status();
    }
}
