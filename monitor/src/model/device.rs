//! A device under the logs or the data, and the limits on it.

use std::collections::BTreeSet;

use super::{Micros, Role, Signal, Signals, Total, ratio};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Device {
    /// `None` for a file system without a block device, such as NFS.
    pub name: Option<String>,
    pub file_system: String,
    /// It is mounted with `discard`.
    pub discards_at_once: bool,
    /// It is XFS, or ext4 with a journal. Other file systems do not say.
    pub has_journal: bool,
    /// `Table` stands for all the data files.
    pub holds: BTreeSet<Role>,
    /// Of all processes.
    pub signals: Signals,
    /// Those that the server's cgroups set.
    pub limits: Vec<IoLimit>,
}

/// What a limit counts. JSON and recordings spell these in snake case.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    ReadOperations,
    WriteOperations,
    Operations,
    ReadBytes,
    WriteBytes,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IoLimit {
    pub measure: Measure,
    pub per_second: f64,
    pub used: Total,
}

/// Each is a second's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub operations: f64,
    pub bytes: f64,
}

impl Load {
    pub fn of(device: &Device) -> Option<Self> {
        Some(Self { operations: device.operations()?, bytes: device.bytes()? })
    }

    pub fn of_discards(Device { signals, .. }: &Device) -> Option<Self> {
        let operations = signals.rate(Signal::DeviceDiscards)?;
        Some(Self { operations, bytes: signals.rate(Signal::DeviceBytesDiscarded)? })
    }
}

impl Measure {
    pub fn is_of_bytes(self) -> bool {
        matches!(self, Self::ReadBytes | Self::WriteBytes | Self::Bytes)
    }
}

impl IoLimit {
    pub fn used_share(&self) -> Option<f64> {
        ratio(self.used.per_second()?, self.per_second)
    }
}

impl Role {
    /// What stands for it in `Device::holds`.
    pub fn on_a_device(self) -> Self {
        if Self::DATA_FILES.contains(&self) { Self::Table } else { self }
    }

    pub fn name_on_a_device(&self) -> &'static str {
        if *self == Self::Table { "data" } else { self.name() }
    }
}

impl Device {
    /// Reads and writes a second. As in iostat, a request to flush also counts as a write.
    pub fn operations(&self) -> Option<f64> {
        self.sum(Signal::DeviceReads, Signal::DeviceWrites)
    }

    pub fn bytes(&self) -> Option<f64> {
        self.sum(Signal::DeviceBytesRead, Signal::DeviceBytesWritten)
    }

    /// The mean number of reads and writes that are under way.
    pub fn queue(&self) -> Option<f64> {
        Some(self.sum(Signal::DeviceReadMillis, Signal::DeviceWriteMillis)? / 1e3)
    }

    /// Of a read or a write, with its time in the device's queue.
    pub fn latency(&self) -> Option<Micros> {
        ratio(self.queue()? * 1e6, self.operations()?).map(Micros)
    }

    pub fn read_latency(&self) -> Option<Micros> {
        self.mean(Signal::DeviceReadMillis, Signal::DeviceReads)
    }

    pub fn write_latency(&self) -> Option<Micros> {
        self.mean(Signal::DeviceWriteMillis, Signal::DeviceWrites)
    }

    pub fn flush_latency(&self) -> Option<Micros> {
        self.mean(Signal::DeviceFlushMillis, Signal::DeviceFlushes)
    }

    pub fn is_the_same_as(&self, other: &Self) -> bool {
        self.name == other.name && (self.name.is_some() || self.file_system == other.file_system)
    }

    /// Extends each of `devices` by its next interval.
    pub fn merge_all(devices: &mut Vec<Self>, next: &[Self]) {
        const MAX_DEVICES: usize = 64;

        for later in next {
            match devices.iter_mut().find(|device| device.is_the_same_as(later)) {
                Some(device) => device.merge(later),
                None => devices.push(later.clone()),
            }
        }
        devices.truncate(MAX_DEVICES);
    }

    /// A limit is remembered after it has been lifted, and starts afresh when it is changed.
    fn merge(&mut self, next: &Self) {
        self.discards_at_once = next.discards_at_once;
        self.holds.extend(&next.holds);
        self.signals.merge(&next.signals);
        for later in &next.limits {
            match self.limits.iter_mut().find(|limit| limit.measure == later.measure) {
                Some(limit) if limit.per_second == later.per_second => {
                    limit.used.amount += later.used.amount;
                    limit.used.seconds += later.used.seconds;
                }
                Some(limit) => *limit = *later,
                None => self.limits.push(*later),
            }
        }
    }

    fn sum(&self, read: Signal, written: Signal) -> Option<f64> {
        Some(self.signals.rate(read)? + self.signals.rate(written)?)
    }

    fn mean(&self, millis: Signal, count: Signal) -> Option<Micros> {
        Some(Micros(self.signals.per(millis, count)? * 1e3))
    }
}
