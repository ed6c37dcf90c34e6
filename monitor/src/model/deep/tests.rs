//! Staged orders of hits, for the races that a real server shows only now and then.

use super::{Group, Hit, Point, Point::*, Stage, threads::ThreadTracker};

/// Each row is a time in milliseconds, a thread and the point that it enters.
fn groups_of(script: &[(u64, u32, Point)], settles_at_each_hit: bool) -> Vec<Group> {
    let (mut tracker, mut groups) = (ThreadTracker::default(), Vec::new());
    for &(millis, thread, point) in script {
        tracker.hear(Hit { point, thread, at_ns: millis * 1_000_000 });
        if settles_at_each_hit {
            groups.extend(tracker.close_groups(millis.saturating_sub(2) * 1_000_000));
        }
    }
    // Too soon for any group to be given up as overtaken.
    groups.extend(tracker.close_groups((script[script.len() - 1].0 + 10) * 1_000_000));
    assert_eq!(tracker.pending(), 0);
    groups
}

/// Each group's size and timed threads. They must not depend on when the ring is drained.
#[track_caller]
fn assert_groups(script: &[(u64, u32, Point)], expected: &[(u32, &[u32])]) {
    for settles_at_each_hit in [false, true] {
        let groups = groups_of(script, settles_at_each_hit);
        assert_eq!(groups.len(), expected.len(), "{groups:?}");
        for (group, (size, threads)) in groups.iter().zip(expected) {
            let mut timed: Vec<_> = group.commits.iter().map(|commit| commit.thread).collect();
            timed.sort_unstable();
            assert_eq!((group.size, &timed[..]), (*size, *threads));
        }
    }
}

fn stages_of(thread: u32, script: &[(u64, u32, Point)]) -> Vec<(Stage, u64)> {
    let mut commits = groups_of(script, true).into_iter().flat_map(|group| group.commits);
    let spans = commits.find(|commit| commit.thread == thread).unwrap().spans.into_iter();
    spans.map(|span| (span.stage, (span.time.end - span.time.start) / 1_000_000)).collect()
}

#[test]
fn a_batch_that_arrives_during_the_delay_shares_the_sync() {
    #[rustfmt::skip]
    let script = [
        (1, 1, Enrol), (1, 1, RedoFlush), (2, 2, Enrol), (3, 3, Enrol),
        (5, 1, Write), (6, 1, Enrol), (6, 1, Delay),
        (6, 2, RedoFlush), (10, 2, Write), (10, 2, Write), (11, 2, Enrol),
        (16, 1, Sync), (24, 1, Enrol), (24, 1, Ack), (44, 1, Engine), (46, 1, Enrol),
        (46, 1, End), (47, 2, End), (49, 3, End),
    ];
    assert_groups(&script, &[(3, &[1, 2, 3])]);
    let expected = [
        (Stage::Queue, 3),
        (Stage::RedoSync, 4),
        (Stage::BinlogWrite, 1),
        (Stage::Delay, 5),
        (Stage::BinlogSync, 8),
        (Stage::ReplicaAck, 20),
        (Stage::Engine, 2),
        (Stage::Other, 3),
    ];
    assert_eq!(stages_of(3, &script), expected);
}

#[test]
fn a_batch_that_just_misses_the_sync_is_a_group_of_its_own() {
    #[rustfmt::skip]
    let script = [
        (1, 1, Enrol), (1, 1, RedoFlush), (2, 2, Enrol), (5, 1, Write), (6, 1, Enrol),
        (6, 2, RedoFlush), (7, 2, Write), (8, 2, Enrol),
        (9, 1, Sync), (14, 1, Enrol), (14, 1, Engine), (15, 1, End),
        (20, 2, Sync), (25, 2, Enrol), (25, 2, Engine), (26, 2, End),
    ];
    assert_groups(&script, &[(1, &[1]), (1, &[2])]);
}

#[test]
fn a_follower_that_wakes_late_stays_in_its_group() {
    #[rustfmt::skip]
    let script = [
        (1, 1, Enrol), (2, 2, Enrol), (3, 1, RedoFlush), (4, 3, Enrol), (4, 4, Enrol),
        (5, 1, Write), (5, 1, Write), (6, 1, Enrol), (6, 1, Sync),
        (7, 3, RedoFlush), (8, 3, Write), (8, 3, Write), (9, 3, Enrol),
        (10, 1, Enrol), (10, 1, Engine), (10, 3, Sync), (11, 1, End),
        (15, 3, Enrol), (15, 3, Engine), (16, 3, End), (17, 4, End), (30, 2, End),
    ];
    assert_groups(&script, &[(2, &[1, 2]), (2, &[3, 4])]);
}

#[test]
fn a_commit_from_before_the_probes_takes_nobodys_seat() {
    #[rustfmt::skip]
    let script = [
        (1, 9, Enrol), (2, 1, Enrol), (2, 2, Enrol), (3, 8, Sync), (3, 1, RedoFlush),
        (4, 1, Write), (4, 1, Write), (5, 1, Enrol), (6, 8, Engine), (6, 1, Sync),
        (7, 8, End), (7, 9, End), (12, 1, Enrol), (12, 1, Engine), (13, 1, End), (14, 2, End),
    ];
    assert_groups(&script, &[(2, &[1, 2])]);
}

#[test]
fn mariadb_times_the_wait_after_a_commit_and_counts_a_member_that_it_cannot_time() {
    #[rustfmt::skip]
    let script = [
        (1, 1, Begin), (2, 1, Begin), (3, 7, Begin), (6, 1, Join), (6, 1, Gather),
        (9, 1, Write), (9, 1, Write), (10, 1, Sync), (15, 1, Synced),
        (16, 1, End), (17, 1, Ack), (18, 7, Begin), (19, 7, Acked), (5_017, 1, Acked),
    ];
    assert_groups(&script, &[(2, &[1])]);
    let expected = [
        (Stage::RedoSync, 4),
        (Stage::Delay, 3),
        (Stage::BinlogWrite, 1),
        (Stage::BinlogSync, 5),
        (Stage::Engine, 2),
        (Stage::ReplicaAck, 5_000),
    ];
    assert_eq!(stages_of(1, &script), expected);
}

#[test]
fn a_stalled_group_keeps_its_commits_when_the_next_one_ends_first() {
    #[rustfmt::skip]
    let script = [
        (1, 1, Begin), (2, 1, Join), (3, 1, Write), (3, 1, Sync), (4, 2, Begin), (5, 2, Join),
        (3_000, 1, Synced), (3_000, 2, Write), (3_000, 2, Sync), (3_001, 1, End),
        (3_001, 2, Synced), (3_001, 2, End), (3_002, 2, Begin),
    ];
    assert_groups(&script, &[(1, &[1]), (1, &[2])]);
}

#[test]
fn a_batch_that_rode_with_an_unseen_leader_holds_up_no_later_group() {
    #[rustfmt::skip]
    let script = [
        (1, 1, RedoFlush), (2, 1, Write), (2, 1, Write), (3, 1, Enrol),
        (9, 8, Sync), (12, 8, End), (13, 1, End), (13, 2, End),
        (14, 2, Enrol), (14, 2, RedoFlush), (15, 2, Write), (16, 2, Enrol), (16, 2, Sync),
        (19, 2, Enrol), (20, 2, End),
    ];
    assert_groups(&script, &[(2, &[]), (1, &[2])]);
}
