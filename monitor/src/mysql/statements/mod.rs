//! Every statement that watching and `doctor` can send, with the locks that it takes.
//!
//! A read is not harmless for being a read. Before adding one, look up its locks in the servers'
//! source, and list it in docs/internals/statements.md. The tests then compare that page with the general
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

mod counters;
mod form;
mod login;
mod optional;
mod sessions;
#[cfg(test)]
mod tests;
mod who;

pub use counters::{COMMIT_METRIC, GTIDS, OTHER_SETTINGS, SETTINGS, STATUS};
pub use form::{Selection, Statement, ping};
pub use login::{ACCOUNT, CLOCK, OWN_ADDRESS, PATHS, READ_LOCALLY, SET_UP_SESSION, VARIABLES};
pub use optional::{
    BINLOG_STATUS, CHANNELS, DEADLOCKS, FILE_EVENTS, FILE_TIMES, GROUP_MEMBER, MASTER_STATUS,
    REPLICA_STATUS, SLAVE_STATUS, STATEMENT_TIMES, SWITCHED_OFF,
};
pub use sessions::{
    MARIADB_ALL_SESSIONS, MARIADB_BUSY_SESSIONS, MARIADB_RECENT_SESSIONS, MYSQL_ALL_SESSIONS,
    MYSQL_BUSY_SESSIONS, MYSQL_RECENT_SESSIONS,
};
pub use who::{
    INNODB_BLOCKERS, INNODB_TRANSACTIONS, METADATA_LOCK_INFO, METADATA_LOCKS, OPEN_TRANSACTIONS,
    THREAD_IDS,
};
