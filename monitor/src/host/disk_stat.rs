//! A block device's counters, and how steady its rates are from one moment to the next.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use super::process::read_text;
use crate::model::{Device, Levels, Signal, Signals};

/// The unit of `stat`, whatever the device's own sectors.
const SECTOR_BYTES: f64 = 512.0;
/// Each with its place in that file, counting from zero, and its unit.
const FIELDS: [(Signal, usize, f64); 11] = [
    (Signal::DeviceReads, 0, 1.0),
    (Signal::DeviceBytesRead, 2, SECTOR_BYTES),
    (Signal::DeviceReadMillis, 3, 1.0),
    (Signal::DeviceWrites, 4, 1.0),
    (Signal::DeviceBytesWritten, 6, SECTOR_BYTES),
    (Signal::DeviceWriteMillis, 7, 1.0),
    (Signal::DeviceDiscards, 11, 1.0),
    (Signal::DeviceBytesDiscarded, 13, SECTOR_BYTES),
    (Signal::DeviceDiscardMillis, 14, 1.0),
    (Signal::DeviceFlushes, 15, 1.0),
    (Signal::DeviceFlushMillis, 16, 1.0),
];
const IN_FLIGHT_FIELD: usize = 8;

/// A cgroup lets its operations through in bursts that are this far apart.
const SLICE: Duration = Duration::from_millis(100);
/// A request counts only when it ends, so where one outlasts a look, short slices would never be flat.
const LONG_SLICE: Duration = Duration::from_millis(400);
const LONG_SLICES_FOR: Duration = Duration::from_secs(1);
/// A slice is one sample, however long it is.
const MOST_WEIGHT_SECONDS: f64 = 0.25;
/// A device shows its limit only once it has had a queue for a while, and has spent what it saved up.
const SETTLING_SECONDS: f64 = 0.3;
/// Looks that are further apart belong to different troubles.
const LONGEST_GAP: Duration = Duration::from_millis(400);

/// Gives the line that a device's `stat` file would hold.
pub type StatSource = Arc<dyn Fn() -> Option<String> + Send + Sync>;

pub struct DiskStat {
    pub name: String,
    source: StatSource,
    /// Only a device with a request queue counts flushes.
    counts_flushes: bool,
    last_look: Option<Look>,
    slice_start: Option<Look>,
    stuck_at: Option<Instant>,
    /// In a row.
    queued_seconds: f64,
    /// Since they were last taken.
    slices: Signals,
}

#[derive(Clone)]
struct Look {
    at: Instant,
    levels: Levels,
    is_busy: bool,
}

impl DiskStat {
    pub fn new(name: String, source: StatSource, counts_flushes: bool) -> Self {
        let (last_look, slice_start, stuck_at, queued_seconds, slices) = Default::default();
        Self {
            name,
            source,
            counts_flushes,
            last_look,
            slice_start,
            stuck_at,
            queued_seconds,
            slices,
        }
    }

    pub fn in_sys(directory: PathBuf) -> Self {
        let name = directory.file_name().unwrap_or_default().to_string_lossy().into();
        let (file, counts_flushes) = (directory.join("stat"), directory.join("mq").exists());
        Self::new(name, Arc::new(move || read_text(&file).ok()), counts_flushes)
    }

    pub fn levels(&self) -> Levels {
        self.read().map(|look| look.levels).unwrap_or_default()
    }

    pub fn take_slices(&mut self) -> Signals {
        std::mem::take(&mut self.slices)
    }

    /// Call it often while commits are slow.
    pub fn look(&mut self) {
        if let Some(now) = self.read() {
            self.see(now);
        }
    }

    fn see(&mut self, now: Look) {
        let before = self.last_look.replace(now.clone());
        let Some(before) = before.filter(|before| now.at - before.at < LONGEST_GAP) else {
            (self.slice_start, self.queued_seconds) = (Some(now), 0.0);
            return;
        };
        let seconds = (now.at - before.at).as_secs_f64();
        let is_stuck = before.is_busy && now.levels == before.levels;
        self.slices.add(Signal::DeviceStuckSeconds, if is_stuck { seconds } else { 0.0 }, seconds);
        if is_stuck {
            self.stuck_at = Some(now.at);
            return;
        }
        let has_long_requests = self.stuck_at.is_some_and(|at| now.at - at < LONG_SLICES_FOR);
        let length = if has_long_requests { LONG_SLICE } else { SLICE };
        if let Some(start) = self.slice_start.take_if(|start| now.at - start.at >= length) {
            self.add_slice(&start, &now);
            self.slice_start = Some(now);
        }
    }

    fn add_slice(&mut self, start: &Look, end: &Look) {
        use Signal::*;
        let seconds = (end.at - start.at).as_secs_f64();
        let growth = Signals::between(&start.levels, &end.levels, seconds);
        let device = Device { signals: growth, ..Device::default() };
        let had_settled = self.queued_seconds >= SETTLING_SECONDS;
        let is_queued = device.queue() >= Some(1.0);
        self.queued_seconds = if is_queued { self.queued_seconds + seconds } else { 0.0 };
        if !(had_settled && is_queued) {
            return;
        }
        let weight = seconds.min(MOST_WEIGHT_SECONDS);
        for (read, written, mean, square) in [
            (DeviceReads, DeviceWrites, SliceOperations, SliceOperationsSquared),
            (DeviceBytesRead, DeviceBytesWritten, SliceBytes, SliceBytesSquared),
            (DeviceReadMillis, DeviceWriteMillis, SliceMillis, SliceMillisSquared),
        ] {
            if let Some((read, written)) =
                device.signals.rate(read).zip(device.signals.rate(written))
            {
                self.slices.add(mean, (read + written) * weight, weight);
                self.slices.add(square, (read + written).powi(2) * weight, weight);
            }
        }
    }

    fn read(&self) -> Option<Look> {
        let text = (self.source)()?;
        let numbers: Vec<f64> = text.split_whitespace().map_while(|it| it.parse().ok()).collect();
        let is_counted = |signal: &Signal| {
            self.counts_flushes
                || !matches!(signal, Signal::DeviceFlushes | Signal::DeviceFlushMillis)
        };
        let level = |(signal, place, unit): (Signal, usize, f64)| {
            Some((Some(signal).filter(is_counted)?, numbers.get(place)? * unit))
        };
        let is_busy = numbers.get(IN_FLIGHT_FIELD) > Some(&0.0);
        Some(Look {
            at: Instant::now(),
            levels: FIELDS.into_iter().filter_map(level).collect(),
            is_busy,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a busy device that has written so many bytes by each millisecond, with a queue of two.
    fn slices_of(written: impl Fn(u64) -> u64) -> Signals {
        use Signal::*;
        let (mut stat, start) = (DiskStat::in_sys("none".into()), Instant::now());
        let (mut levels, mut random) = (Levels::new(), fastrand::Rng::with_seed(1));
        let mut ms = 0;
        while ms < 4_000 {
            let bytes = written(ms) as f64;
            if levels.insert(DeviceBytesWritten, bytes) != Some(bytes) {
                levels.insert(DeviceWriteMillis, 2.0 * ms as f64);
            }
            levels.extend([(DeviceBytesRead, 0.0), (DeviceReadMillis, 0.0)]);
            let at = start + Duration::from_millis(ms);
            stat.see(Look { at, levels: levels.clone(), is_busy: true });
            ms += random.u64(25..75);
        }
        stat.take_slices()
    }

    #[test]
    fn a_steady_rate_is_flat_even_in_requests_that_outlast_a_slice() {
        let slices = slices_of(|ms| ms / 250 * 500_000);
        let [mean, square] =
            [Signal::SliceBytes, Signal::SliceBytesSquared].map(|it| slices.rate(it).unwrap());
        assert!((mean / 2e6 - 1.0).abs() < 0.05, "{mean}");
        assert!((square - mean * mean).sqrt() < 0.1 * mean, "{slices:?}");
    }

    #[test]
    fn a_long_hang_is_one_sample() {
        let slices = slices_of(|ms| ms.min(520) + u64::from(ms > 3_800));
        assert!(slices.get(Signal::SliceBytes).unwrap().seconds < 0.5, "{slices:?}");
    }
}
