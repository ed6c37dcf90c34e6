//! What the simulated server runs on: a clock, the cores and the logs' disk.

use std::mem::replace;

use strum::{EnumCount, VariantArray};

use super::path::{BINLOG, Cpu, Disk, REDO};

/// For one thread to wake the next.
const HANDOFF_US: f64 = 50.0;
/// A thread that has just woken waits for this share of the queue for the cores, and at most so long.
const SHARE_OF_THE_QUEUE: f64 = 0.15;
const TIME_SLICE_US: f64 = 700.0;
/// A sync's writes take about this share of a flush. What is left is one flush, or two with the
/// file system's journal.
const WRITES_A_FLUSH: f64 = 0.15;
const FLUSH_SCATTER: f64 = 0.3;

/// Of each, one at most is under way. The first two are in the order of the logs.
#[derive(Clone, Copy, EnumCount, VariantArray)]
pub enum Step {
    RedoSync,
    BinlogSync,
    DeviceFlush,
    FlusherNap,
    RedoRequest,
    BinlogWrite,
    Delay,
    Engine,
    NextArrival,
}

#[derive(Default)]
struct Log {
    started: u64,
    /// Of the sync under way.
    since: Option<f64>,
    /// The flushes that this sync has yet to ask for, and its time before each.
    flushes_left: u32,
    writing_us: f64,
    /// The number of the flush for which it waits.
    needed_flush: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Used {
    pub syncs: [f64; 2],
    pub syncs_us: [f64; 2],
    pub cpu_us: f64,
}

pub struct Machine {
    /// In microseconds.
    pub now: f64,
    pub random: fastrand::Rng,
    pub used: Used,
    disk: Disk,
    cpu: Cpu,
    /// When each step ends, or infinity.
    ends: [f64; Step::COUNT],
    /// When all the work so far will have got a core.
    cores_free_at: f64,
    logs: [Log; 2],
    flushes: u64,
}

impl Machine {
    pub fn new(disk: Disk, cpu: Cpu) -> Self {
        Self {
            now: 0.0,
            random: fastrand::Rng::with_seed(1),
            used: Used::default(),
            disk,
            cpu,
            ends: [f64::INFINITY; Step::COUNT],
            cores_free_at: 0.0,
            logs: Default::default(),
            flushes: 0,
        }
    }

    pub fn start(&mut self, step: Step, micros: f64) {
        self.ends[step as usize] = self.now + micros;
    }

    pub fn is_on(&self, step: Step) -> bool {
        self.ends[step as usize].is_finite()
    }

    /// To the end of the next step, which it returns, or to `limit` if that comes first.
    pub fn advance(&mut self, limit: Option<f64>) -> Option<Step> {
        loop {
            let mut next = 0;
            for index in 1..Step::COUNT {
                if self.ends[index] < self.ends[next] {
                    next = index;
                }
            }
            if let Some(limit) = limit.filter(|&limit| limit < self.ends[next]) {
                self.now = limit;
                return None;
            }
            self.now = replace(&mut self.ends[next], f64::INFINITY);
            match Step::VARIANTS[next] {
                Step::DeviceFlush => self.end_flush(),
                Step::RedoSync | Step::BinlogSync if !self.is_sync_done(next) => {}
                step => return Some(step),
            }
            self.start_flush();
        }
    }

    /// With a mean of 1.
    pub fn exponential(&mut self) -> f64 {
        -(1.0 - self.random.f64()).ln()
    }

    /// Returns when the work gets a core.
    pub fn use_cores(&mut self, micros: f64) -> f64 {
        let start = self.cores_free_at.max(self.now);
        self.cores_free_at = start + micros / self.cpu.cores;
        self.used.cpu_us += micros;
        start
    }

    /// The time that a group's leader takes to wake, and to work for its members.
    pub fn lead(&mut self, members: usize) -> f64 {
        let work_us = self.cpu.member_us * members as f64;
        let queue_us = self.use_cores(work_us) - self.now;
        HANDOFF_US + (queue_us * SHARE_OF_THE_QUEUE).min(TIME_SLICE_US) + work_us
    }

    pub fn is_syncing(&self, log: usize) -> bool {
        self.logs[log].since.is_some()
    }

    pub fn syncs_started(&self, log: usize) -> u64 {
        self.logs[log].started
    }

    /// `size` is that of its data, against the usual.
    pub fn sync(&mut self, log: usize, size: f64, after_us: f64) {
        let Disk { sync_us, spread, shared_flush_us: flush_us, blocked, .. } = self.disk;
        let usual_flushes = match flush_us {
            0.0 => 0.0,
            _ => (sync_us[log] / flush_us - WRITES_A_FLUSH).clamp(1.0, 2.0),
        };
        let own_us = (sync_us[log] - usual_flushes * flush_us).max(0.0)
            * (1.0 + spread * (self.exponential() - 1.0));
        let for_the_journal = ((usual_flushes - 1.0).max(0.0) * size).min(1.0);
        let flushes_left = (usual_flushes.min(1.0) + for_the_journal + self.random.f64()) as u32;
        let writing_us = own_us / f64::from(flushes_left.max(1));

        let blocked_us = if self.is_syncing(1 - log) { blocked * sync_us[log] } else { 0.0 };
        let since = self.now + after_us + blocked_us + self.lead(0);
        let started = self.logs[log].started + 1;
        self.logs[log] =
            Log { started, since: Some(since), flushes_left, writing_us, needed_flush: None };
        self.use_cores(self.cpu.sync_us);
        self.ends[log] = since + writing_us;
    }

    /// If it is not, it asks for its next flush.
    fn is_sync_done(&mut self, index: usize) -> bool {
        let log = &mut self.logs[index];
        if log.flushes_left > 0 {
            log.flushes_left -= 1;
            log.needed_flush = Some(self.flushes + 1);
            return false;
        }
        if let Some(since) = log.since.take() {
            self.used.syncs[index] += 1.0;
            self.used.syncs_us[index] += self.now - since;
        }
        true
    }

    /// A device flushes once at a time, for all who have asked by then.
    fn start_flush(&mut self) {
        let is_wanted = self.logs.iter().any(|log| log.needed_flush.is_some());
        if is_wanted && !self.is_on(Step::DeviceFlush) {
            self.flushes += 1;
            let scatter = 1.0 + FLUSH_SCATTER * (self.random.f64() - 0.5);
            self.start(Step::DeviceFlush, self.disk.shared_flush_us * scatter);
        }
    }

    fn end_flush(&mut self) {
        for index in [REDO, BINLOG] {
            let Log { needed_flush, flushes_left, writing_us, .. } = &mut self.logs[index];
            if needed_flush.take_if(|needed| *needed == self.flushes).is_some() {
                self.ends[index] = self.now + if *flushes_left > 0 { *writing_us } else { 0.0 };
            }
        }
    }
}
