//! The binlog's rotations, which show in its syncs.
//!
//! A rotation syncs the index's files, among them the purge list once, and also the end of the old
//! log and the start of the new. It holds the log throughout, also while it creates and renames files.

use crate::model::{FileKey, Interval, Role, Signal, SyncEvent, SyncStats, Syncs};

const LOG_SYNCS_A_ROTATION: u64 = 2;

/// Times what a rotation does between its syncs. The first and the last of them are of the index.
#[derive(Default)]
pub struct RotationTimer {
    latest: Option<Step>,
    between_ns: u64,
}

/// A sync by the thread that rotates, or may be about to.
#[derive(Clone, Copy)]
struct Step {
    thread: u32,
    end_ns: u64,
    has_synced_the_purge_list: bool,
}

impl RotationTimer {
    pub fn see_sync(&mut self, event: &SyncEvent, role: Role) {
        let is_of = |extension| {
            role == Role::Binlog
                && event.file.as_ref().is_some_and(|file| file.path.ends_with(extension))
        };
        let step = |has_synced_the_purge_list| {
            Some(Step { thread: event.thread_id, end_ns: event.end_ns, has_synced_the_purge_list })
        };
        match self.latest.filter(|latest| latest.thread == event.thread_id) {
            Some(latest) if latest.has_synced_the_purge_list || is_of(".~rec~") => {
                self.between_ns += event.start_ns.saturating_sub(latest.end_ns);
                self.latest = step(true).filter(|_| !is_of(".index"));
            }
            _ if is_of(".index") => self.latest = step(false),
            Some(_) => self.latest = None,
            None => {}
        }
    }

    pub fn annotate(&mut self, interval: &mut Interval) {
        let micros = std::mem::take(&mut self.between_ns) as f64 / 1e3;
        // One that has lost its last sync must not go on for ever. A whole one loses little by this.
        self.latest = None;
        if interval.traced().is_some() {
            interval.signals.add(Signal::RotationWorkMicros, micros, interval.seconds);
        }
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FileName;

    /// Of one thread's syncs that take no time and come a nanosecond apart.
    fn between_ns(extensions: &str) -> u64 {
        let mut timer = RotationTimer::default();
        for (at_ns, extension) in (0..).zip(extensions.split(' ')) {
            let file =
                FileName { path: format!("/data/binlog.{extension}").into(), is_directory: false };
            let event = SyncEvent {
                file: Some(file),
                start_ns: at_ns,
                end_ns: at_ns,
                errno: 0,
                waits: None,
                thread_id: 1,
                thread_name: [0; 16],
            };
            timer.see_sync(&event, Role::Binlog);
        }
        timer.between_ns
    }

    /// The orders are from strace, on MySQL 8.4 and MariaDB 10.11.
    #[test]
    fn a_rotation_lasts_from_one_sync_of_the_index_to_the_next() {
        assert_eq!(between_ns("000001 index ~rec~ 000002 index_crash_safe index 000002 000002"), 4);
        assert_eq!(between_ns("000001 index ~rec~ 000002 index 000002 000002"), 3);
        assert_eq!(between_ns("index 000001 000001 index"), 0);
    }
}
