//! What a load, a sweep, a disk test or a restore has come to.

use super::{
    Words,
    storage::Split,
    units::{counted, factor, micros, percent, rate},
};
use crate::lab::{
    disk::{CommitFloor, DiskSummary, Pattern},
    settings::Restoration,
    sweep::{Axis, KNEE_SHARE},
};
use crate::model::Device;

pub fn shortfall(share: f64, target_per_second: f64) -> String {
    format!(
        "the load fell {} short of {} txn/s; its latency counts from each transaction's intended \
         start",
        percent(share),
        rate(target_per_second)
    )
}

pub fn knee(axis: Axis, knee: Option<u32>) -> String {
    match knee {
        Some(value) => format!(
            "The knee is at {}: the first step with {} of the best.",
            step(axis, value),
            percent(KNEE_SHARE)
        ),
        None => "There is no knee yet: the last step is well ahead. Try larger --values.".into(),
    }
}

pub fn first_spill(axis: Axis, value: u32) -> String {
    let step = step(axis, value);
    format!("From {step}, transactions outgrow binlog_cache_size and spill to a file.")
}

fn step(axis: Axis, value: u32) -> String {
    match axis {
        Axis::CommitSize => format!("{} a commit", counted(value.into(), "row")),
        Axis::Clients => counted(value.into(), "client"),
    }
}

impl Words for DiskSummary {
    fn words(&self) -> String {
        format!(
            "{}: 1 / {} suggests {} syncs/s; {} reached {}, {}× that.",
            self.pattern.name(),
            micros(self.alone_us),
            rate(self.napkin_per_second()),
            counted(self.best_writers.into(), "writer"),
            rate(self.best_per_second),
            factor(self.factor())
        )
    }
}

pub fn lone_sync(summary: &DiskSummary, device: Option<&Device>) -> String {
    let like = match summary.pattern {
        Pattern::Overwrite => "An overwrite, as of the redo log,",
        Pattern::Append => "An append, as to the binlog,",
    };
    let parts = match summary.parts {
        Some(parts) => format!("It sleeps for: {}", Split::on(device, parts).times()),
        None => "It was too seldom seen asleep to say what for".into(),
    };
    format!("{like} takes {}. {parts}.", micros(summary.alone_us))
}

impl Words for CommitFloor {
    fn words(&self) -> String {
        let case = |time: f64| {
            format!(
                "a commit takes about {} or more, so one client makes up to {} a second",
                micros(time),
                rate(1e6 / time)
            )
        };
        format!(
            "Without a binlog, {}.\nWith one, {}.\nSeveral clients share their syncs, and so commit more.",
            case(self.without_binlog_us),
            case(self.with_binlog_us)
        )
    }
}

impl Words for Restoration {
    fn words(&self) -> String {
        let Self { name, found, original, was_ours } = self;
        if *was_ours {
            format!("restored {name} from {found} to {original}")
        } else {
            format!("left {name} at {found}, which someone else set; it was {original}")
        }
    }
}
