//! Remedies for locks. Advice to KILL goes only to a session that is known to be the right one.

use super::Advised;
use crate::model::{Flavor, LockHolder, ServerLock};

fn where_to_find_the_blocker(server: Advised) -> &'static str {
    match server.release() {
        _ if server.is_mariadb() => "information_schema.INNODB_LOCK_WAITS shows who blocks whom.",
        (5, 7, _) | (8, 0, 40..) | (9, 1.., _) | (10.., _, _) => {
            "sys.innodb_lock_waits shows who blocks whom."
        }
        // That view reads `data_locks`, which can stop every transaction there (Bug #111082).
        _ => "Look for an old transaction in information_schema.INNODB_TRX.",
    }
}

pub fn for_lock(lock: ServerLock, holder: Option<&LockHolder>, server: Advised) -> String {
    const ON_A_TABLE: &str = "It is usually an open transaction, a long SELECT, a dump or DDL";

    let (statement, way_out) = match (lock, server.flavor()) {
        (ServerLock::Table, _) => {
            return match holder {
                Some(LockHolder { session, .. }) => {
                    format!(
                        "Have session {session} finish. {ON_A_TABLE}. KILL {session} rolls back its work."
                    )
                }
                None => format!(
                    "Let the holder finish. {ON_A_TABLE}. If SHOW PROCESSLIST has an ALTER waiting, KILL \
                     QUERY on it frees the rest, but undoes its work so far."
                ),
            };
        }
        (ServerLock::TableLevel, _) => {
            return "Let the long statement or LOCK TABLES on that table end. In InnoDB, a reader would \
                    not stop the table's writers."
                .into();
        }
        (ServerLock::TableFlush, _) => {
            return "Let the oldest statement on that table in SHOW PROCESSLIST end. Ending the FLUSH TABLES \
                    frees nobody, and KILL QUERY on a write rolls it back."
                .into();
        }
        (ServerLock::GlobalRead, _) => ("FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES"),
        (ServerLock::Backup, Flavor::MariaDB) => {
            ("BACKUP STAGE or FLUSH TABLES WITH READ LOCK", "finish")
        }
        (ServerLock::Backup, Flavor::Percona) => ("LOCK … FOR BACKUP", "finish"),
        (ServerLock::Backup, Flavor::MySQL) => ("LOCK INSTANCE FOR BACKUP", "UNLOCK INSTANCE"),
    };
    match holder.filter(|holder| holder.lock.is_some()) {
        Some(LockHolder { session, is_waiting: true, .. }) => format!(
            "Session {session}, usually a backup, waits for a long statement. KILL QUERY {session} \
             withdraws its lock and fails only that request. Killing a write would roll it back."
        ),
        Some(LockHolder { session, .. }) => format!(
            "Have session {session} {way_out}. It is usually a backup, by {statement}. KILL {session} \
             spoils the backup."
        ),
        None => format!(
            "Look in SHOW PROCESSLIST for a backup, by {statement}: idle, or waiting behind a long \
             write. Let it finish, or KILL that backup, not the write."
        ),
    }
}

pub const FOR_DEADLOCKS: &str = "Have transactions lock their rows in one order, and retry those that fail. \
                                 innodb_print_all_deadlocks=ON logs each deadlock, with its statements.";

pub const FOR_LOCKING_SCANS: &str = "Look in SHOW PROCESSLIST for an UPDATE or DELETE, and see with EXPLAIN whether it uses \
                                     an index. Without one, it locks every row that it reads.";

pub const FOR_AN_AUTO_INCREMENT_LOCK: &str = "An INSERT … SELECT or LOAD DATA keeps that lock until it ends, so insert in small \
                                              batches. innodb_autoinc_lock_mode=2 avoids it, but needs binlog_format=ROW and a restart, and one statement's ids may then have gaps.";

pub fn for_hot_rows(server: Advised) -> String {
    format!(
        "Commit sooner after touching a hot row, or spread its updates over several rows. {}",
        where_to_find_the_blocker(server)
    )
}

/// On MySQL the session is only the likeliest.
pub fn for_an_open_transaction(blocker: Option<&LockHolder>, server: Advised) -> String {
    match blocker {
        Some(LockHolder { session, .. }) if server.is_mariadb() => {
            format!("Have session {session} commit. KILL {session} rolls back its work.")
        }
        Some(LockHolder { session, .. }) => format!(
            "Have session {session} commit. Before a KILL, which rolls back its work, make sure that it is the blocker. {}",
            where_to_find_the_blocker(server)
        ),
        None => format!(
            "Have the blocker commit, since KILL rolls it back. {}",
            where_to_find_the_blocker(server)
        ),
    }
}
