use super::second::*;
use crate::{
    analysis::*,
    model::{Signal::*, *},
};

/// All the intervals as one, with their stalls. The first ends at one second.
fn watched(seconds: &[Second], adjust: impl Fn(usize, &mut Interval)) -> Interval {
    let (mut watch, mut all) = (StallWatch::default(), Interval::default());
    for (index, second) in seconds.iter().enumerate() {
        let mut interval =
            Interval { end_unix_ms: 1_000 * (index as u64 + 1), ..second.interval() };
        adjust(index, &mut interval);
        interval.stalls = watch.follow(&interval, &second.context(), second.levels());
        all.merge(&interval);
    }
    all
}

fn stalls(seconds: &[Second]) -> Vec<Stall> {
    watched(seconds, |_, _| {}).stalls
}

#[test]
fn held_writers_and_no_commit_make_one_stall_with_its_cause() {
    let lock = Hold::Lock(ServerLock::GlobalRead, None);
    for (signals, hold) in [
        (&[(GlobalLockWaiters, 8.0)][..], lock),
        (&[(AckWaiters, 1.0), (Committing, 7.0)], Hold::ReplicaAck),
        (&[(LockWaiters, 8.0)], Hold::RowLocks),
        (&[(LockWaiters, 7.0), (Committing, 1.0), (StuckWriters, 1.0)], Hold::Unknown),
        (&[(FlowControlMicros, 1e6)], Hold::FlowControl),
        (&[(CheckpointAge, 0.9)], Hold::Checkpoint),
    ] {
        let (begun, held) = (SLOW_DISK.with(signals), STOPPED.with(signals));
        let begun = Second { log_syncs: (1, 100), ..begun };
        let stall =
            Stall { start_unix_ms: 1_000, seconds: 3.0, is_exact: false, is_over: true, hold };
        assert_eq!(stalls(&[begun, held, held, held, FAST, FAST]), std::slice::from_ref(&stall));
        assert_eq!(stalls(&[begun, held, held, held]), [Stall { is_over: false, ..stall }]);
    }
}

#[test]
fn waiting_alone_or_silence_alone_is_no_stall() {
    let locked = STOPPED.with(&[(GlobalLockWaiters, 8.0)]);
    assert_eq!(stalls(&[FAST, QUIET, QUIET, QUIET]), []);
    assert_eq!(stalls(&[FAST, STOPPED, STOPPED, STOPPED]), [], "long statements");
    assert_eq!(stalls(&[QUIET, locked, QUIET, locked, QUIET]), []);
    assert_eq!(stalls(&[SLOW_DISK.with(&[(Committing, 8.0)]); 4]), []);
    assert_eq!(stalls(&[STOPPED.with(&[(Committing, 8.0)]); 4]), [], "commits of readers");
    assert_eq!(stalls(&[QUIET.with(&[(TableLockWaiters, 1.0)]); 4]), [], "one ALTER");
}

#[test]
fn one_missing_answer_does_not_end_a_stall() {
    let locked = STOPPED.with(&[(GlobalLockWaiters, 8.0)]);
    let unseen = Second { has_sessions: false, ..STOPPED };
    let ends = |seconds: &[Second]| {
        Vec::from_iter(stalls(seconds).iter().map(|stall| (stall.seconds, stall.is_over)))
    };
    assert_eq!(ends(&[locked, locked, unseen, locked]), [(3.0, false)]);
    assert_eq!(ends(&[locked, locked, unseen, unseen]), [(2.0, true)]);
}

#[test]
fn without_a_counter_the_age_of_the_statements_tells() {
    let uncounted = Second { transactions: None, ..STOPPED };
    assert_eq!(stalls(&[uncounted.with(&[(Committing, 8.0), (StuckWriters, 1.0)]); 3]), []);
    assert_eq!(stalls(&[uncounted.with(&[(Committing, 8.0), (StuckWriters, 8.0)]); 3]).len(), 1);
}

#[test]
fn a_hung_sync_is_timed_exactly() {
    let hung = |in_flight_ms| Second { in_flight_ms, ..STOPPED }.with(&[(Committing, 8.0)]);
    let begun = Second { transactions: Some(9), ..hung(700) };
    let all = watched(&[FAST, begun, hung(1_700), hung(2_700), FAST], |index, interval| {
        if index == 4 {
            interval.syncs.as_mut().unwrap().slowest.push(SlowSync {
                start_unix_ms: 1_300,
                duration_ns: 3_100_000_000,
                file: FileKey { role: Role::Redo, path: None },
                thread_name: String::new(),
                thread_id: 1,
                errno: 0,
            });
        }
    });
    let hold = Hold::Sync(Role::Redo);
    assert_eq!(
        all.stalls,
        [Stall { start_unix_ms: 1_300, seconds: 3.1, is_exact: true, is_over: true, hold }]
    );
    assert_eq!(all.verdict(&FAST.context()).cause(), Cause::Stall, "it took most of the time");

    let of_a_table = Stall { hold: Hold::Sync(Role::Table), ..all.stalls[0] };
    let beside_commits = Interval { stalls: vec![of_a_table], ..FAST.interval() };
    assert_eq!(beside_commits.verdict(&FAST.context()).cause(), Cause::Healthy);
}

#[test]
fn the_binlogs_counters_explain_a_stall_once_it_is_over() {
    let committing = STOPPED.with(&[(Committing, 8.0), (StuckWriters, 1.0)]);
    for (ending, hold) in [
        (
            FAST.with(&[(LargeBinlogBytes, 5e8), (BinlogCacheSpills, 1.0)]),
            Hold::LargeTransaction { bytes: 500_000_000 },
        ),
        (FAST.with(&[(LargeBinlogBytes, 5e8), (BinlogCacheSpills, 0.0)]), Hold::Unknown),
        (Second { rotations: 1, ..FAST }, Hold::Rotation),
    ] {
        assert_eq!(stalls(&[committing, committing, committing, ending])[0].hold, hold);
    }
}
