//! How long the demo's disk takes for a sync. Like a cloud volume, it can have limits, and it counts
//! its operations as the kernel counts a device's.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// The most that one operation carries.
const OPERATION_BYTES: u64 = 64 << 10;
const BLOCK_BYTES: u64 = 4_096;
const SECTOR_BYTES: u64 = 512;
/// A limit lets the operations of this much idle time through at once.
const BURST: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug)]
pub struct Speed {
    pub latency: Duration,
    pub iops: f64,
    pub bytes_per_second: f64,
}

#[derive(Clone)]
pub struct Volume(Arc<Mutex<State>>);

struct State {
    speed: Speed,
    /// When the operations so far will have been let through.
    free_at: Instant,
    in_flight: usize,
    /// These three are of the operations that have ended.
    operations: u64,
    bytes: u64,
    time: Duration,
}

impl Speed {
    pub const fn without_limits(latency: Duration) -> Self {
        Self { latency, iops: f64::INFINITY, bytes_per_second: f64::INFINITY }
    }
}

impl Volume {
    pub fn new(speed: Speed) -> Self {
        let (in_flight, operations, bytes, time) = Default::default();
        let state = State { speed, free_at: Instant::now(), in_flight, operations, bytes, time };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn speed(&self) -> Speed {
        self.state().speed
    }

    pub fn set(&self, speed: Speed) {
        self.state().speed = speed;
    }

    /// Sleeps for as long as it takes to write these bytes and the file system's own block.
    pub fn sync(&self, bytes: u64) {
        let start = Instant::now();
        let operations = self.state().admit(bytes, start);
        for (due, bytes) in operations {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let mut state = self.state();
            state.in_flight -= 1;
            state.operations += 1;
            state.bytes += bytes;
            state.time += start.elapsed();
        }
    }

    /// As in `/sys/block/*/stat`. It has no word of the limits, which the verdict has to find.
    pub fn stat(&self) -> String {
        let State { in_flight, operations, bytes, time, .. } = *self.state();
        let (sectors, millis) = (bytes / SECTOR_BYTES, time.as_millis());
        format!("0 0 0 0 {operations} 0 {sectors} {millis} {in_flight}")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// When each of a sync's operations will end, and its size.
    fn admit(&mut self, bytes: u64, now: Instant) -> Vec<(Instant, u64)> {
        let Speed { latency, iops, bytes_per_second } = self.speed;
        let bytes = bytes.next_multiple_of(BLOCK_BYTES);
        let starts = (0..bytes).step_by(OPERATION_BYTES as usize);
        let sizes = starts.map(|start| (bytes - start).min(OPERATION_BYTES)).chain([BLOCK_BYTES]);
        let admit = |size: u64| {
            let occupied = iops.recip().max(size as f64 / bytes_per_second);
            self.free_at = self.free_at.max(now - BURST) + Duration::from_secs_f64(occupied);
            self.in_flight += 1;
            (self.free_at.max(now) + latency, size)
        };
        sizes.map(admit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sync_takes_the_latency_and_whatever_the_tighter_limit_adds() {
        let free = Speed::without_limits(Duration::from_millis(4));
        // These bytes are four operations, and the file system adds one.
        for (speed, expected_ms) in [
            (free, 4),
            (Speed { iops: 100.0, ..free }, 50 - 10 + 4),
            (
                Speed { iops: 1e3, bytes_per_second: 40.0 * OPERATION_BYTES as f64, ..free },
                101 - 10 + 4,
            ),
        ] {
            let later = Instant::now() + Duration::from_secs(60);
            let operations = Volume::new(speed).state().admit(4 * OPERATION_BYTES, later);
            assert_eq!((operations[4].0 - later).as_millis(), expected_ms, "{speed:?}");
        }
    }
}
