use super::second::*;
use crate::{
    analysis::*,
    model::{Cause::*, Signal::*, *},
    testing,
};

const ALONE: Second = Second { transactions: Some(250), writers: 1.0, ..SLOW_DISK };
/// Eight writers make 200 transactions a second, and hardly sync.
const HELD: Second =
    Second { transactions: Some(200), writers: 8.0, log_syncs: (100, 200), ..FAST };

#[track_caller]
fn assert_causes(table: &[(Second, Cause)]) {
    for (row, (second, expected)) in table.iter().enumerate() {
        let (interval, context) = (second.interval(), second.context());
        let (verdict, shares) = (interval.verdict(&context), interval.breakdown(&context).shares());
        assert_eq!(verdict.cause(), *expected, "row {row}: {verdict:?} from {shares:?}");
        let whole: f64 = shares.iter().map(|(_, share)| share).sum();
        assert!(shares.is_empty() || (whole - 1.0).abs() < 1e-9, "row {row}: {shares:?}");
    }
}

#[test]
fn with_nothing_wrong_it_is_idle_or_healthy() {
    let light = Second { transactions: Some(10), writers: 0.2, log_syncs: (10, 2_000), ..FAST };
    assert_causes(&[
        (QUIET, Idle),
        (FAST, Healthy),
        (light, Healthy),
        (light.with(&[(CoresBusy, 1.0), (CheckpointAge, 0.8)]), Healthy),
        (light.with(&[(LargeBinlogBytes, 2e6), (BinlogCacheSpills, 1.0)]), Healthy),
        (Second { log_syncs: (10, 8_000), ..light }, SlowLog),
    ]);
}

#[test]
fn without_evidence_the_verdict_says_what_is_lacking() {
    let transaction_us = 40_000.0;
    for (second, doubt) in [
        (Second { transactions: None, ..FAST }, Doubt::TransactionsUnknown),
        (Second { has_sessions: false, ..QUIET }, Doubt::SessionsUnknown),
        (Second { log_syncs: (900, 200), ..QUIET }, Doubt::Uncounted),
        (QUIET.with(&[(UnknownStates, 30.0)]), Doubt::UnknownStates { sessions: 30.0 }),
        (STOPPED, Doubt::LongStatements { writers: 8.0 }),
        (
            Second { data_syncs: (25, 40_000), ..HELD }.with(&[(CheckpointAge, 0.1)]),
            Doubt::BusyDataFiles { sync_us: 40_000.0 },
        ),
        (HELD, Doubt::NothingStandsOut { transaction_us }),
        (Second { is_traced: false, ..HELD }, Doubt::Untraced { transaction_us }),
    ] {
        assert_eq!(second.interval().verdict(&second.context()), Verdict::Unclear(doubt));
    }
}

#[test]
fn a_hung_sync_comes_before_all_else() {
    assert_causes(&[
        (Second { in_flight_ms: 999, ..FAST }, Healthy),
        (Second { in_flight_ms: 1_000, ..HELD }.with(&[(LockWaiters, 7.0)]), Cause::Stall),
        (Second { in_flight_ms: 1_000, transactions: None, ..FAST }, Cause::Stall),
    ]);
}

#[test]
fn locks_are_blamed_when_they_hold_more_writers_than_the_disk_does() {
    assert_causes(&[
        (SLOW_DISK.with(&[(LockWaiters, 3.0)]), SlowLog),
        (SLOW_DISK.with(&[(LockWaiters, 5.0)]), RowLocks),
        (STOPPED.with(&[(LockWaiters, 9.0)]), RowLocks),
        (SLOW_DISK.with(&[(TableLockWaiters, 1.0)]), SlowLog),
        (SLOW_DISK.with(&[(TableLockWaiters, 30.0), (LockWaiters, 7.0)]), Cause::ServerLock),
        (
            Second { transactions: None, ..STOPPED }.with(&[(GlobalLockWaiters, 8.0)]),
            Cause::ServerLock,
        ),
    ]);
}

#[test]
fn a_redo_log_under_half_full_is_blamed_only_while_the_logs_idle() {
    let flushing = Second { data_syncs: (25, 40_000), ..HELD };
    let untraced = Second { is_traced: false, ..HELD };
    let beside_busy_logs = Second { log_syncs: (400, 900), ..flushing };
    assert_causes(&[
        (flushing.with(&[(CheckpointAge, 0.1)]), Unclear),
        (flushing.with(&[(CheckpointAge, 0.4)]), Checkpoint),
        (flushing, Checkpoint),
        (beside_busy_logs.with(&[(CheckpointAge, 0.4)]), Unclear),
        (beside_busy_logs.with(&[(CheckpointAge, 0.6)]), Checkpoint),
        (Second { log_syncs: (400, 900), ..HELD }.with(&[(CheckpointAge, 0.72)]), Checkpoint),
        (SLOW_DISK.with(&[(CheckpointAge, 0.72)]), SlowLog),
        (untraced.with(&[(CheckpointAge, 0.8)]), Checkpoint),
        (untraced.with(&[(CheckpointAge, 0.5)]), Unclear),
        (untraced.with(&[(CheckpointAge, 0.8), (CheckpointLimit, 1e8)]), Unclear),
        (untraced.with(&[(CheckpointAge, 0.5), (DataSyncMicros, 9e5)]), Checkpoint),
    ]);
    let mariadb = Context { server: Some(testing::server(Flavor::MariaDB)), ..HELD.context() };
    let cause = |signals| HELD.with(signals).interval().verdict(&mariadb).cause();
    assert_eq!(cause(&[(CheckpointAge, 0.8)]), Unclear);
    assert_eq!(cause(&[(CheckpointAge, 0.95)]), Checkpoint);
}

#[test]
fn a_delay_is_blamed_when_groups_wait_it_out() {
    // 100 groups of 8.
    let delayed = |delay_us, count| Second {
        transactions: Some(800),
        group_commit: GroupCommit { delay_us, count },
        ..HELD
    };
    assert_causes(&[
        (delayed(9_000, 0), CommitDelay),
        (delayed(9_000, 16), CommitDelay),
        (delayed(9_000, 8), Healthy),
        (Second { log_syncs: (100, 7_000), ..delayed(3_000, 0) }, SlowLog),
        (Second { log_syncs: (100, 3_000), ..delayed(7_000, 0) }, CommitDelay),
    ]);
}

#[test]
fn the_log_disk_is_blamed_when_commits_spend_their_time_on_it() {
    assert_causes(&[
        (SLOW_DISK, SlowLog),
        (Second { writers: 0.0, ..SLOW_DISK }, SlowLog),
        (Second { cpu_wait_us: None, ..SLOW_DISK }, SlowLog),
        (Second { writers: 64.0, ..SLOW_DISK }, Unclear),
        (Second { is_durable: false, ..SLOW_DISK }, Healthy),
    ]);
}

#[test]
fn a_busy_cpu_a_slow_disk_and_a_neighbour_are_told_apart() {
    const CROWDED: &[(Signal, f64)] = &[
        (DeviceBytesRead, 0.0),
        (DeviceBytesWritten, 200e6),
        (ServerBytesRead, 0.0),
        (ServerBytesWritten, 2e6),
    ];
    const OWN_WORK: &[(Signal, f64)] = &[
        (DeviceBytesRead, 0.0),
        (DeviceBytesWritten, 200e6),
        (ServerBytesRead, 0.0),
        (ServerBytesWritten, 180e6),
    ];
    const JOURNAL: &[(Signal, f64)] = &[
        (DeviceBytesRead, 0.0),
        (DeviceBytesWritten, 30e6),
        (ServerBytesRead, 0.0),
        (ServerBytesWritten, 2e6),
    ];
    let queued =
        |cpu_us| Second { cpu_wait_us: Some(cpu_us), ..SLOW_DISK }.with(&[(CoresBusy, 1.0)]);
    assert_causes(&[
        (queued(3_800), Cpu),
        (queued(1_200), SlowLog),
        (HELD.with(&[(QuotaPeriods, 10.0), (ThrottledPeriods, 9.0)]), Cpu),
        (HELD.with(&[(QuotaPeriods, 10.0), (ThrottledPeriods, 0.0), (CoresBusy, 1.0)]), Unclear),
        (HELD.with(&[(QuotaPeriods, 10.0), (ThrottledPeriods, 1.0)]), Unclear),
        (SLOW_DISK.with(CROWDED), Neighbour),
        (ALONE.with(CROWDED), Neighbour),
        (SLOW_DISK.with(OWN_WORK), SlowLog),
        (SLOW_DISK.with(JOURNAL), SlowLog),
        (FAST.with(CROWDED), Healthy),
    ]);
    assert_eq!(FAST.with(CROWDED).interval().suspicions(), Suspicions::default());
    assert!(SLOW_DISK.with(CROWDED).interval().suspicions().disk_hog);
}

#[test]
fn a_lone_client_a_hot_row_and_a_serial_applier_are_told_apart() {
    let applying = |lag| Second { lag_seconds: Some(lag), ..ALONE };
    assert_causes(&[
        (ALONE, LoneClient),
        (Second { transactions: Some(2_500), log_syncs: (2_500, 200), ..ALONE }, LoneClient),
        (Second { writers: 8.0, ..ALONE }.with(&[(LockWaiters, 7.0)]), RowLocks),
        (applying(30).with(&[(BusyAppliers, 1.0)]), SerialApply),
        (Second { is_durable: false, ..applying(30) }.with(&[(BusyAppliers, 1.0)]), SerialApply),
        (applying(0).with(&[(BusyAppliers, 1.0)]), SlowLog),
        (Second { lag_seconds: Some(30), ..SLOW_DISK }.with(&[(BusyAppliers, 8.0)]), SlowLog),
        (Second { lag_seconds: Some(3_600), ..QUIET }.with(&[(BusyAppliers, 0.0)]), Idle),
    ]);
}

#[test]
fn what_else_the_binlog_can_wait_for() {
    assert_causes(&[
        (HELD.with(&[(Acks, 100.0), (AckMicros, 900_000.0)]), ReplicaAck),
        (
            Second { log_syncs: (200, 200), ..HELD }.with(&[(Acks, 25.0), (AckMicros, 600_000.0)]),
            ReplicaAck,
        ),
        (SLOW_DISK.with(&[(Acks, 250.0), (AckMicros, 250_000.0)]), SlowLog),
        (HELD.with(&[(FlowControlMicros, 800_000.0)]), ReplicaAck),
        (HELD.with(&[(PausedSessionMicros, 6_400_000.0)]), ReplicaAck),
        (SLOW_DISK.with(&[(PausedSessionMicros, 800_000.0)]), SlowLog),
        (HELD.with(&[(LargeBinlogBytes, 80e6), (BinlogCacheSpills, 2.0)]), LargeTransaction),
        (SLOW_DISK.with(&[(LargeBinlogBytes, 2e6), (BinlogCacheSpills, 1.0)]), SlowLog),
        (SLOW_DISK.with(&[(LargeBinlogBytes, 80e6), (BinlogCacheSpills, 1_000.0)]), SlowLog),
        (
            Second { rotations: 60, log_syncs: (60, 4_000), transactions: Some(300), ..SLOW_DISK },
            Rotation,
        ),
        (Second { rotations: 1, ..SLOW_DISK }, SlowLog),
    ]);
}

#[test]
fn large_transactions_are_named_on_a_machine_that_copies_them_slowly() {
    const SLOW_COPY: &[(Signal, f64)] =
        &[(LargeBinlogBytes, 20e6), (BinlogCacheSpills, 2.0), (Committing, 8.0)];
    assert_causes(&[
        (HELD.with(SLOW_COPY), LargeTransaction),
        (Second { is_traced: false, ..HELD }.with(SLOW_COPY), LargeTransaction),
        (SLOW_DISK.with(SLOW_COPY), SlowLog),
        (HELD.with(&[(LargeBinlogBytes, 20e6), (BinlogCacheSpills, 2.0)]), Unclear),
        (
            HELD.with(&[(LargeBinlogBytes, 2e6), (BinlogCacheSpills, 1.0), (Committing, 8.0)]),
            Unclear,
        ),
    ]);
}

#[test]
fn without_the_probe_the_servers_own_figures_tell() {
    let untraced = |second| Second { is_traced: false, ..second };
    assert_causes(&[
        (untraced(SLOW_DISK).with(&[(BinlogSyncs, 250.0), (BinlogSyncMicros, 1e6)]), SlowLog),
        (untraced(SLOW_DISK).with(&[(Committing, 8.0)]), SlowLog),
        (untraced(ALONE).with(&[(Committing, 1.0)]), LoneClient),
        (untraced(FAST).with(&[(Committing, 2.0)]), Healthy),
    ]);
}
