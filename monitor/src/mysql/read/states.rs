//! What a session is doing, by the state that it reports.

use crate::{model::Flavor, mysql::Profile};

/// Each activity with how its states begin, in lower case. The first match counts.
const STATES: &[(Activity, &[&str])] = &[
    // Every statement of MariaDB's ends in this.
    (Activity::Running, &["updating status"]),
    (
        Activity::Writing,
        &[
            "update",
            "updating",
            "init for update",
            "searching rows for update",
            "deleting from",
            "applying batch of row changes",
            "write_rows_log_event",
            "update_rows_log_event",
            "delete_rows_log_event",
        ],
    ),
    (
        Activity::Committing,
        &[
            "commit",
            "query end",
            "writing to binlog",
            "waiting for handler commit",
            "waiting for binlog group commit ticket",
            "waiting for certification",
            "waiting for preceding transaction to commit",
            "waiting for prior transaction to commit",
            "waiting for disk space",
            "waiting for someone to free space",
            "waiting for flow control",
            "waiting for toi ddl",
            "waiting to execute in isolation",
            "wsrep in pre-commit stage",
            "wsrep: committing",
            "wsrep: pre-commit",
            "wsrep: preparing to commit",
            "wsrep: replicating",
            "wsrep: write set replicated",
        ],
    ),
    (Activity::AwaitsAck, &["waiting for semi-sync ack"]),
    (Activity::AwaitsGlobalLock, &["waiting for global read lock", "waiting for commit lock"]),
    (Activity::AwaitsBackupLock, &["waiting for backup lock", "waiting for binlog lock"]),
    (
        Activity::AwaitsMetadataLock,
        &["waiting for table metadata lock", "waiting for schema metadata lock"],
    ),
    (Activity::AwaitsTableLevelLock, &["waiting for table level lock"]),
    (Activity::AwaitsTableFlush, &["waiting for table flush"]),
];

/// How the further states of a client begin in which it holds up no commit, and waits for none.
const ORDINARY: &[&str] = &[
    "after ",
    "alter",
    "analyz",
    "checking",
    "cleaning up",
    "closing tables",
    "converting",
    "copy",
    "creating",
    "enabling keys",
    "end",
    "executing",
    "filling schema table",
    "freeing items",
    "fulltext",
    "init",
    "invalidating query cache",
    "logging slow query",
    "login",
    "opening table",
    "optimizing",
    "preparing",
    "reading from net",
    "receiving from client",
    "removing",
    "rename",
    "reset for next command",
    "sending",
    "setup",
    "sorting",
    "starting",
    "statistics",
    "storing",
    "system lock",
    "table lock",
    "unlocking tables",
    "user lock",
    "user sleep",
    "waiting for gtid",
    "waiting for query cache",
    "waiting for the replica sql",
    "waiting for the slave sql",
    "waiting in master_gtid_wait",
    "writing to net",
];

/// How the name or command of a client's session ends.
pub const CLIENTS: &[&str] = &["one_connection", "query", "execute"];
/// A replica, or another reader of the binlog.
pub const BINLOG_READER: &str = "binlog dump";
/// How the name or command of a replica's appliers ends. With workers, the first hands out work.
pub const COORDINATORS: &[&str] = &["replica_sql", "slave_sql"];
pub const WORKERS: &[&str] = &["replica_worker", "slave_worker"];
const RESTING: &[&str] = &["waiting", "has read all relay log", "reading event", "suspending"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Resting,
    /// Anything else, such as reading. It may be waiting for a row lock.
    Running,
    /// A client in a state that is not listed here, which may be a wait.
    Unknown,
    Writing,
    Committing,
    AwaitsAck,
    AwaitsGlobalLock,
    AwaitsBackupLock,
    AwaitsMetadataLock,
    AwaitsTableLevelLock,
    AwaitsTableFlush,
}

pub fn is_one_of(kinds: &[&str], kind: &str) -> bool {
    kinds.iter().any(|end| kind.ends_with(end))
}

/// Older servers stay in their first state for the whole of a COMMIT statement. MariaDB gained the
/// state within its series, so only the releases that were seen to have it, and later series,
/// count.
fn has_commit_state(profile: &Profile) -> bool {
    match (profile.flavor(), profile.version) {
        (Flavor::MariaDB, (10, 11, patch)) => patch >= 18,
        (Flavor::MariaDB, (11, 8, patch)) => patch >= 9,
        (Flavor::MariaDB, (major, ..)) => major >= 13,
        (_, version) => version >= (8, 0, 0),
    }
}

/// Without a binlog, MariaDB lets a commit go on while another thread syncs for it. It then waits
/// in its statement's last state, before it answers.
fn awaits_a_deferred_sync(state: &str, profile: &Profile) -> bool {
    state == "updating status"
        && profile.flavor() == Flavor::MariaDB
        && profile.version >= (10, 6, 0)
        && !profile.variables.is_on("log_bin")
}

pub fn activity(kind: &str, state: &str, profile: &Profile) -> Activity {
    match awaits_a_deferred_sync(state, profile) {
        true => Activity::Committing,
        false => by_the_table(kind, state, has_commit_state(profile)),
    }
}

fn by_the_table(kind: &str, state: &str, has_commit_state: bool) -> Activity {
    let known =
        STATES.iter().find(|(_, starts)| starts.iter().any(|start| state.starts_with(start)));
    if let Some(&(activity, _)) = known {
        activity
    } else if is_one_of(CLIENTS, kind)
        && !state.is_empty()
        && !ORDINARY.iter().any(|start| state.starts_with(start))
    {
        Activity::Unknown
    } else if RESTING.iter().any(|words| state.contains(words)) {
        Activity::Resting
    } else if is_one_of(COORDINATORS, kind) || is_one_of(WORKERS, kind) {
        // Also one that reports no state.
        Activity::Writing
    } else if state == "starting" && !has_commit_state {
        Activity::Committing
    } else if state.is_empty() {
        Activity::Resting
    } else {
        Activity::Running
    }
}

#[cfg(test)]
mod tests {
    use super::{Activity::*, *};

    #[test]
    fn a_sessions_state_tells_what_it_does() {
        let (client, worker) = ("thread/sql/one_connection", "thread/sql/replica_worker");
        for (kind, state, expected) in [
            (client, "waiting for handler commit", Committing),
            (client, "waiting for global read lock", AwaitsGlobalLock),
            (client, "waiting for table metadata lock", AwaitsMetadataLock),
            (client, "executing", Running),
            (client, "starting", Running),
            (client, "", Resting),
            (client, "wsrep: replicating and certifying write set(9)", Committing),
            (client, "waiting for binlog lock", AwaitsBackupLock),
            (client, "waiting for something new", Unknown),
            (
                "binlog dump",
                "source has sent all binlog to replica; waiting for more updates",
                Resting,
            ),
            ("thread/sql/event_scheduler", "waiting on empty queue", Resting),
            (worker, "waiting for an event from coordinator", Resting),
            (worker, "waiting for preceding transaction to commit", Committing),
            (worker, "opening tables", Writing),
            ("slave_sql", "slave has read all relay log; waiting for more updates", Resting),
            ("slave_io", "queueing master event to the relay log", Running),
            ("query", "commit", Committing),
            ("query", "waiting for semi-sync ack from slave", AwaitsAck),
            ("query", "updating", Writing),
            ("query", "updating status", Running),
        ] {
            assert_eq!(by_the_table(kind, state, true), expected, "{kind}: {state}");
        }
    }
}
