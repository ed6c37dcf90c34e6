//! Sent with each sample, on the counters' connection. None of these waits for a log's sync.

use super::form::{Selection, Statement, fixed, status};
use crate::model::{Settings, Work};

/// The first four tell which server has answered.
///
/// Locks: `LOCK_global_system_variables`, while each value is copied.
pub const SETTINGS: Selection = Selection(&[
    "hostname",
    "port",
    "socket",
    "server_id",
    "gtid_mode",
    "wsrep_on",
    "innodb_flush_log_at_trx_commit",
    "innodb_log_file_write_through",
    "innodb_log_writer_threads",
    "sync_binlog",
    "binlog_group_commit_sync_delay",
    "binlog_group_commit_sync_no_delay_count",
    "binlog_commit_wait_usec",
    "binlog_commit_wait_count",
]);

/// Every 10 s, and while the redo log is resized.
///
/// Locks: as `SETTINGS`. MariaDB briefly takes `LOCK_active_mi`, as it does for `STATUS`.
pub const OTHER_SETTINGS: Selection = Selection(Settings::OTHERS);

/// It also asks for every name in the table of signals.
///
/// Locks: both servers walk the list of sessions to add up their counters, and take
/// `srv_innodb_monitor_mutex`. MySQL holds `LOCK_status` throughout. MariaDB read-locks
/// `LOCK_all_status_vars`, and for a few loads each takes `LOCK_commit_ordered`,
/// `LOCK_prepare_ordered`, `LOCK_active_mi`, `buf_pool.mutex`, `lock_sys.wait_mutex` and
/// `log_sys.latch`. Semi-sync's counters take its own mutex, which a waiting commit has released.
/// Percona's commits take `LOCK_status` too, so `Pace` limits how often it is asked.
pub const STATUS: Statement = status(&[
    &[
        "uptime",
        "uptime_since_flush_status",
        "binlog_commits",
        "binlog_cache_use",
        "binlog_stmt_cache_use",
        "handler_rollback",
        "com_xa_prepare",
        "com_xa_rollback",
        "com_reset",
        "slaves_running",
        "wsrep_flow_control_paused_ns",
        "innodb_max_trx_id",
        "innodb_data_fsyncs",
        "innodb_os_log_fsyncs",
        "innodb_log_writes",
        "innodb_checkpoint_age",
        "innodb_redo_log_current_lsn",
        "innodb_redo_log_checkpoint_lsn",
        "innodb_redo_log_capacity_resized",
        "innodb_redo_log_resize_status",
        "innodb_redo_log_enabled",
        "threads_running",
        "performance_schema_thread_instances_lost",
        "handler_prepare",
        "handler_commit",
    ],
    Work::WRITE_STATEMENTS,
    Work::INNODB_ROWS,
    Work::HANDLER_ROWS,
]);

/// Locks: `LOCK_global_system_variables`, and under it `global_tsid_lock` for writing while a set
/// is printed. Commits take that lock for reading, but not across a sync. A purge or a `RESET` of
/// the binlogs holds it across file I/O, and this read, with new connections behind it, then waits.
pub const GTIDS: Statement = fixed("SELECT @@GLOBAL.gtid_executed, @@GLOBAL.gtid_purged");

/// With each sample where it is the transaction counter, and otherwise as an optional query. It
/// also shows whether the account has PROCESS.
///
/// Locks: none for this metric. The server works out every enabled one, for some of which it takes
/// buffer-pool or log mutexes as `STATUS` does.
pub const COMMIT_METRIC: Statement = fixed(
    "SELECT * FROM information_schema.INNODB_METRICS WHERE NAME = 'trx_commits_insert_update'",
);
