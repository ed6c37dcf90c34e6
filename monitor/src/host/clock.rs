//! The clocks that samples are stamped with.

use std::{
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

use rustix::time::{ClockId, clock_gettime};

/// A time namespace shifts our monotonic clock, but not the probe's.
static NAMESPACE_OFFSET_NS: LazyLock<i64> = LazyLock::new(|| {
    let offsets = std::fs::read_to_string("/proc/self/timens_offsets").unwrap_or_default();
    let fields = offsets.lines().find_map(|line| line.strip_prefix("monotonic")).unwrap_or("");
    let mut parts = fields.split_whitespace().filter_map(|part| part.parse::<i64>().ok());
    parts.next().unwrap_or(0) * 1_000_000_000 + parts.next().unwrap_or(0)
});

fn read_ns(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// The clock of the probe's timestamps.
pub fn kernel_ns() -> u64 {
    (read_ns(ClockId::Monotonic) - *NAMESPACE_OFFSET_NS) as u64
}

/// Grows when this machine sleeps, which stops `kernel_ns` but not a remote server's counters.
pub fn seconds_asleep() -> u64 {
    let difference = read_ns(ClockId::Boottime) - read_ns(ClockId::Monotonic);
    (difference as f64 / 1e9).round() as u64
}

pub fn unix_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub fn thread_cpu_time() -> std::time::Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
