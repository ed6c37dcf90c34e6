//! Sent at each login.

use super::{
    SETTINGS,
    form::{Selection, Statement, fixed, variables},
};
use crate::model::Settings;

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

/// On a Galera node, a read would otherwise wait until the node has caught up with the cluster.
///
/// Locks: none beyond the session's own state.
pub const READ_LOCALLY: Statement = fixed("SET wsrep_sync_wait = 0");

/// Where `SHOW` is not safe, each name is selected by itself.
///
/// Locks: MySQL works out every variable, whatever the `WHERE` says. It holds `LOCK_plugin_delete`
/// throughout, and takes those of `SETTINGS` and `GTIDS` in turn. MariaDB read-locks
/// `LOCK_system_variables_hash`, and takes `LOCK_global_system_variables` for each match.
pub const VARIABLES: Statement = variables(&[
    &[
        "version",
        "version_comment",
        "aurora_version",
        "basedir",
        "server_uuid",
        "skip_networking",
        "performance_schema",
        "log_bin",
        "binlog_storage_engine",
        "group_replication_group_name",
        "innodb_flush_method",
        "innodb_use_native_aio",
    ],
    SETTINGS.0,
    Settings::OTHERS,
    PATHS.0,
]);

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

/// Only when neither the socket's file nor our own port shows which process answers.
///
/// Locks: it walks the list of sessions, so that disconnecting waits for it, and takes each
/// session's `LOCK_thd_data` in turn. The server makes a temporary table on disk.
pub const OWN_ADDRESS: Statement =
    fixed("SELECT HOST FROM information_schema.PROCESSLIST WHERE ID = CONNECTION_ID()");

/// Only for `doctor`.
///
/// Locks: none.
pub const ACCOUNT: Statement = fixed("SELECT CURRENT_USER()");
