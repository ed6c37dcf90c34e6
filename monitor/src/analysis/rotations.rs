//! The binlog's rotations, which show in its syncs.
//!
//! A rotation syncs the index's files, among them the purge list once, and also the end of the old
//! log and the start of the new.

use crate::model::{FileKey, Role, SyncStats, Syncs};

const LOG_SYNCS_A_ROTATION: u64 = 2;

fn extension(file: &FileKey) -> Option<&str> {
    let path = file.path.as_deref().filter(|_| file.role == Role::Binlog)?;
    Some(path.rsplit_once('.')?.1)
}

impl Syncs {
    pub fn rotations(&self) -> u64 {
        let purge_lists = self.files.iter().filter(|(file, _)| extension(file) == Some("~rec~"));
        purge_lists.map(|(_, stats)| stats.count).sum()
    }

    /// The binlog's syncs, less those of rotating it.
    pub fn binlog_groups(&self) -> u64 {
        let rotating = self.of_binlog_index().count + self.rotations() * LOG_SYNCS_A_ROTATION;
        self.of_roles(&[Role::Binlog]).count.saturating_sub(rotating)
    }

    /// The time that rotating spent in syncs. It also syncs the redo log once.
    pub(super) fn rotating_us(&self) -> f64 {
        let mean_us = |role| self.of_roles(&[role]).histogram.latency().map_or(0.0, |all| all.mean);
        let logs_us = LOG_SYNCS_A_ROTATION as f64 * mean_us(Role::Binlog) + mean_us(Role::Redo);
        self.of_binlog_index().histogram.sum_seconds() * 1e6 + self.rotations() as f64 * logs_us
    }

    fn of_binlog_index(&self) -> SyncStats {
        let is_index =
            |file| matches!(extension(file), Some("~rec~" | "index" | "index_crash_safe"));
        SyncStats::sum(self.files.iter().filter(|(file, _)| is_index(file)).map(|(_, stats)| stats))
    }
}
