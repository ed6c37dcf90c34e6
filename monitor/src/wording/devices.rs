//! A device, its users and its limits.

use strum::VariantArray;

use super::{
    Words,
    units::{bytes, micros, percent, rate},
};
use crate::{
    analysis,
    analysis::{User, Users},
    model::{Device, Interval, IoLimit, Load, Measure, Role, Signal, foreign::printable, ratio},
};

/// Such as "nvme1n1 (xfs)".
pub fn name(device: &Device) -> String {
    let name = match &device.name {
        Some(name) => format!("{name} ({})", device.file_system),
        None => device.file_system.clone(),
    };
    printable(&name).into()
}

/// What it holds, does and is limited to.
pub fn figures(device: &Device) -> String {
    let held = Vec::from_iter(device.holds.iter().map(Role::name_on_a_device)).join(", ");
    let mut parts = Vec::new();
    if let Some(load) = Load::of(device) {
        let each = device.latency().map(|latency| format!(" at {}", micros(latency.0)));
        let (operations, each) = (rate(load.operations), each.unwrap_or_default());
        parts.push(format!("{operations} IOPS{each}, {}/s", bytes(load.bytes)));
    }
    if let Some((flushes, each)) =
        device.signals.rate(Signal::DeviceFlushes).zip(device.flush_latency())
    {
        parts.push(format!("{} flushes/s at {}", rate(flushes), micros(each.0)));
    }
    for limit in &device.limits {
        let used = limit.used_share().map(|share| format!(", {} used", percent(share)));
        parts.push(format!("a cgroup allows {}{}", limit.words(), used.unwrap_or_default()));
    }
    parts.extend(analysis::ceiling(device).map(|limit| format!("flat at ≈{}", limit.words())));
    let figures = if parts.is_empty() { "no counters".into() } else { parts.join("; ") };
    format!("{} under {held}: {figures}", name(device))
}

/// Each one that has a notable share, with its name, the busiest first.
pub fn users(device: &Device, interval: &Interval) -> Vec<(String, Load)> {
    const NOTABLE: f64 = 0.02;

    let Some((users, all)) = Users::of(device, interval).zip(Load::of(device)) else {
        return Vec::new();
    };
    let named = |&user: &User| match analysis::busiest_program(&users, interval) {
        Some(hog) if user == User::OtherPrograms => {
            (format!("others, led by {}", printable(&hog.name)), users.load(user))
        }
        _ => (user.words(), users.load(user)),
    };
    let share = |load: &Load| {
        let shares = [ratio(load.operations, all.operations), ratio(load.bytes, all.bytes)];
        shares.into_iter().flatten().fold(0.0, f64::max)
    };
    let mut loads = Vec::from_iter(User::VARIANTS.iter().map(named));
    loads.extend(Load::of_discards(device).map(|load| ("discards".into(), load)));
    loads.retain(|(_, load)| share(load) >= NOTABLE);
    loads.sort_by(|left, right| share(&right.1).total_cmp(&share(&left.1)));
    loads
}

/// `None` where they are unknown.
pub fn use_of(device: &Device, interval: &Interval) -> Option<String> {
    let each = |(name, load): (String, Load)| format!("{name} ≈{}", load.words());
    let users = Vec::from_iter(users(device, interval).into_iter().map(each));
    (!users.is_empty()).then(|| users.join("; "))
}

impl Words for User {
    fn words(&self) -> String {
        String::from(match self {
            Self::Logs => "logs",
            Self::PageFlushing => "page flushing",
            Self::PageReads => "page reads",
            Self::OtherFiles => "the server's other files",
            Self::OtherPrograms => "other programs",
        })
    }
}

impl Words for Load {
    fn words(&self) -> String {
        // An estimate can leave a user with only one of the two.
        match (bytes(self.bytes), rate(self.operations)) {
            (bytes, _) if self.operations == 0.0 => format!("{bytes}/s"),
            (_, operations) if self.bytes == 0.0 => format!("{operations} IOPS"),
            (bytes, operations) => format!("{bytes}/s in {operations} IOPS"),
        }
    }
}

impl Words for IoLimit {
    fn words(&self) -> String {
        let (size, count) = (bytes(self.per_second), super::units::count(self.per_second as u64));
        match self.measure {
            Measure::ReadOperations => format!("{count} read IOPS"),
            Measure::WriteOperations => format!("{count} write IOPS"),
            Measure::Operations => format!("{count} IOPS"),
            Measure::ReadBytes => format!("{size}/s of reads"),
            Measure::WriteBytes => format!("{size}/s of writes"),
            Measure::Bytes => format!("{size}/s"),
        }
    }
}
