//! Holds the manual to the statements, and the rest of the program to sending none.

use std::{fs, path::Path};

use super::{form::select, *};

const SELECTIONS: [Selection; 3] = [PATHS, OTHER_SETTINGS, SETTINGS];
const STATEMENTS: [Statement; 32] = [
    SET_UP_SESSION,
    READ_LOCALLY,
    VARIABLES,
    CLOCK,
    OWN_ADDRESS,
    STATUS,
    GTIDS,
    COMMIT_METRIC,
    MYSQL_BUSY_SESSIONS,
    MYSQL_RECENT_SESSIONS,
    MYSQL_ALL_SESSIONS,
    MARIADB_BUSY_SESSIONS,
    MARIADB_RECENT_SESSIONS,
    MARIADB_ALL_SESSIONS,
    STATEMENT_TIMES,
    FILE_EVENTS,
    FILE_TIMES,
    THREAD_IDS,
    METADATA_LOCKS,
    OPEN_TRANSACTIONS,
    METADATA_LOCK_INFO,
    INNODB_TRANSACTIONS,
    INNODB_BLOCKERS,
    DEADLOCKS,
    SWITCHED_OFF,
    BINLOG_STATUS,
    MASTER_STATUS,
    REPLICA_STATUS,
    SLAVE_STATUS,
    CHANNELS,
    GROUP_MEMBER,
    ACCOUNT,
];

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn the_manual_lists_every_statement() {
    let files = ["login", "counters", "optional", "sessions", "who"];
    let source = files.map(|name| read(&format!("src/mysql/statements/{name}.rs"))).concat();
    let defined = source.lines().filter(|line| line.starts_with("pub const ")).count();
    assert_eq!(defined, STATEMENTS.len() + SELECTIONS.len(), "add it to the lists above");

    let manual =
        read("../docs/internals/statements.md").split_whitespace().collect::<Vec<_>>().join(" ");
    let selections = SELECTIONS.map(|selection| select(selection.0));
    for text in STATEMENTS.map(Statement::text).iter().chain(&selections) {
        assert!(manual.contains(&format!("{text};")), "docs/internals/statements.md lacks: {text}");
    }
}

/// A connection sends nothing without the driver's `Queryable` in scope.
#[test]
fn only_the_statements_and_the_lab_can_send_a_statement() {
    let mut ahead = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = ahead.pop() {
        if path.ends_with("lab") || path.ends_with("statements/tests.rs") {
            continue;
        }
        if path.is_dir() {
            ahead.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|end| end == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            let can_send = source.contains("Queryable") || source.contains("mysql_async::prelude");
            assert_eq!(can_send, path.ends_with("mysql/statements/form.rs"), "{}", path.display());
        }
    }
}
