//! Who uses a device. The kernel counts no process's operations, and its bytes not by device, so
//! this divides the device's own figures by what the server says that it reads and writes.

use strum::VariantArray;

use crate::model::{Device, Hog, Interval, Load, Role, Signal, ratio};

/// The least that a file system writes.
const BLOCK_BYTES: f64 = 4_096.0;
/// The estimate of what a journal writes in a second can be short by this much.
const SMALL_BYTES: f64 = 1e6;
/// A sync writes its data, and then a journal's blocks and its commit record, or a request to flush.
const OPERATIONS_A_REDO_SYNC: f64 = 2.0;
const OPERATIONS_AN_APPENDING_SYNC: f64 = 3.0;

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
        let (mut logged, mut appending_syncs) = (0.0, 0.0);
        for (log, written, operations) in [
            (Role::Redo, Signal::RedoBytes, OPERATIONS_A_REDO_SYNC),
            (Role::Binlog, Signal::BinlogBytes, OPERATIONS_AN_APPENDING_SYNC),
        ] {
            let syncs = syncs_of(log, interval);
            // Each sync writes the log's last block again.
            let bytes = rate(written).unwrap_or(0.0) + syncs * BLOCK_BYTES;
            logged += bytes;
            if device.holds.contains(&log) {
                let load = Load { operations: syncs * operations, bytes };
                self.give(User::Logs, left.take(load));
                appending_syncs += if log == Role::Binlog || copies(device) { syncs } else { 0.0 };
            }
        }

        let (pages, copied) = (rate(Signal::PageWrites)?, rate(Signal::DoublewritePages)?);
        let page_size = rate(Signal::PageSize)?;
        let page_bytes = (pages + copied) * page_size;
        let holds_data = device.holds.contains(&Role::Table);
        if holds_data {
            let syncs = syncs_of(Role::Table, interval);
            let operations = pages + copied + syncs * OPERATIONS_AN_APPENDING_SYNC;
            appending_syncs += syncs;
            self.give(User::PageFlushing, left.take(Load { operations, bytes: page_bytes }));
        }
        // The kernel counts a large folio whole for one changed byte, and the calls leave out AIO.
        let dirtied = rate(Signal::ServerBytesWritten)? - page_bytes;
        let own = dirtied.min(rate(Signal::ServerWriteCallBytes)? - copied * page_size) - logged;
        self.give(User::OtherFiles, left.take_bytes(if holds_data { own.max(0.0) } else { 0.0 }));

        // A journal's writes are in nobody's name.
        let (operations, bytes) = if copies(device) { (5.0, 100e3) } else { (0.0, 20e3) };
        let journal =
            Load { operations: appending_syncs * operations, bytes: appending_syncs * bytes };
        self.give(User::Logs, left.take(journal));
        // A small rest that no operation is left for is this estimate's own error.
        if left.operations > 0.0 || left.bytes > SMALL_BYTES.max(self.load(User::Logs).bytes / 4.0)
        {
            self.give(User::OtherPrograms, left.take_bytes(left.bytes));
        }
        let flushes_pages = self.load(User::PageFlushing).bytes > 0.0 && left.bytes == 0.0;
        self.give(if flushes_pages && pages > 0.0 { User::PageFlushing } else { User::Logs }, left);
        Some(())
    }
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

/// It writes its trees anew for each sync, even of an overwrite.
fn copies(device: &Device) -> bool {
    device.file_system == "btrfs"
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
