//! Watches for files opened `O_SYNC` or `O_DSYNC`, whose writes are syncs.
//!
//! The hooks on writes fire for every process, so they are attached only while such a file is open.

use std::{
    collections::BTreeMap,
    fs::File,
    os::unix::fs::FileExt,
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    thread,
    time::{Duration, Instant},
};

use crate::host::{OrLog, Process};

const MIN_PERIOD: Duration = Duration::from_secs(1);
/// Rest per unit of scanning, which keeps a server with many descriptors cheap to watch.
const REST_FACTOR: u32 = 500;
const MAX_PERIOD: Duration = Duration::from_secs(30);
/// Each takes one of our descriptors, and a page of the kernel's memory.
const KEPT_ENTRIES: u32 = 256;

pub struct SyncWriteWatch {
    changes: Receiver<bool>,
    has_such_file: bool,
    /// Dropping it ends the thread.
    _alive: Sender<()>,
}

impl SyncWriteWatch {
    pub fn start(process: Process) -> Self {
        let mut scanner = Scanner { process, entries: BTreeMap::new() };
        let started = Instant::now();
        let has_such_file = scanner.has_sync_file();
        let mut scan_time = started.elapsed();
        let (report, changes) = channel();
        let (_alive, ended) = channel();
        thread::spawn(move || {
            let mut last = has_such_file;
            let rest =
                |scan_time: Duration| (scan_time * REST_FACTOR).clamp(MIN_PERIOD, MAX_PERIOD);
            while ended.recv_timeout(rest(scan_time)) == Err(RecvTimeoutError::Timeout) {
                let started = Instant::now();
                // A second look, since a file that is being reopened can slip past one.
                let now = scanner.has_sync_file() || (last && scanner.has_sync_file());
                scan_time = started.elapsed();
                if std::mem::replace(&mut last, now) != now {
                    report.send(now).or_log("report a scan of the open files");
                }
            }
        });
        Self { changes, has_such_file, _alive }
    }

    pub fn has_such_file(&mut self) -> bool {
        self.has_such_file = self.changes.try_iter().last().unwrap_or(self.has_such_file);
        self.has_such_file
    }
}

/// This is much of a healthy monitor's work, and keeping the entries of `fdinfo` open halves it.
struct Scanner {
    process: Process,
    /// An entry describes whichever file has its number when it is read.
    entries: BTreeMap<u32, File>,
}

impl Scanner {
    fn has_sync_file(&mut self) -> bool {
        let mut all = self.process.descriptors().filter_map(|descriptor| self.flags(descriptor));
        all.any(|flags| flags & libc::O_DSYNC != 0 && flags & libc::O_ACCMODE != libc::O_RDONLY)
    }

    fn flags(&mut self, descriptor: u32) -> Option<i32> {
        let entry = match self.entries.remove(&descriptor) {
            Some(entry) => entry,
            None => File::open(self.process.path(format!("fdinfo/{descriptor}"))).ok()?,
        };
        // The flags are on the second line.
        let mut start = [0; 64];
        let length = entry.read_at(&mut start, 0).ok()?;
        if descriptor < KEPT_ENTRIES {
            self.entries.insert(descriptor, entry);
        }
        let start = String::from_utf8_lossy(&start[..length]);
        let octal = start.lines().find_map(|line| line.strip_prefix("flags:"))?;
        i32::from_str_radix(octal.trim(), 8).ok()
    }
}
