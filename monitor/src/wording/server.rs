//! A server and its settings, the load on it, and changes to either.

use std::time::Duration;

use super::{Words, each, files::log_name, units};
use crate::model::{
    Assignment, Context, Flavor, GroupCommit, Interval, Mark, Risk, Role, RunningLoad, ServerInfo,
    Shape,
};

/// Such as `MariaDB 10.11.19`.
pub fn product(server: &ServerInfo) -> String {
    format!("{:?} {}", server.flavor, server.version.split('-').next().unwrap_or_default())
}

/// The disk adds its latency to that of FUSE, so a sync takes longer than was asked for.
pub fn simulated_disk(context: &Context, measured: Option<&Interval>) -> Option<String> {
    let added = Duration::from_micros(context.simulated_disk_us?);
    let latency = match measured.and_then(|interval| interval.sync_latency_of(&Role::LOGS)) {
        Some(latency) if latency.p50 >= 1e3 => format!("{:.1}ms", latency.p50 / 1e3),
        Some(latency) => units::micros(latency.p50),
        None => format!("≥{added:?}"),
    };
    Some(format!("simulated {latency} disk"))
}

pub fn group_commit(setting: GroupCommit, flavor: Flavor) -> String {
    match setting.effective_delay_us(flavor) {
        0 if setting.count == 0 => "no delay".into(),
        delay_us => format!("delay {}µs, count {}", units::count(delay_us), setting.count),
    }
}

pub fn assignments(list: &[Assignment]) -> String {
    each(list).join(", ")
}

pub fn risks(risks: &[Risk]) -> String {
    each(risks).join(", ")
}

pub fn not_durable(all: &[Risk]) -> String {
    format!("not durable: a crash can lose commits ({})", risks(all))
}

impl Words for Risk {
    fn words(&self) -> String {
        match self {
            Self::Setting(assignment) => assignment.words(),
            Self::RedoLogDisabled => "the redo log is disabled".into(),
            Self::Unsynced(log) => format!("the {} is never synced", log_name(*log)),
        }
    }
}

pub fn load_is_off(shape: Shape) -> String {
    format!("The load is off. With l it starts as {}.", shape.words())
}

impl Words for Assignment {
    fn words(&self) -> String {
        format!("{}={}", self.name, self.value)
    }
}

impl Words for Shape {
    fn words(&self) -> String {
        let clients = units::counted(self.clients.into(), "client");
        let rows = units::counted(self.commit_size.into(), "row");
        match self.rate {
            Some(rate) => format!("{clients} × {rows} at {} txn/s", units::rate(rate)),
            None => format!("{clients} × {rows}"),
        }
    }
}

impl Words for RunningLoad {
    fn words(&self) -> String {
        match self {
            Self::Live(shape) => shape.words(),
            Self::Recorded(words) => words.clone(),
        }
    }
}

impl Words for Mark {
    fn words(&self) -> String {
        match self {
            Self::Restart { pid } => format!("restart, pid {pid}"),
            Self::Load(shape) => shape.words(),
            Self::LoadOff => "load off".into(),
            Self::GroupCommit(setting, flavor) => group_commit(*setting, *flavor),
            Self::Variable(assignment) => assignment.words(),
            Self::Resumed { seconds } => format!("resumed after {}", units::length(*seconds)),
            Self::Tour(chapter) => super::tour::title(*chapter).into(),
            Self::Recorded(words) => words.clone(),
        }
    }
}
