//! The limits that cgroups set on a process's use of each device, and how much of them it uses.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use super::process::read_text;
use crate::model::{IoLimit, Measure, Total};

/// How the two versions of cgroups spell one measure.
struct Spelling {
    measure: Measure,
    /// In `io.max` and `io.stat`.
    limit_key: &'static str,
    use_key: &'static str,
    /// After `blkio.throttle.`.
    limit_file: &'static str,
    use_file: &'static str,
    direction: &'static str,
}

// Laid out by hand, so that it reads as a table.
#[rustfmt::skip]
const SPELLINGS: [Spelling; 4] = [
    Spelling { measure: Measure::ReadOperations, limit_key: "riops=", use_key: "rios=", limit_file: "read_iops_device", use_file: "io_serviced", direction: "Read " },
    Spelling { measure: Measure::WriteOperations, limit_key: "wiops=", use_key: "wios=", limit_file: "write_iops_device", use_file: "io_serviced", direction: "Write " },
    Spelling { measure: Measure::ReadBytes, limit_key: "rbps=", use_key: "rbytes=", limit_file: "read_bps_device", use_file: "io_service_bytes", direction: "Read " },
    Spelling { measure: Measure::WriteBytes, limit_key: "wbps=", use_key: "wbytes=", limit_file: "write_bps_device", use_file: "io_service_bytes", direction: "Write " },
];

/// A limit, with the numbers of its device as in `8:0`.
pub type DeviceLimit = (String, IoLimit);

#[derive(Default)]
pub struct IoLimits(Vec<Watched>);

struct Watched {
    device: String,
    measure: Measure,
    per_second: u64,
    /// The file that counts its use, and what stands before the count.
    counter: (PathBuf, &'static str),
    last: Option<(Instant, u64)>,
}

impl IoLimits {
    /// `groups` are the process's own and those above it.
    pub fn refresh(&mut self, groups: &[PathBuf]) {
        let mut found = Vec::new();
        for (depth, group) in groups.iter().enumerate() {
            match read_text(group.join("io.max")) {
                Ok(text) => found.extend(of_version_2(group, &text)),
                // In version 1, a limit does not bind the cgroups below its own.
                Err(_) if depth == 0 => found.extend(of_version_1(group)),
                Err(_) => {}
            }
        }
        for limit in &mut found {
            let key = |it: &Watched| (it.device.clone(), it.counter.clone(), it.per_second);
            limit.last = self.0.iter().find(|old| key(old) == key(limit)).and_then(|old| old.last);
        }
        self.0 = found;
    }

    /// With their use since the last call.
    pub fn read(&mut self) -> Vec<DeviceLimit> {
        let read = |limit: &mut Watched| {
            let now = limit.count().map(|count| (Instant::now(), count));
            let before = std::mem::replace(&mut limit.last, now);
            let used = before.zip(now).and_then(|((then, before), (now, count))| {
                let seconds = (now - then).as_secs_f64();
                Some(Total { amount: count.checked_sub(before)? as f64, seconds })
            });
            let (measure, per_second) = (limit.measure, limit.per_second as f64);
            (limit.device.clone(), IoLimit { measure, per_second, used: used.unwrap_or_default() })
        };
        self.0.iter_mut().map(read).collect()
    }
}

impl Watched {
    fn count(&self) -> Option<u64> {
        let (file, key) = &self.counter;
        let text = read_text(file).ok()?;
        let mut lines = by_device(&text).filter(|(device, _)| *device == self.device);
        // A device that the cgroup has not used yet may have no line.
        Some(lines.find_map(|(_, rest)| number_after(rest, key)).unwrap_or(0))
    }
}

fn of_version_2(group: &Path, text: &str) -> Vec<Watched> {
    let mut limits = Vec::new();
    for (device, rest) in by_device(text) {
        for &Spelling { measure, limit_key, use_key, .. } in &SPELLINGS {
            let Some(per_second) = number_after(rest, limit_key) else { continue };
            let (device, counter) = (device.into(), (group.join("io.stat"), use_key));
            limits.push(Watched { device, measure, per_second, counter, last: None });
        }
    }
    limits
}

fn of_version_1(group: &Path) -> Vec<Watched> {
    let file = |name| group.join(format!("blkio.throttle.{name}"));
    let mut limits = Vec::new();
    for &Spelling { measure, limit_file, use_file, direction, .. } in &SPELLINGS {
        for (device, rest) in by_device(&read_text(file(limit_file)).unwrap_or_default()) {
            let Ok(per_second) = rest.parse() else { continue };
            let (device, counter) = (device.into(), (file(use_file), direction));
            limits.push(Watched { device, measure, per_second, counter, last: None });
        }
    }
    limits
}

fn by_device(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once(' '))
}

fn number_after(text: &str, key: &str) -> Option<u64> {
    text.split_once(key)?.1.split(' ').next()?.parse().ok()
}
