//! Reads the signals behind the verdict. What a server lacks stays unknown.

use crate::{
    model::{Levels, Signal},
    mysql::NamedValues,
};

const COUNTERS: [(Signal, &str); 7] = [
    (Signal::LockWaiters, "innodb_row_lock_current_waits"),
    (Signal::LockWaits, "innodb_row_lock_waits"),
    (Signal::CommitGroups, "binlog_group_commits"),
    (Signal::TriggerCount, "binlog_group_commit_trigger_count"),
    (Signal::TriggerTimeout, "binlog_group_commit_trigger_timeout"),
    (Signal::TriggerLockWait, "binlog_group_commit_trigger_lock_wait"),
    (Signal::BinlogCacheSpills, "binlog_cache_disk_use"),
];

pub fn from_status(variables: &NamedValues, status: &NamedValues) -> Levels {
    let number = |name| status.number(name).map(|number| number as f64);
    let is_known = |signal: &Signal| {
        variables.is_on("log_bin") || matches!(signal, Signal::LockWaiters | Signal::LockWaits)
    };
    let counters = COUNTERS.into_iter().filter(|(signal, _)| is_known(signal));
    let mut levels: Levels =
        counters.filter_map(|(signal, name)| Some((signal, number(name)?))).collect();

    let mariadb = number("innodb_checkpoint_age").zip(number("innodb_checkpoint_max_age"));
    let mysql = || {
        let age =
            number("innodb_redo_log_current_lsn")? - number("innodb_redo_log_checkpoint_lsn")?;
        Some((age, number("innodb_redo_log_capacity_resized")?))
    };
    let age = mariadb.or_else(mysql).filter(|&(_, capacity)| capacity > 0.0);
    levels.extend(age.map(|(age, capacity)| (Signal::CheckpointAge, age / capacity)));
    levels
}

/// Each value is a kind of statement's count and microseconds.
pub fn from_statement_times(times: &NamedValues) -> Levels {
    let mut levels = Levels::new();
    for (count, micros, statements) in [
        (Signal::Commits, Signal::CommitMicros, &["commit"][..]),
        (Signal::Writes, Signal::WriteMicros, &["insert", "update", "delete", "replace"]),
        (Signal::Executions, Signal::ExecutionMicros, &["execute"]),
    ] {
        let pairs = statements.iter().filter_map(|name| times.text(name)?.split_once(' '));
        // A statement that is counted but not timed would seem to take no time.
        for pair in pairs.filter(|pair| pair.1 != "0" || pair.0 == "0") {
            *levels.entry(count).or_default() += pair.0.parse().unwrap_or(0.0);
            *levels.entry(micros).or_default() += pair.1.parse().unwrap_or(0.0);
        }
    }
    levels
}
