//! Every statement that watching and `doctor` can send, with the locks that it takes.
//!
//! A read is not harmless for being a read. Before adding one, look up its locks in the servers'
//! source, and list it in docs/statements.md. The tests then compare that page with the general
//! log, and run the statement from several connections at once under load.
//!
//! The locks are those in the source of MySQL 9.7 and MariaDB 10.11. Never add these:
//!
//! - `performance_schema.binary_log_transaction_compression_stats`. Each read frees and rebuilds
//!   one unlocked global, so two readers crash the server.
//! - `SHOW ENGINE INNODB STATUS`. It takes the global lock latch, and resets the per-second figures
//!   that other tools read.
//! - MariaDB's `SHOW ALL SLAVES STATUS`. It waits for a stalled relay log while it holds
//!   `LOCK_active_mi`, and so blocks everyone's `SHOW GLOBAL STATUS`.

use mysql_async::{Conn, Result, Row, prelude::Queryable};

/// Only this file can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statement(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    Fixed(&'static str),
    Show { what: &'static str, names: &'static [&'static str] },
}

/// Variables that are read by `SELECT @@GLOBAL.name`, which fails on one that the server lacks.
#[derive(Clone, Copy)]
pub struct Selection(&'static [&'static str]);

impl Statement {
    pub async fn rows(self, conn: &mut Conn) -> Result<Vec<Row>> {
        conn.query(self.text()).await
    }

    pub fn text(self) -> String {
        match self.0 {
            Form::Fixed(text) => text.into(),
            Form::Show { what, names } => {
                format!("SHOW GLOBAL {what} WHERE Variable_name IN ('{}')", names.join("', '"))
            }
        }
    }
}

impl Selection {
    /// The names that `exists` accepts, and a row with their values.
    pub async fn read(
        self,
        conn: &mut Conn,
        exists: impl Fn(&str) -> bool,
    ) -> Result<(Vec<&'static str>, Option<Row>)> {
        let names: Vec<_> = self.0.iter().copied().filter(|name| exists(name)).collect();
        let row = conn.query_first(select(&names)).await?;
        Ok((names, row))
    }
}

fn select(names: &[&str]) -> String {
    format!("SELECT @@GLOBAL.{}", names.join(", @@GLOBAL."))
}

const fn fixed(text: &'static str) -> Statement {
    Statement(Form::Fixed(text))
}

// At each login. The driver first selects `@@max_allowed_packet` and `@@wait_timeout` by itself.

/// Whatever the server's defaults and `init_connect` have left. Results stay bytes, since paths
/// are. A wait for a metadata lock is short, because other sessions queue behind it.
///
/// Locks: none beyond the session's own state.
pub const SET_UP_SESSION: Statement = fixed(
    "SET NAMES utf8mb4, character_set_results = 'binary', autocommit = 1, \
     completion_type = 'NO_CHAIN', sql_mode = 'NO_ENGINE_SUBSTITUTION', sql_big_selects = 1, \
     sql_select_limit = 1000000, wait_timeout = 2147483, lock_wait_timeout = 2 \
     /*!50708 , max_execution_time = 0 */ /*M!100300 , max_statement_time = 0, \
     idle_transaction_timeout = 0, idle_write_transaction_timeout = 0 */",
);

/// Locks: MySQL works out every variable, whatever the `WHERE` says. It holds `LOCK_plugin_delete`
/// throughout, and takes those of `SETTINGS` and `GTIDS` in turn. MariaDB read-locks
/// `LOCK_system_variables_hash`, and takes `LOCK_global_system_variables` for each match.
pub const VARIABLES: Statement = Statement(Form::Show {
    what: "VARIABLES",
    names: &[
        "version",
        "version_comment",
        "aurora_version",
        "basedir",
        "hostname",
        "port",
        "socket",
        "server_id",
        "skip_networking",
        "performance_schema",
        "log_bin",
        "log_replica_updates",
        "log_slave_updates",
        "binlog_storage_engine",
        "gtid_mode",
        "wsrep_on",
        "group_replication_group_name",
        "innodb_flush_method",
        "innodb_use_native_aio",
        "innodb_flush_log_at_trx_commit",
        "innodb_log_file_write_through",
        "sync_binlog",
        "binlog_group_commit_sync_delay",
        "binlog_group_commit_sync_no_delay_count",
        "binlog_commit_wait_usec",
        "binlog_commit_wait_count",
        "datadir",
        "log_bin_basename",
        "log_bin_index",
        "relay_log_basename",
        "relay_log_index",
        "innodb_log_group_home_dir",
        "innodb_doublewrite_dir",
        "innodb_undo_directory",
        "innodb_data_home_dir",
        "innodb_data_file_path",
        "innodb_temp_data_file_path",
    ],
});

/// `SHOW` garbles a path that is not UTF-8, where `SELECT` gives its bytes.
///
/// Locks: as `SETTINGS`.
pub const PATHS: Selection = Selection(&[
    "datadir",
    "log_bin_basename",
    "log_bin_index",
    "relay_log_basename",
    "relay_log_index",
    "innodb_log_group_home_dir",
    "innodb_doublewrite_dir",
    "innodb_undo_directory",
    "innodb_data_home_dir",
    "innodb_data_file_path",
    "innodb_temp_data_file_path",
]);

/// Locks: none.
pub const CLOCK: Statement = fixed("SELECT UNIX_TIMESTAMP()");

/// Only when the socket's file does not already show which process answers.
///
/// Locks: it walks the list of sessions, so that disconnecting waits for it, and takes each
/// session's `LOCK_thd_data` in turn. The server makes a temporary table on disk.
pub const OWN_ADDRESS: Statement =
    fixed("SELECT HOST FROM information_schema.PROCESSLIST WHERE ID = CONNECTION_ID()");

// With each sample, on the counters' connection. None of these waits for a log's sync.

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
    "sync_binlog",
    "binlog_group_commit_sync_delay",
    "binlog_group_commit_sync_no_delay_count",
    "binlog_commit_wait_usec",
    "binlog_commit_wait_count",
]);

/// Locks: both servers walk the list of sessions to add up their counters, and take
/// `srv_innodb_monitor_mutex`. MySQL holds `LOCK_status` throughout. MariaDB read-locks
/// `LOCK_all_status_vars`, and for a few loads each takes `LOCK_commit_ordered`,
/// `LOCK_prepare_ordered`, `LOCK_active_mi`, `buf_pool.mutex`, `lock_sys.wait_mutex` and
/// `log_sys.latch`.
pub const STATUS: Statement = Statement(Form::Show {
    what: "STATUS",
    names: &[
        "uptime",
        "uptime_since_flush_status",
        "binlog_commits",
        "binlog_cache_use",
        "binlog_stmt_cache_use",
        "binlog_cache_disk_use",
        "handler_rollback",
        "com_xa_prepare",
        "com_xa_rollback",
        "com_reset",
        "slaves_running",
        "binlog_group_commits",
        "binlog_group_commit_trigger_count",
        "binlog_group_commit_trigger_timeout",
        "binlog_group_commit_trigger_lock_wait",
        "innodb_max_trx_id",
        "innodb_data_fsyncs",
        "innodb_os_log_fsyncs",
        "innodb_log_writes",
        "innodb_row_lock_current_waits",
        "innodb_row_lock_waits",
        "innodb_checkpoint_age",
        "innodb_checkpoint_max_age",
        "innodb_redo_log_current_lsn",
        "innodb_redo_log_checkpoint_lsn",
        "innodb_redo_log_capacity_resized",
    ],
});

/// Locks: `LOCK_global_system_variables`, and under it `global_tsid_lock` for writing while a set
/// is printed. Commits take that lock for reading, but not across a sync. A purge or a `RESET` of
/// the binlogs holds it across file I/O, and this read, with new connections behind it, then waits.
pub const GTIDS: Statement = fixed("SELECT @@GLOBAL.gtid_executed, @@GLOBAL.gtid_purged");

/// With each sample where it is the transaction counter, and otherwise as an errand. It also shows
/// whether the account has PROCESS.
///
/// Locks: none for this metric. The server works out every enabled one, for some of which it takes
/// buffer-pool or log mutexes as `STATUS` does.
pub const COMMIT_METRIC: Statement = fixed(
    "SELECT * FROM information_schema.INNODB_METRICS WHERE NAME = 'trx_commits_insert_update'",
);

// With each sample, as errands on a second connection.

/// Locks: none. Each row is copied optimistically, and dropped if it changed meanwhile.
pub const MYSQL_SESSIONS: Statement = fixed(
    "SELECT NAME, PROCESSLIST_STATE, COUNT(*) FROM performance_schema.threads \
     WHERE PROCESSLIST_ID IS NOT NULL GROUP BY 1, 2",
);

/// Locks: it read-locks the list of sessions, so that connecting and disconnecting wait for it, and
/// tries each session's `LOCK_thd_data` without waiting for long. The server makes a small
/// temporary table on disk, which it does not sync.
pub const MARIADB_SESSIONS: Statement =
    fixed("SELECT COMMAND, STATE, COUNT(*) FROM information_schema.PROCESSLIST GROUP BY 1, 2");

/// Timers are in picoseconds.
///
/// Locks: none. It adds up each thread's statistics as they stand.
pub const STATEMENT_TIMES: Statement = fixed(
    "SELECT SUBSTRING_INDEX(EVENT_NAME, '/', -1), \
     CONCAT(COUNT_STAR, ' ', SUM_TIMER_WAIT DIV 1000000) \
     FROM performance_schema.events_statements_summary_global_by_event_name \
     WHERE EVENT_NAME IN ('statement/sql/commit', 'statement/sql/insert', 'statement/sql/update', \
     'statement/sql/delete', 'statement/sql/replace', 'statement/com/Execute')",
);

/// `COUNT_MISC` is syncs, and also opens and closes. An instrument that is off would read as zero.
///
/// Locks: none. It adds up each file's statistics as they stand.
pub const FILE_EVENTS: Statement = fixed(
    "SELECT SUBSTRING_INDEX(EVENT_NAME, '/', -1), COUNT_MISC \
     FROM performance_schema.file_summary_by_event_name \
     JOIN performance_schema.setup_instruments ON NAME = EVENT_NAME \
     WHERE ENABLED = 'YES' AND NAME IN ('wait/io/file/sql/binlog', 'wait/io/file/sql/relaylog')",
);

// Seldom, as errands. These wait for as long as a log is stalled.

/// For the binlog's filters, which cannot change while the server runs.
///
/// Locks: `LOCK_log`, which a commit holds while it writes the binlog. MySQL first takes
/// `global_tsid_lock` as `GTIDS` does, and releases it.
pub const BINLOG_STATUS: Statement = fixed("SHOW BINARY LOG STATUS");

/// The spelling of MariaDB, and of MySQL before 8.2. Locks: as `BINLOG_STATUS`.
pub const MASTER_STATUS: Statement = fixed("SHOW MASTER STATUS");

/// Locks: it read-locks `channel_map`, and takes `global_tsid_lock` and each channel's
/// `info_thd_lock`, `data_lock` and `err_lock`. A receiver holds `data_lock` while it syncs.
pub const REPLICA_STATUS: Statement = fixed("SHOW REPLICA STATUS");

/// The spelling of MariaDB, and of MySQL before 8.0.22. On MariaDB it shows only the connection
/// that has no name.
///
/// Locks: on MySQL, as `REPLICA_STATUS`. MariaDB takes that connection's `run_lock`, `data_lock`
/// and `err_lock`.
pub const SLAVE_STATUS: Statement = fixed("SHOW SLAVE STATUS");

/// For a MySQL account without REPLICATION CLIENT.
///
/// Locks: it read-locks `channel_map`, and takes each channel's `data_lock`.
pub const CHANNELS: Statement =
    fixed("SELECT CHANNEL_NAME FROM performance_schema.replication_connection_configuration");

// For `doctor`.

/// Locks: none.
pub const ACCOUNT: Statement = fixed("SELECT CURRENT_USER()");

#[cfg(test)]
mod tests;
