//! Where in the kernel a syncing thread sleeps. Reading /proc needs no hook, so nobody else pays.
//!
//! `stack` takes CAP_SYS_ADMIN. `wchan` takes CAP_SYS_PTRACE and gives the innermost frame alone,
//! which on ext4 and XFS is enough.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{clock, process::read_text};
use crate::model::{Sleep, StoragePart};

/// How the functions' names begin. The first row that matches any frame counts, so a journal's own
/// writes and flushes stay the journal's.
const FRAMES: &[(Sleep, &[&str])] = &[
    (
        Sleep::In(StoragePart::Journal),
        &[
            // ext4, with a journal and without.
            "jbd2_",
            "wait_transaction_",
            "start_this_handle",
            "ext4_fc_",
            "ext4_force_commit",
            "sync_inode_metadata",
            "sync_mapping_buffers",
            "ext4_sync_parent",
            "ext4_write_inode",
            "__sync_dirty_buffer",
            // XFS.
            "xfs_log_",
            "xlog_",
            // btrfs.
            "btrfs_sync_log",
            "btrfs_log_",
            "btrfs_commit_transaction",
            "btrfs_btree_wait_writeback",
            "wait_current_trans",
            "wait_for_commit",
            "wait_log_commit",
            "wait_for_writer",
            "write_all_supers",
            // ZFS.
            "zil_commit",
            "txg_wait_synced",
        ],
    ),
    (
        Sleep::In(StoragePart::Flush),
        // Where there is no device, the request that makes the other side sync.
        &["blkdev_issue_flush", "fuse_fsync_common", "nfs_commit_inode", "__nfs_commit_inode"],
    ),
    (
        Sleep::In(StoragePart::Data),
        &[
            "file_write_and_wait_range",
            "filemap_write_and_wait_range",
            "__iomap_dio_rw",
            "iomap_dio_rw",
            "start_ordered_ops",
            "btrfs_wait_ordered_",
            "btrfs_start_ordered_extent",
            "fuse_sync_writes",
        ],
    ),
];

/// These say something only as the innermost frame of a thread that is known to be in a sync.
const LONE_FRAMES: &[(Sleep, &[&str])] = &[
    (Sleep::In(StoragePart::Flush), &["submit_bio_wait", "bio_await"]),
    (Sleep::OnAPage, &["folio_wait_bit", "folio_wait_writeback", "wait_on_page_"]),
    (Sleep::OnAWorker, &["__flush_work", "flush_work"]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stacks {
    Whole,
    InnermostFrame,
}

impl Stacks {
    /// The best that this kernel gives us, tried on a thread of our own.
    pub fn available() -> Option<Self> {
        const TRIES: usize = 200;

        let (sender, inbox) = std::sync::mpsc::sync_channel(0);
        std::thread::scope(|scope| {
            scope.spawn(move || while sender.send(own_thread()).is_ok() {});
            // It sleeps in its next `send`, until this end is dropped.
            let inbox = inbox;
            let thread = inbox.recv().ok()?;
            let shows_it = |stacks: &Self| {
                let mut tries = (0..TRIES).map_while(|_| {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                    stacks.sleep_of(&thread).ok()
                });
                tries.any(|sleep| sleep.is_some())
            };
            [Self::Whole, Self::InnermostFrame].into_iter().find(shows_it)
        })
    }

    /// `thread` is its directory in /proc. `None` unless it is asleep.
    pub fn sleep_of(self, thread: &Path) -> io::Result<Option<Sleep>> {
        if self == Self::InnermostFrame {
            let frame = read_text(thread.join("wchan"))?;
            let known = find(FRAMES, &[&frame]).or(find(LONE_FRAMES, &[&frame]));
            return Ok((frame != "0").then(|| known.unwrap_or(Sleep::In(StoragePart::Other))));
        }
        let stack = read_text(thread.join("stack"))?;
        // One that has been woken keeps its stack while it waits for a core.
        let is_asleep = !stack.is_empty() && !read_text(thread.join("stat"))?.contains(") R ");
        Ok(is_asleep.then(|| sleep_in(&stack)))
    }
}

/// The calling thread's directory, as other threads can name it.
pub fn own_thread() -> PathBuf {
    std::fs::canonicalize("/proc/thread-self").unwrap_or_default()
}

/// Of the calling thread: on a core, or waiting for one.
pub fn time_awake() -> Option<Duration> {
    let queued = read_text("/proc/thread-self/schedstat").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(clock::thread_cpu_time() + Duration::from_nanos(queued))
}

fn sleep_in(stack: &str) -> Sleep {
    let frames = Vec::from_iter(stack.lines().filter_map(|line| line.split(' ').nth(1)));
    find(FRAMES, &frames).unwrap_or(Sleep::In(StoragePart::Other))
}

fn find(table: &[(Sleep, &[&str])], frames: &[&str]) -> Option<Sleep> {
    let has = |start: &&str| frames.iter().any(|frame| frame.starts_with(start));
    table.iter().find(|(_, starts)| starts.iter().any(has)).map(|&(sleep, _)| sleep)
}

#[cfg(test)]
mod tests {
    use super::{StoragePart::*, *};

    #[test]
    fn the_frames_tell_the_part_and_an_unknown_one_is_other() {
        for (frames, part) in [
            ("folio_wait_bit_common file_write_and_wait_range ext4_sync_file", Data),
            ("wait_transaction_locked ext4_writepages file_write_and_wait_range", Journal),
            ("submit_bio_wait blkdev_issue_flush ext4_sync_file iomap_dio_rw", Flush),
            ("folio_wait_bit_common write_all_supers btrfs_sync_log", Journal),
            ("cv_wait_common zil_commit_waiter zil_commit_impl.part.0 zfs_fsync", Journal),
            ("submit_bio_wait f2fs_issue_flush f2fs_do_sync_file", Other),
        ] {
            let lines =
                frames.split(' ').map(|frame| format!("[<0>] {frame}+0x1c/0x90 [module]\n"));
            assert_eq!(sleep_in(&lines.collect::<String>()), Sleep::In(part), "{frames}");
        }
    }
}
