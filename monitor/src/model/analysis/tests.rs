//! The verdict and the napkin estimate, on seconds whose cause is known.

use super::{Doubt::*, Verdict::*, *};
use crate::{model::*, wording::Words};

/// One second on a MySQL server. Syncs are given as a count and microseconds each.
#[derive(Clone, Copy)]
struct Second {
    transactions: Option<u64>,
    writers: f64,
    lock_waiters: f64,
    redo_share_used: Option<f64>,
    log_syncs: (u64, u64),
    data_syncs: (u64, u64),
    in_flight_ms: u64,
    group_commit: GroupCommit,
    is_durable: bool,
    is_traced: bool,
}

const FAST: Second = Second {
    transactions: Some(4_000),
    writers: 8.0,
    lock_waiters: 0.0,
    redo_share_used: Some(0.1),
    log_syncs: (1_000, 200),
    data_syncs: (0, 0),
    in_flight_ms: 0,
    group_commit: GroupCommit { delay_us: 0, count: 0 },
    is_durable: true,
    is_traced: true,
};
const SLOW_DISK: Second = Second { transactions: Some(500), log_syncs: (250, 4_000), ..FAST };
const ALONE: Second = Second { transactions: Some(250), writers: 1.0, ..SLOW_DISK };
const FLUSHING: Second = Second { data_syncs: (25, 40_000), ..FAST };
const FLUSHING_BESIDE_BUSY_LOGS: Second = Second { log_syncs: (1_000, 700), ..FLUSHING };
const NOTHING: Verdict = Unclear(NothingStandsOut { log_sync_us: 200.0 });

impl Second {
    fn interval(self) -> Interval {
        let mut interval = Interval { seconds: 1.0, ..Interval::default() };
        let source = TransactionSource::GtidExecuted;
        interval.transactions = self.transactions.map(|count| Transactions {
            count,
            seconds: 1.0,
            source,
            exact: true,
        });
        interval.paired.transactions = self.transactions.unwrap_or(0);
        let mut syncs = Syncs { seconds: 1.0, traced: self.is_traced, ..Syncs::default() };
        for (role, (count, micros)) in
            [(Role::Binlog, self.log_syncs), (Role::Table, self.data_syncs)]
        {
            let stats = syncs.entry(FileKey { role, path: None });
            stats.count = count;
            for _ in 0..count {
                stats.histogram.record(micros * 1_000);
            }
            interval.paired.syncs.insert(role, count);
        }
        interval.syncs = Some(syncs);
        let file = FileKey { role: Role::Redo, path: None };
        interval.in_flight.push(InFlight { file, age_ns: self.in_flight_ms * 1_000_000 });
        interval.signals.add(Signal::ActiveWriters, self.writers, 1.0);
        interval.signals.add(Signal::LockWaiters, self.lock_waiters, 1.0);
        interval.signals.add(Signal::LockWaits, 300.0, 1.0);
        if let Some(used) = self.redo_share_used {
            interval.signals.add(Signal::CheckpointAge, used, 1.0);
        }
        interval
    }

    fn context(self) -> Context {
        let settings = Settings {
            innodb_flush_log_at_trx_commit: Some(if self.is_durable { 1 } else { 2 }),

            sync_binlog: Some(self.is_durable.into()),
            group_commit: Some(self.group_commit),
            ..crate::testing::durable_settings()
        };
        let server = Some(crate::testing::server(Flavor::MySQL));
        Context { settings: Some(settings), server, ..Context::default() }
    }
}

#[track_caller]
fn assert_verdicts(table: &[(Second, Verdict)]) {
    for (row, (second, expected)) in table.iter().enumerate() {
        assert_eq!(second.interval().verdict(&second.context()), *expected, "row {row}");
    }
}

#[test]
fn without_evidence_the_verdict_says_what_is_lacking() {
    assert_verdicts(&[
        (FAST, NOTHING),
        (Second { transactions: None, ..FAST }, Unclear(TransactionsUnknown)),
        (Second { transactions: Some(9), ..ALONE }, Unclear(TooFewCommits)),
        (Second { is_traced: false, ..SLOW_DISK }, Unclear(Untraced)),
        (Second { log_syncs: (0, 0), ..FAST }, Unclear(NoLogSyncs)),
    ]);
}

#[test]
fn a_stall_comes_before_all_else() {
    let stall = Stall { role: Role::Redo, age_ns: 1_000_000_000 };
    assert_verdicts(&[
        (Second { in_flight_ms: 999, ..FAST }, NOTHING),
        (Second { in_flight_ms: 1_000, lock_waiters: 7.0, ..FAST }, stall),
        (Second { in_flight_ms: 1_000, transactions: None, ..FAST }, stall),
    ]);
}

#[test]
fn row_locks_are_blamed_when_most_writers_wait_for_one() {
    let locks = |waiters, writers| RowLocks { waiters, writers, waits_per_second: 300.0 };
    assert_verdicts(&[
        (Second { lock_waiters: 3.0, ..FAST }, NOTHING),
        (Second { lock_waiters: 4.0, ..SLOW_DISK }, locks(4.0, 8.0)),
        (Second { lock_waiters: 9.0, ..FAST }, locks(9.0, 9.0)),
        (Second { lock_waiters: 8.0, transactions: Some(0), ..FAST }, locks(8.0, 8.0)),
        (Second { lock_waiters: 0.9, writers: 1.0, ..FAST }, NOTHING),
    ]);
}

#[test]
fn a_redo_log_under_half_full_is_blamed_only_while_the_logs_idle() {
    let checkpoint = |redo_share_used| Checkpoint { data_sync_us: 40_000.0, redo_share_used };
    let busy_logs = Unclear(NothingStandsOut { log_sync_us: 700.0 });
    assert_verdicts(&[
        (FLUSHING, NOTHING),
        (Second { redo_share_used: Some(0.4), ..FLUSHING }, checkpoint(Some(0.4))),
        (Second { redo_share_used: None, ..FLUSHING }, checkpoint(None)),
        (Second { redo_share_used: Some(0.4), ..FLUSHING_BESIDE_BUSY_LOGS }, busy_logs),
        (Second { redo_share_used: None, ..FLUSHING_BESIDE_BUSY_LOGS }, busy_logs),
        (Second { redo_share_used: Some(0.6), ..FLUSHING_BESIDE_BUSY_LOGS }, checkpoint(Some(0.6))),
        (Second { redo_share_used: Some(0.9), data_syncs: (25, 10_000), ..FAST }, NOTHING),
    ]);
}

#[test]
fn a_delay_is_blamed_when_groups_wait_it_out() {
    // 100 groups of 8.
    let delayed = |delay_us, count| Second {
        transactions: Some(800),
        log_syncs: (100, 200),
        group_commit: GroupCommit { delay_us, count },
        ..FAST
    };
    let blamed = CommitDelay { delay_us: 9_000.0, share_of_time: 0.9 };
    assert_verdicts(&[
        (delayed(9_000, 0), blamed),
        (delayed(9_000, 16), blamed),
        (delayed(9_000, 8), NOTHING),
        (delayed(4_000, 16), NOTHING),
    ]);
}

#[test]
fn the_log_disk_is_blamed_when_commits_spend_their_time_on_it() {
    let slow = |transaction_us| SlowLog { log_sync_us: 4_000.0, transaction_us };
    let elsewhere = Unclear(NothingStandsOut { log_sync_us: 4_000.0 });
    assert_verdicts(&[
        (ALONE, LoneClient { log_sync_us: 4_000.0, group_size: 1.0 }),
        (Second { transactions: Some(25), log_syncs: (25, 4_000), ..ALONE }, elsewhere),
        (SLOW_DISK, slow(Some(16_000.0))),
        (Second { writers: 0.0, ..SLOW_DISK }, slow(None)),
        (Second { writers: 32.0, ..SLOW_DISK }, elsewhere),
        (Second { log_syncs: (100, 4_000), ..SLOW_DISK }, elsewhere),
        (Second { is_durable: false, ..SLOW_DISK }, elsewhere),
    ]);
}

/// The run in Simon Eskildsen's article: 16,000 inserts in 3 s on a 1 ms disk.
#[test]
fn the_napkin_explains_the_articles_run() {
    let article = Second { transactions: Some(16_000), log_syncs: (2_962, 1_000), ..FAST };
    let mut interval = article.interval();
    interval.paired.syncs.insert(Role::Redo, 4_887);
    interval.transactions.as_mut().unwrap().seconds = 3.0;
    assert_eq!(
        interval.napkin(&article.context()).words(),
        "1.00ms fsync → 1,000 txn/s. Measured: 5.33× that, in groups of 5.4 at 2.6 log syncs each"
    );
    assert_eq!(
        interval.napkin(&Second { is_durable: false, ..article }.context()).words(),
        "commits do not wait for syncs (innodb_flush_log_at_trx_commit=2, sync_binlog=0)"
    );
}
