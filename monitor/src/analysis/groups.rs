//! The size of commit groups, which is not quite transactions per sync.
//!
//! Each group syncs its log once, but a log is also synced with no group waiting: as the binlog
//! rotates, and by InnoDB's flusher.

use crate::model::{Commits, Context, Interval, Precision, Role, Signal, ratio};

/// A correction smaller than this share is lost in the figure's one decimal.
const NEGLIGIBLE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupSize {
    /// Never under 1.
    pub mean: f64,
    pub precision: Precision,
}

pub fn group_size(interval: &Interval, context: &Context) -> Option<GroupSize> {
    let role = context.group_role();
    if let Some(mean) = super::trusted_commits(interval).and_then(Commits::mean_group_size)
        && role == Role::Binlog
    {
        return Some(GroupSize { mean, precision: Precision::Exact });
    }
    let per_sync = interval.transactions_per(role).filter(|&per_sync| per_sync > 0.0)?;
    let mut mean = per_sync;
    if role == Role::Binlog
        && let Some(syncs) = &interval.syncs
        && let Some(groups_a_second) = binlog_groups_a_second(interval)
    {
        let syncs_a_second = ratio(syncs.of_roles(&[role]).count as f64, syncs.seconds)?;
        mean *= ratio(syncs_a_second, groups_a_second)?.max(1.0);
    }
    let mean = mean.max(1.0);
    let is_corrected = mean / per_sync > 1.0 + NEGLIGIBLE;
    let precision = if is_corrected { Precision::Approximate } else { interval.ratio_precision() };
    Some(GroupSize { mean, precision })
}

pub fn bytes_per_binlog_sync(interval: &Interval) -> Option<f64> {
    let syncs = interval.syncs.as_ref()?;
    let per_second = ratio(syncs.binlog_groups() as f64, syncs.seconds)?;
    ratio(interval.signals.rate(Signal::BinlogBytes)?, per_second)
}

fn binlog_groups_a_second(interval: &Interval) -> Option<f64> {
    if let Some(counted) = interval.signals.rate(Signal::CommitGroups) {
        return Some(counted);
    }
    let syncs = interval.syncs.as_ref()?;
    ratio(syncs.binlog_groups() as f64, syncs.seconds)
}
