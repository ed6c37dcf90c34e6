//! Counts the sessions that are writing or committing, from the states that they report.

use mysql_async::Row;

use crate::{
    model::Flavor,
    mysql::{Profile, sql::column},
};

/// How the state of a session that changes rows or commits begins, in lower case.
const WRITING: &[&str] = &[
    "update",
    "updating",
    "init for update",
    "searching rows for update",
    "deleting from",
    "commit",
    "query end",
    "writing to binlog",
    "waiting for handler commit",
    "waiting for binlog group commit ticket",
    "waiting for semi-sync ack",
    "waiting for certification",
    "waiting for global read lock",
    "waiting for commit lock",
    "waiting for backup lock",
    "waiting for preceding transaction to commit",
    "waiting for prior transaction to commit",
    "applying batch of row changes",
    "write_rows_log_event",
    "update_rows_log_event",
    "delete_rows_log_event",
];

/// How the name or command of a replica's applier ends.
const APPLIERS: &[&str] = &["replica_sql", "replica_worker", "slave_sql", "slave_worker"];
/// An applier in any other state is applying, also one that reports none.
const APPLIER_RESTING: &[&str] = &["waiting", "has read all relay log", "reading event"];

/// Each row is a kind of session, a state, and how many are in it.
pub fn count(groups: &[Row], profile: &Profile) -> f64 {
    let has_commit_state = has_commit_state(profile);
    let mut writers = 0.0;
    for group in groups {
        let [kind, state, sessions] =
            [0, 1, 2].map(|index| column(group, index).unwrap_or_default().to_lowercase());
        if is_writing(&kind, &state, has_commit_state) {
            writers += sessions.parse().unwrap_or(0.0);
        }
    }
    writers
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

fn is_writing(kind: &str, state: &str, has_commit_state: bool) -> bool {
    // Every statement of MariaDB's ends in this.
    if state == "updating status" {
        return false;
    }
    if WRITING.iter().any(|start| state.starts_with(start)) {
        return true;
    }
    if APPLIERS.iter().any(|end| kind.ends_with(end)) {
        return !APPLIER_RESTING.iter().any(|words| state.contains(words));
    }
    !has_commit_state && state == "starting"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sessions_that_write_commit_or_apply_are_writers() {
        let client = "thread/sql/one_connection";
        for (kind, state, expected) in [
            (client, "waiting for handler commit", true),
            (client, "waiting for global read lock", true),
            (client, "executing", false),
            (client, "starting", false),
            (client, "source has sent all binlog to replica; waiting for more updates", false),
            ("thread/sql/event_scheduler", "waiting on empty queue", false),
            ("thread/sql/replica_worker", "waiting for an event from coordinator", false),
            ("thread/sql/replica_worker", "waiting for preceding transaction to commit", true),
            ("thread/sql/replica_worker", "opening tables", true),
            ("slave_sql", "slave has read all relay log; waiting for more updates", false),
            ("slave_io", "queueing master event to the relay log", false),
            ("query", "commit", true),
            ("query", "sending data", false),
            ("query", "updating status", false),
        ] {
            assert_eq!(is_writing(kind, state, true), expected, "{kind}: {state}");
        }
    }
}
