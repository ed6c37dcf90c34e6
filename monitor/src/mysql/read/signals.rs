//! Reads the signals behind the verdict. What a server lacks stays unknown.

use mysql_async::Row;
use strum::VariantArray;

use crate::{
    model::{Flavor, Levels, Settings, Signal, Work, ratio},
    mysql::{NamedValues, sql::column},
};

pub fn from_status(variables: &NamedValues, status: &NamedValues) -> Levels {
    let number = |name| status.number(name).map(|number| number as f64);
    let mut levels = Levels::new();
    let has_binlog = variables.is_on("log_bin");
    for &signal in Signal::VARIANTS {
        let declared = signal.declaration();
        let level = declared.status.iter().copied().find_map(number);
        levels
            .extend(level.filter(|_| has_binlog || !declared.needs_binlog).map(|it| (signal, it)));
    }

    let writes =
        Work::WRITE_STATEMENTS.iter().copied().filter_map(number).reduce(|sum, more| sum + more);
    levels.extend(writes.map(|writes| (Signal::WriteStatements, writes)));
    if let Some(nanos) = number("wsrep_flow_control_paused_ns") {
        levels.insert(Signal::FlowControlMicros, nanos / 1e3);
    }
    let limit = number("innodb_checkpoint_max_age");
    let age = match number("innodb_checkpoint_age").zip(limit) {
        Some((age, limit)) => ratio(age, limit),
        None => share_of_the_capacity(variables, status),
    };
    levels.extend(age.map(|share| (Signal::CheckpointAge, share)));
    levels
}

pub fn is_resizing(status: &NamedValues) -> bool {
    status.text("innodb_redo_log_resize_status").is_some_and(|state| state != "OK")
}

/// A smaller capacity binds writers at once, though the status shows it only when the old files
/// have gone.
fn share_of_the_capacity(variables: &NamedValues, status: &NamedValues) -> Option<f64> {
    let number = |name| status.number(name).map(|number| number as f64);
    let age = number("innodb_redo_log_current_lsn")? - number("innodb_redo_log_checkpoint_lsn")?;
    let capacity = match is_resizing(status) {
        true => variables.number("innodb_redo_log_capacity")? as f64,
        false => number("innodb_redo_log_capacity_resized")?,
    };
    Some(ratio(age, capacity)?.min(1.0))
}

/// By what is in force. A server that is still set up by `innodb_log_file_size` has the default in
/// `innodb_redo_log_capacity`, and another capacity.
pub fn corrected(mut settings: Settings, status: &NamedValues) -> Settings {
    settings.redo_is_disabled = status.text("innodb_redo_log_enabled") == Some("OFF");
    if let Some(capacity) =
        status.text("innodb_redo_log_capacity_resized").filter(|_| !is_resizing(status))
    {
        settings.others.insert("innodb_redo_log_capacity", capacity.into());
    }
    settings
}

pub fn work(flavor: Flavor, status: &NamedValues) -> Work {
    let number = |name| status.number(name).unwrap_or(0);
    let sum = |names: &[&'static str]| names.iter().copied().map(number).sum();
    // MySQL's handlers count internal temporary tables too, and MariaDB has dropped InnoDB's count.
    let rows = if flavor == Flavor::MariaDB { Work::HANDLER_ROWS } else { Work::INNODB_ROWS };
    Work {
        write_statements: sum(Work::WRITE_STATEMENTS),
        commit_statements: number("com_commit"),
        changed_rows: sum(rows),
        engine_commits: number("handler_commit"),
        prepares: number("handler_prepare"),
        rollbacks: number("handler_rollback"),
        log_writes: number("innodb_log_writes"),
        log_bytes: number("innodb_os_log_written"),
        running: number("threads_running"),
    }
}

/// Each value is a kind of statement's count and microseconds.
pub fn from_statement_times(times: &NamedValues) -> Levels {
    let mut levels = Levels::new();
    for (count_signal, micros_signal, statements) in [
        (Signal::Commits, Signal::CommitMicros, &["commit"][..]),
        (Signal::Writes, Signal::WriteMicros, &["insert", "update", "delete", "replace"]),
        (Signal::Executions, Signal::ExecutionMicros, &["execute"]),
    ] {
        for (count, micros) in
            statements.iter().filter_map(|name| times.text(name)?.split_once(' '))
        {
            // A statement that is counted but not timed would seem to take no time.
            if count != "0" && micros == "0" {
                continue;
            }
            *levels.entry(count_signal).or_default() += count.parse().unwrap_or(0.0);
            *levels.entry(micros_signal).or_default() += micros.parse().unwrap_or(0.0);
        }
    }
    levels
}

/// Each row is a kind of file, its syncs, their microseconds and its bytes written. An instrument
/// that is off, or does not time, stays at zero.
pub fn from_file_times(rows: &[Row]) -> Levels {
    let mut levels = Levels::new();
    for row in rows {
        let [syncs, micros, bytes] = [1, 2, 3];
        let columns = match column(row, 0).as_deref() {
            Some("binlog") => &[
                (syncs, Signal::BinlogSyncs),
                (micros, Signal::BinlogSyncMicros),
                (bytes, Signal::BinlogBytes),
            ][..],
            Some("innodb_log_file") => {
                &[(syncs, Signal::RedoSyncs), (micros, Signal::RedoSyncMicros)]
            }
            _ => &[(micros, Signal::DataSyncMicros)],
        };
        for &(index, signal) in columns {
            let level = column(row, index).and_then(|text| text.parse().ok());
            if let Some(level) = level.filter(|&level: &f64| level > 0.0) {
                *levels.entry(signal).or_default() += level;
            }
        }
    }
    levels
}
