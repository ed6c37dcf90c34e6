//! Whether the server is short of cores, of its disk or of room in its redo log.

use crate::model::{Context, Flavor, Hog, Interval, Role, Signal, ratio};

/// A faster disk leaves little to gain from another.
pub const SLOW_SYNC_US: f64 = 1_000.0;

#[derive(Clone, Debug, PartialEq)]
pub enum CpuShortage {
    /// A cgroup's quota stopped the server in this share of its periods.
    Quota { throttled: f64 },
    /// The hog is named only if it uses more than the server.
    Cores { busy: Option<f64>, server_cores: Option<f64>, hog: Option<Hog> },
}

/// Others use the server's disk more than it does.
#[derive(Clone, Debug, PartialEq)]
pub struct Crowding {
    pub others_bytes_per_second: f64,
    pub server_bytes_per_second: f64,
    pub hog: Option<Hog>,
}

/// What is worth the cost of looking through /proc.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Suspicions {
    pub cpu_hog: bool,
    pub disk_hog: bool,
    pub blocked_writes: bool,
}

/// A sixth of what a small cloud volume carries. Less than this hardly slows its syncs.
const NOISY_BYTES_PER_SECOND: f64 = 20e6;

impl Interval {
    pub fn suspicions(&self) -> Suspicions {
        let commits = self.commit_count();
        let is_working = commits != Some(0);
        let has_writers = self.signals.rate(Signal::ActiveWriters) != Some(0.0);
        let is_syncing = self.traced().is_some_and(|syncs| !syncs.files.is_empty());
        Suspicions {
            cpu_hog: is_working && matches!(self.cpu_shortage(), Some(CpuShortage::Cores { .. })),
            disk_hog: self.log_storage_us() >= Some(SLOW_SYNC_US)
                && self.disk_use().is_some_and(|disk| disk.is_mostly_others(0.0)),
            blocked_writes: has_writers && commits.map_or(!is_syncing, |commits| commits == 0),
        }
    }

    pub(super) fn cpu_shortage(&self) -> Option<CpuShortage> {
        /// Each of these periods stops every thread for up to 100 ms.
        const THROTTLED: f64 = 0.1;
        const BUSY: f64 = 0.85;
        /// Busy cores do no harm while the server gets one at once, as it does beside `nice` work.
        const QUEUED_SHARE_OF_SYNC: f64 = 0.15;

        if let Some(throttled) = self.signals.per(Signal::ThrottledPeriods, Signal::QuotaPeriods)
            && throttled >= THROTTLED
        {
            return Some(CpuShortage::Quota { throttled });
        }
        let busy = self.signals.rate(Signal::CoresBusy);
        let time = self.traced().and_then(|syncs| syncs.of_roles(&Role::LOGS).time());
        let is_queued = time.is_none_or(|time| {
            let whole = time.waiting_for_cpu + time.running + time.storage;
            time.waiting_for_cpu >= QUEUED_SHARE_OF_SYNC * whole
        });
        let is_long_queued = time.is_some_and(|time| time.waiting_for_cpu >= SLOW_SYNC_US);
        if !(is_queued && (busy >= Some(BUSY) || is_long_queued)) {
            return None;
        }
        let server_cores = self.signals.rate(Signal::ServerCpuSeconds);
        let hog = self.sightings.cpu_hog.clone().filter(|hog| Some(hog.rate) > server_cores);
        Some(CpuShortage::Cores { busy, server_cores, hog })
    }

    pub(super) fn crowding(&self) -> Option<Crowding> {
        /// What a file system's journal may write for one of the server's syncs, in nobody's name.
        const JOURNAL_BYTES_A_SYNC: f64 = 65_536.0;

        let disk = self.disk_use()?;
        let journal = JOURNAL_BYTES_A_SYNC * self.syncs_per_second()?;
        let is_hog_larger = disk.hog.as_ref().is_some_and(|hog| {
            hog.rate >= disk.server_bytes_per_second.max(NOISY_BYTES_PER_SECOND)
        });
        let is_crowded = disk.is_mostly_others(if is_hog_larger { 0.0 } else { journal });
        is_crowded.then(|| Crowding { hog: disk.hog.clone().filter(|_| is_hog_larger), ..disk })
    }

    /// Of the bytes that its devices wrote. The kernel counts a process's bytes when it hands them
    /// over, and the device's when they arrive, so this is approximate.
    pub fn share_of_device_writes(&self) -> Option<f64> {
        Some(self.signals.per(Signal::ServerBytesWritten, Signal::DeviceBytesWritten)?.min(1.0))
    }

    fn disk_use(&self) -> Option<Crowding> {
        let sum = |read, written| Some(self.signals.rate(read)? + self.signals.rate(written)?);
        let device = sum(Signal::DeviceBytesRead, Signal::DeviceBytesWritten)?;
        let server = sum(Signal::ServerBytesRead, Signal::ServerBytesWritten)?;
        Some(Crowding {
            others_bytes_per_second: (device - server).max(0.0),
            server_bytes_per_second: server,
            hog: self.sightings.disk_hog.clone(),
        })
    }

    fn log_storage_us(&self) -> Option<f64> {
        let logs = self.traced()?.of_roles(&Role::LOGS);
        logs.time().map(|time| time.storage).or(Some(logs.histogram.latency()?.mean))
    }

    /// Writers wait for pages to be flushed, while the logs fall idle.
    pub(super) fn is_short_of_redo(&self, context: &Context) -> bool {
        /// Files that are synced for less of the time than this hold up few writers.
        const BUSY: f64 = 0.3;
        /// Background flushing that keeps up leaves the redo log emptier than this.
        const FULL: f64 = 0.5;
        /// MySQL's margins can take so much of a small log that writers stop when it is 40% full.
        const FULL_IF_LOGS_IDLE: f64 = 1.0 / 3.0;

        let used = self.signals.rate(Signal::CheckpointAge);
        let data = self.in_flight_or_timed(&Role::DATA_FILES, &[Signal::DataSyncMicros]);
        let logs = self
            .in_flight_or_timed(&Role::LOGS, &[Signal::RedoSyncMicros, Signal::BinlogSyncMicros]);
        if data < BUSY || data <= logs {
            return self.is_redo_surely_full(context) && logs < BUSY;
        }
        match used {
            Some(used) if logs < BUSY => used >= FULL_IF_LOGS_IDLE,
            Some(used) => used >= FULL,
            None => logs < BUSY,
        }
    }

    /// The server then flushes as fast as it can, whatever its syncs show.
    pub(super) fn is_redo_surely_full(&self, context: &Context) -> bool {
        /// MySQL keeps the rest of the capacity for its margins.
        const OF_THE_CAPACITY: f64 = 0.7;
        /// The log may fill to seven eighths of the server's own limit before it hurries.
        const OF_THE_LIMIT: f64 = 0.9;

        // MariaDB's age is always a share of the limit, also where a recording does not say so.
        let is_of_the_limit = self.signals.get(Signal::CheckpointLimit).is_some()
            || context.server.as_ref().is_some_and(|server| server.flavor == Flavor::MariaDB);
        let full = if is_of_the_limit { OF_THE_LIMIT } else { OF_THE_CAPACITY };
        self.signals.rate(Signal::CheckpointAge) >= Some(full)
    }

    /// Without the probe, the server's own timing of these files' syncs stands in.
    fn in_flight_or_timed(&self, roles: &[Role], timers: &[Signal]) -> f64 {
        if self.traced().is_some() {
            return self.syncs_in_flight(roles);
        }
        timers.iter().filter_map(|&signal| self.signals.rate(signal)).sum::<f64>() / 1e6
    }

    /// The mean number of them, as far as they are traced.
    pub(super) fn syncs_in_flight(&self, roles: &[Role]) -> f64 {
        let Some(syncs) = self.traced() else { return 0.0 };
        ratio(syncs.of_roles(roles).histogram.sum_seconds(), syncs.seconds).unwrap_or(0.0)
    }
}

impl Crowding {
    fn is_mostly_others(&self, unowned_bytes_per_second: f64) -> bool {
        let others = self.others_bytes_per_second - unowned_bytes_per_second;
        others >= self.server_bytes_per_second.max(NOISY_BYTES_PER_SECOND)
    }
}
