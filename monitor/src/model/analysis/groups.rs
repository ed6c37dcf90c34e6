//! The size of commit groups, which is not quite transactions per sync.
//!
//! Each group syncs its log once, but a log is also synced with no group waiting: as the binlog
//! rotates, and by InnoDB's flusher.

use crate::model::{Context, Interval, Precision, Role, Signal, Syncs, ratio};

/// A correction smaller than this share is lost in the figure's one decimal.
const NEGLIGIBLE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupSize {
    /// Never under 1.
    pub mean: f64,
    pub precision: Precision,
}

impl Interval {
    pub fn group_size(&self, context: &Context) -> Option<GroupSize> {
        let role = context.group_role();
        let per_sync = self.transactions_per(role).filter(|&per_sync| per_sync > 0.0)?;
        let mut mean = per_sync;
        if role == Role::Binlog
            && let Some(syncs) = &self.syncs
            && let Some(groups_a_second) = self.binlog_groups_a_second()
        {
            let syncs_a_second = ratio(syncs.of_roles(&[role]).count as f64, syncs.seconds)?;
            mean *= ratio(syncs_a_second, groups_a_second)?.max(1.0);
        }
        let mean = mean.max(1.0);
        let is_corrected = mean / per_sync > 1.0 + NEGLIGIBLE;
        let precision = if is_corrected { Precision::Approximate } else { self.ratio_precision() };
        Some(GroupSize { mean, precision })
    }

    fn binlog_groups_a_second(&self) -> Option<f64> {
        if let Some(counted) = self.signals.rate(Signal::CommitGroups) {
            return Some(counted);
        }
        let syncs = self.syncs.as_ref()?;
        ratio(syncs.binlog_groups() as f64, syncs.seconds)
    }
}

impl Syncs {
    /// The binlog's syncs, less those of rotating it. A rotation syncs the index's files, among
    /// them the purge list once, and also the end of the old log and the start of the new.
    pub(super) fn binlog_groups(&self) -> u64 {
        const LOG_SYNCS_A_ROTATION: u64 = 2;
        let mut rotating = 0;
        for (file, stats) in self.files.iter().filter(|(file, _)| file.role == Role::Binlog) {
            match file.path.as_deref().and_then(|path| path.rsplit_once('.')) {
                Some((_, "~rec~")) => rotating += stats.count * (1 + LOG_SYNCS_A_ROTATION),
                Some((_, "index" | "index_crash_safe")) => rotating += stats.count,
                _ => {}
            }
        }
        self.of_roles(&[Role::Binlog]).count.saturating_sub(rotating)
    }
}
