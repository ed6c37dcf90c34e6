//! Who uses a device. The kernel counts no process's operations, and its bytes not by device, so
//! this divides the device's own figures by what the server says that it reads and writes.

use strum::VariantArray;

use crate::model::{Device, Hog, Interval, Load, Role, Signal, ratio};

/// The least that a file system writes.
const BLOCK_BYTES: f64 = 4_096.0;
/// The estimate of the server's writes can be short by this share, and by this many bytes a second.
const ERROR: f64 = 0.25;
const ERROR_BYTES: f64 = 1e6;

/// A descriptor and two changed blocks, and then the commit record.
const JOURNAL_COMMIT: Load = Load { operations: 2.0, bytes: 4.0 * BLOCK_BYTES };
/// What ext4 without a journal writes when a file has grown.
const INODE_AND_BITMAP: Load = Load { operations: 2.0, bytes: 2.0 * BLOCK_BYTES };
/// What btrfs writes anew for each sync, even of an overwrite.
const TREES: Load = Load { operations: 7.0, bytes: 100e3 };

/// JSON spells these in snake case.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum User {
    /// With what the file system writes for the server's syncs.
    Logs,
    PageFlushing,
    PageReads,
    /// Those of sorts, temporary tables and other engines.
    OtherFiles,
    OtherPrograms,
}

/// They add up to the device's reads and writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Users([Load; 5]);

impl Load {
    fn add(&mut self, more: Self) {
        self.operations += more.operations;
        self.bytes += more.bytes;
    }

    fn times(self, factor: f64) -> Self {
        Self { operations: self.operations * factor, bytes: self.bytes * factor }
    }

    /// As much of `wanted` as is left.
    fn take(&mut self, wanted: Self) -> Self {
        let operations = wanted.operations.min(self.operations).max(0.0);
        let bytes = wanted.bytes.min(self.bytes).max(0.0);
        *self = Self { operations: self.operations - operations, bytes: self.bytes - bytes };
        Self { operations, bytes }
    }

    /// With their part of the operations, though with no more than such bytes can make.
    fn take_bytes(&mut self, bytes: f64) -> Self {
        let operations = ratio(bytes * self.operations, self.bytes).unwrap_or(0.0);
        self.take(Self { operations: operations.min(2.0 * bytes / BLOCK_BYTES), bytes })
    }
}

impl Users {
    /// `None` without the device's counters, the server's process or a login.
    pub fn of(device: &Device, interval: &Interval) -> Option<Self> {
        let load = |operations, bytes| {
            let [operations, bytes] = [operations, bytes].map(|it| device.signals.rate(it));
            Some(Load { operations: operations?.max(0.0), bytes: bytes?.max(0.0) })
        };
        let mut users = Self::default();
        users.divide_reads(
            load(Signal::DeviceReads, Signal::DeviceBytesRead)?,
            device,
            interval,
        )?;
        let written = load(Signal::DeviceWrites, Signal::DeviceBytesWritten)?;
        users.divide_writes(written, device, interval)?;
        Some(users)
    }

    pub fn load(&self, user: User) -> Load {
        self.0[user as usize]
    }

    pub fn sum(&self, users: &[User]) -> Load {
        let mut sum = Load::default();
        users.iter().for_each(|&user| sum.add(self.load(user)));
        sum
    }

    fn give(&mut self, user: User, load: Load) {
        self.0[user as usize].add(load);
    }

    fn divide_reads(&mut self, mut left: Load, device: &Device, interval: &Interval) -> Option<()> {
        let rate = |signal| interval.signals.rate(signal);
        let (page_bytes, mut own) = (rate(Signal::PageSize)?, rate(Signal::ServerBytesRead)?);
        // Some of the pages come from the page cache.
        let pages = (rate(Signal::AllPageReads)? * page_bytes).min(own);
        own -= pages;
        if device.holds.contains(&Role::Table) {
            let operations = ratio(pages, page_bytes)?;
            self.give(User::PageReads, left.take(Load { operations, bytes: pages }));
        }
        self.give(User::OtherFiles, left.take_bytes(own));
        self.give(User::OtherPrograms, left);
        Some(())
    }

    fn divide_writes(
        &mut self,
        mut left: Load,
        device: &Device,
        interval: &Interval,
    ) -> Option<()> {
        let rate = |signal| interval.signals.rate(signal);
        let syncs = Syncs::on(device, interval);
        let mut logged = 0.0;
        for (log, written) in [(Role::Redo, Signal::RedoBytes), (Role::Binlog, Signal::BinlogBytes)]
        {
            let operations = syncs_of(log, interval);
            // Each sync writes the log's last block again.
            let bytes = rate(written).unwrap_or(0.0) + operations * BLOCK_BYTES;
            logged += bytes;
            if device.holds.contains(&log) {
                self.give(User::Logs, left.take(Load { operations, bytes }));
            }
        }
        self.give(User::Logs, left.take(syncs.requests_to_flush(device)));
        let counted = counted_journal(device);
        let mut journal = left.take(counted.map_or(syncs.metadata(device), |(_, load)| load));

        let (pages, copied) = (rate(Signal::PageWrites)?, rate(Signal::DoublewritePages)?);
        let page_size = rate(Signal::PageSize)?;
        let page_bytes = (pages + copied) * page_size;
        let holds_data = device.holds.contains(&Role::Table);
        if holds_data {
            let load = Load { operations: pages + copied, bytes: page_bytes };
            self.give(User::PageFlushing, left.take(load));
        }
        // The kernel counts a large folio whole for one changed byte, and the calls leave out AIO.
        let dirtied = rate(Signal::ServerBytesWritten)? - page_bytes;
        let own = dirtied.min(rate(Signal::ServerWriteCallBytes)? - copied * page_size) - logged;
        self.give(User::OtherFiles, left.take_bytes(if holds_data { own.max(0.0) } else { 0.0 }));

        let (operations, mut logs) = (self.load(User::Logs).operations, self.load(User::Logs));
        logs.add(journal);
        let is_error = left.operations <= ERROR * logs.operations
            && left.bytes <= ERROR_BYTES.max(ERROR * logs.bytes);
        if let Some((commits, _)) = counted.filter(|_| !is_error) {
            // A journal's writes are in nobody's name, so they follow the other writes.
            let theirs = ratio(left.operations, left.operations + operations).unwrap_or(0.0);
            let not_for_us = 1.0 - ratio(syncs.appending, commits).unwrap_or(1.0);
            left.add(journal.take(journal.times(theirs.min(not_for_us))));
        }
        self.give(User::Logs, journal);
        self.give(if is_error { User::Logs } else { User::OtherPrograms }, left);
        Some(())
    }
}

/// The server's on one device, a second.
struct Syncs {
    all: f64,
    /// Those of a file that has grown, which also write the file system's own blocks.
    appending: f64,
}

impl Syncs {
    fn on(device: &Device, interval: &Interval) -> Self {
        let held = |role| if device.holds.contains(&role) { syncs_of(role, interval) } else { 0.0 };
        let appending = held(Role::Binlog) + held(Role::Table);
        Self { all: held(Role::Redo) + appending, appending }
    }

    /// They count as writes where the device has a cache. A journal's commit carries its own.
    fn requests_to_flush(&self, device: &Device) -> Load {
        let operations = match device.signals.rate(Signal::DeviceFlushes) {
            Some(0.0) => 0.0,
            _ if device.has_journal => self.all - self.appending,
            _ => self.all,
        };
        Load { operations, bytes: 0.0 }
    }

    /// What a file system that does not count it is likely to write for them.
    fn metadata(&self, device: &Device) -> Load {
        match &*device.file_system {
            "btrfs" => TREES.times(self.all),
            "ext4" if !device.has_journal => INODE_AND_BITMAP.times(self.appending),
            _ => JOURNAL_COMMIT.times(self.appending),
        }
    }
}

/// Its commits a second and their load, for all programs together.
fn counted_journal(Device { signals, .. }: &Device) -> Option<(f64, Load)> {
    let [ext4, xfs] = [Signal::JournalCommits, Signal::XfsLogWrites].map(|it| signals.rate(it));
    ext4.or(xfs)?;
    let [ext4, xfs] = [ext4, xfs].map(Option::unwrap_or_default);
    let mut load =
        Load { operations: xfs, bytes: signals.rate(Signal::XfsLogBytes).unwrap_or(0.0) };
    load.add(JOURNAL_COMMIT.times(ext4));
    Some((ext4 + xfs, load))
}

/// Of the other programs, if it is behind a good part of their bytes. It is looked for only in trouble.
pub fn busiest_program<'a>(users: &Users, interval: &'a Interval) -> Option<&'a Hog> {
    /// A program that syncs small writes makes the journal write several times as much.
    const GOOD_PART: f64 = 0.1;

    let others = users.load(User::OtherPrograms).bytes;
    interval
        .sightings
        .disk_hog
        .as_ref()
        .filter(|hog| others > 0.0 && hog.rate >= GOOD_PART * others)
}

/// A second. Without the probe, a commit group stands for a sync of each log.
fn syncs_of(role: Role, interval: &Interval) -> f64 {
    let counted = interval.syncs.as_ref().and_then(|syncs| {
        let files = syncs.files.iter().filter(|(file, _)| file.role.on_a_device() == role);
        let count = files.map(|(_, stats)| stats.count).reduce(|sum, more| sum + more);
        ratio(count.or(syncs.traced.then_some(0))? as f64, syncs.seconds)
    });
    let groups = interval.signals.rate(Signal::CommitGroups).or(interval.commit_rate());
    counted.or(groups.filter(|_| role != Role::Table)).unwrap_or(0.0)
}
