//! Measures what a disk can sync, alone and in parallel, on scratch files of its own.

use std::{
    fs::File,
    io,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::Path,
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::sync::watch;

use crate::{
    host::{self, Stacks},
    model::{Device, Histogram, Latency, StorageParts},
};

pub const WRITERS: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
const BLOCK_BYTES: u64 = 4_096;
const FILE_BYTES: u64 = 1 << 20;
pub const MAX_BYTES: u64 = 64 * FILE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    /// Like the redo log: blocks that exist already.
    Overwrite,
    /// Like the binlog: each sync has a new size to record as well.
    Append,
}

impl Pattern {
    pub const ALL: [Self; 2] = [Self::Overwrite, Self::Append];

    pub fn name(self) -> &'static str {
        if self == Self::Overwrite { "overwrite" } else { "append" }
    }
}

/// Aligned for `O_DIRECT`.
#[repr(align(4096))]
struct Block([u8; BLOCK_BYTES as usize]);

#[derive(Clone, Copy)]
pub struct DiskStep {
    pub pattern: Pattern,
    pub writers: u32,
    pub syncs_per_second: f64,
    /// Of the write and its sync together.
    pub latency: Latency,
    /// What it slept for, in microseconds. Only a lone writer is sampled.
    pub parts: Option<StorageParts>,
}

/// One pattern's best step, beside what one writer's latency suggests.
pub struct DiskSummary {
    pub pattern: Pattern,
    pub alone_us: f64,
    pub parts: Option<StorageParts>,
    pub best_writers: u32,
    pub best_per_second: f64,
}

impl DiskSummary {
    /// `steps` are in rising order of writers.
    pub fn of(pattern: Pattern, steps: &[DiskStep]) -> Option<Self> {
        let mut steps = steps.iter().filter(|step| step.pattern == pattern);
        let alone = steps.next()?;
        let mut best = alone;
        for step in steps {
            if step.syncs_per_second > best.syncs_per_second {
                best = step;
            }
        }
        Some(Self {
            pattern,
            alone_us: alone.latency.mean,
            parts: alone.parts,
            best_writers: best.writers,
            best_per_second: best.syncs_per_second,
        })
    }

    pub fn napkin_per_second(&self) -> f64 {
        1e6 / self.alone_us
    }

    pub fn factor(&self) -> f64 {
        self.best_per_second / self.napkin_per_second()
    }
}

/// The least that a lone client's commit takes on this disk: a write and a sync of each log.
#[derive(Clone, Copy)]
pub struct CommitFloor {
    pub without_binlog_us: f64,
    pub with_binlog_us: f64,
}

impl CommitFloor {
    pub fn of(steps: &[DiskStep]) -> Option<Self> {
        let [redo, binlog] = Pattern::ALL.map(|it| Some(DiskSummary::of(it, steps)?.alone_us));
        Some(Self { without_binlog_us: redo?, with_binlog_us: redo? + binlog? })
    }
}

/// Removes its files when dropped.
pub struct Scratch {
    directory: TempDir,
    direct: bool,
    stacks: Option<Stacks>,
    pub device: Option<Device>,
}

impl Scratch {
    pub fn new(parent: &Path, direct: bool) -> Result<Self> {
        let name = parent.display();
        let space = rustix::fs::statvfs(parent)?;
        ensure!(
            space.f_bavail.saturating_mul(space.f_frsize) >= 4 * MAX_BYTES,
            "{name} has under {} MiB free, and the test must not fill it",
            (4 * MAX_BYTES) >> 20
        );
        let directory = tempfile::Builder::new().prefix("fsynctop-disk-").tempdir_in(parent);
        Ok(Self {
            directory: directory.with_context(|| format!("cannot write in {name}"))?,
            direct,
            stacks: Stacks::available(),
            device: host::file_system_under(parent),
        })
    }

    /// Each writer has a file of its own.
    pub fn measure(
        &self,
        pattern: Pattern,
        writers: u32,
        duration: Duration,
        interrupted: &watch::Receiver<bool>,
    ) -> Result<DiskStep> {
        let files: Vec<_> =
            (0..writers).map(|number| self.prepare(number, pattern)).collect::<Result<_>>()?;
        let started = Instant::now();
        let goes_on = &|| started.elapsed() < duration && !*interrupted.borrow();
        let (mut samples, mut asleep) = (StorageParts::default(), None);
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            let (announce, directories) = mpsc::channel();
            let spawn = |file| {
                let announce = announce.clone();
                scope.spawn(move || {
                    // The receiver outlives the threads.
                    announce.send(host::own_thread()).ok();
                    let before = host::time_awake();
                    let histogram = write(file, pattern, goes_on);
                    (histogram, before.zip(host::time_awake()).map(|(then, now)| now - then))
                })
            };
            let threads: Vec<_> = files.iter().map(spawn).collect();
            if let Some(thread) = directories.recv().ok().filter(|_| writers == 1) {
                samples = self.sample(&thread, goes_on);
            }
            let join = |thread: std::thread::ScopedJoinHandle<_>| {
                let (histogram, awake): (_, Option<Duration>) =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                asleep = awake.map(|awake| started.elapsed().saturating_sub(awake));
                histogram
            };
            threads.into_iter().map(join).collect()
        });
        let seconds = started.elapsed().as_secs_f64();
        let mut histogram = Histogram::default();
        for outcome in outcomes {
            histogram.merge(&outcome.context("a write or sync failed")?);
        }
        let latency = histogram.latency().context("no sync was made")?;
        let syncs_per_second = histogram.count() as f64 / seconds;
        let asleep_us = asleep.map(|all| all.as_secs_f64() * 1e6 / histogram.count() as f64);
        let parts = asleep_us.and_then(|each| samples.divide(each.min(latency.mean)));
        Ok(DiskStep { pattern, writers, syncs_per_second, latency, parts })
    }

    fn sample(&self, thread: &Path, goes_on: &impl Fn() -> bool) -> StorageParts {
        let mut samples = StorageParts::default();
        while let Some(stacks) = self.stacks.filter(|_| goes_on()) {
            std::thread::sleep(Duration::from_micros(fastrand::u64(500..3_500)));
            // An error means that the thread has just ended.
            if let Ok(Some(sleep)) = stacks.sleep_of(thread) {
                samples.count(sleep.part(self.device.as_ref().map(|it| &*it.file_system)));
            }
        }
        samples
    }

    fn prepare(&self, number: u32, pattern: Pattern) -> Result<File> {
        let path = self.directory.path().join(number.to_string());
        let file = File::options().create(true).truncate(false).write(true).open(&path)?;
        match pattern {
            Pattern::Append => file.set_len(0)?,
            Pattern::Overwrite if file.metadata()?.len() == FILE_BYTES => {}
            // Block by block: one large write would leave large pages, each written out whole.
            Pattern::Overwrite => {
                for offset in (0..FILE_BYTES).step_by(BLOCK_BYTES as usize) {
                    file.write_all_at(&[1; BLOCK_BYTES as usize], offset)?;
                }
            }
        }
        file.sync_all()?;
        let flags = if self.direct { libc::O_DIRECT } else { 0 };
        let file = File::options().write(true).custom_flags(flags).open(path);
        file.context("cannot reopen a scratch file; some file systems refuse --direct")
    }
}

fn write(file: &File, pattern: Pattern, goes_on: &impl Fn() -> bool) -> io::Result<Histogram> {
    let mut block = Block([0; BLOCK_BYTES as usize]);
    let (mut histogram, mut offset) = (Histogram::default(), 0);
    loop {
        // Fresh noise, which no layer can compress or deduplicate.
        fastrand::fill(&mut block.0);
        let started = Instant::now();
        file.write_all_at(&block.0, offset)?;
        file.sync_data()?;
        histogram.record(started.elapsed().as_nanos() as u64);
        offset = (offset + BLOCK_BYTES) % FILE_BYTES;
        if !goes_on() {
            return Ok(histogram);
        }
        if offset == 0 && pattern == Pattern::Append {
            file.set_len(0)?;
            file.sync_all()?;
        }
    }
}
