//! What the server takes of the cores and the disk, and how busy its cores are.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use procfs_core::{FromRead, process::Io};
use rustix::{
    process::Pid,
    thread::{CpuSet, sched_getaffinity},
};

use super::{
    Process,
    cgroup::Cgroups,
    io_limits::{DeviceLimit, IoLimits},
    process::read_text,
};
use crate::model::{Levels, Signal, Signals, ratio};

/// A limit on memory can be set at any time.
const REFRESH_PERIOD: Duration = Duration::from_secs(10);
const OF_THE_CGROUP: [Signal; 3] =
    [Signal::QuotaPeriods, Signal::ThrottledPeriods, Signal::MemoryLimitHits];

#[derive(Default)]
pub struct Usage {
    placement: Option<Placement>,
    last: Option<Tally>,
    io_limits: IoLimits,
}

struct Placement {
    process: Process,
    found: Instant,
    cgroups: Cgroups,
}

struct Tally {
    at: Instant,
    levels: Levels,
    cores: Option<CoreTicks>,
}

#[derive(Clone, Copy, PartialEq)]
struct CoreTicks {
    allowed: CpuSet,
    busy: u64,
    all: u64,
}

impl Usage {
    /// Since the last call.
    pub fn read(&mut self, process: &Process) -> Signals {
        self.placement.take_if(|known| known.process != *process);
        if self.placement.is_none() {
            self.last = None;
        }
        if self.placement.take_if(|known| !known.cgroups.still_hold(process)).is_some()
            && let Some(last) = &mut self.last
        {
            // The new cgroup's counts do not continue the old one's.
            last.levels.retain(|signal, _| !OF_THE_CGROUP.contains(signal));
        }
        self.placement.take_if(|known| known.found.elapsed() >= REFRESH_PERIOD);
        let is_new = self.placement.is_none();
        let placement = self.placement.get_or_insert_with(|| Placement {
            process: process.clone(),
            found: Instant::now(),
            cgroups: Cgroups::of(process),
        });
        if is_new {
            self.io_limits.refresh(&placement.cgroups.io);
        }
        let now = Tally::take(placement);
        let signals = self.last.as_ref().map(|before| now.since(before));
        self.last = Some(now);
        signals.unwrap_or_default()
    }

    /// With their use since the last call. One that was just set is found only if it `is_urgent`.
    pub fn io_limits(&mut self, is_urgent: bool) -> Vec<DeviceLimit> {
        if let Some(placement) = self.placement.as_ref().filter(|_| is_urgent) {
            self.io_limits.refresh(&placement.cgroups.io);
        }
        self.io_limits.read()
    }

    pub fn is_cgroup_frozen(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.cgroups.is_frozen())
    }
}

impl Tally {
    fn take(Placement { process, cgroups, .. }: &Placement) -> Self {
        let mut levels = Levels::new();
        levels.extend(cpu_seconds(process.pid).map(|seconds| (Signal::ServerCpuSeconds, seconds)));
        if let Some(io) = disk_use(process.path("io")) {
            levels.insert(Signal::ServerBytesRead, io.read_bytes as f64);
            levels.insert(Signal::ServerBytesWritten, io.write_bytes as f64);
            levels.insert(Signal::ServerWriteCallBytes, io.wchar as f64);
        }
        if let Some(limit) = cgroups.memory_limit() {
            levels.insert(Signal::MemoryLimit, limit.bytes as f64);
            levels.extend(limit.hits.map(|hits| (Signal::MemoryLimitHits, hits as f64)));
        }
        if let Some(tightest) = cgroups.periods() {
            levels.insert(Signal::QuotaPeriods, tightest.all as f64);
            levels.insert(Signal::ThrottledPeriods, tightest.throttled as f64);
        }
        let allowed = allowed_cores(process.pid);
        levels.extend(allowed.map(|cores| (Signal::Cores, cores.count().into())));
        levels.extend(cgroups.quota_cores.map(|cores| (Signal::QuotaCores, cores)));
        Self { at: Instant::now(), levels, cores: allowed.and_then(core_ticks) }
    }

    fn since(&self, before: &Self) -> Signals {
        let seconds = (self.at - before.at).as_secs_f64();
        let mut signals = Signals::between(&before.levels, &self.levels, seconds);
        if let (Some(then), Some(now)) = (before.cores, self.cores)
            && then.allowed == now.allowed
            && let Some(busy) = ratio(
                now.busy.saturating_sub(then.busy) as f64,
                now.all.saturating_sub(then.all) as f64,
            )
        {
            signals.add(Signal::CoresBusy, busy.min(1.0) * seconds, seconds);
        }
        signals
    }
}

pub(super) fn allowed_cores(pid: u32) -> Option<CpuSet> {
    sched_getaffinity(Some(Pid::from_raw(pid as i32)?)).ok()
}

/// Of all its threads, those that have ended too.
pub(super) fn cpu_seconds(pid: u32) -> Option<f64> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid as i32)).ok()?;
    Some(Duration::from(clock.now().ok()?).as_secs_f64())
}

/// All that a process or a thread has read from a device, or handed over for one.
pub(super) fn disk_bytes(io_file: impl AsRef<Path>) -> Option<u64> {
    disk_use(io_file).map(|io| io.read_bytes + io.write_bytes)
}

fn disk_use(io_file: impl AsRef<Path>) -> Option<Io> {
    Io::from_read(read_text(io_file).ok()?.as_bytes()).ok()
}

/// procfs-core's reader drops each core's number, which an offline core makes necessary.
fn core_ticks(allowed: CpuSet) -> Option<CoreTicks> {
    /// The columns up to `steal`. The guests' time after it is in `user` already.
    const KINDS: usize = 8;
    const IDLE: usize = 3;
    const IO_WAIT: usize = 4;

    let mut sum = CoreTicks { allowed, busy: 0, all: 0 };
    for line in read_text("/proc/stat").ok()?.lines().map_while(|line| line.strip_prefix("cpu")) {
        let (core, ticks) = line.split_once(' ')?;
        if core.parse().is_ok_and(|core| core < CpuSet::MAX_CPU && allowed.is_set(core)) {
            let ticks: Vec<u64> = ticks.split(' ').take(KINDS).flat_map(str::parse).collect();
            let all: u64 = ticks.iter().sum();
            sum.all += all;
            sum.busy += all - ticks.get(IDLE)? - ticks.get(IO_WAIT)?;
        }
    }
    Some(sum)
}
