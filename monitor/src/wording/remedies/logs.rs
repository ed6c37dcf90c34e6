//! Remedies that concern the redo log and the binlog.

use super::{Advised, storage};
use crate::{
    model::{Device, GroupCommit, Role, StoragePart},
    wording::{tuning::delay_may_serve_replicas, units},
};

/// In an empty directory a server may make a new log, and never apply the old one.
pub fn for_slow_log(
    log: Role,
    device: Option<&Device>,
    part: Option<StoragePart>,
    server: Advised,
) -> String {
    let commit_setting =
        server.0.settings.as_ref().and_then(|settings| settings.innodb_flush_log_at_trx_commit);
    let holds_both =
        |it: &Device| it.holds.contains(&Role::Redo) && it.holds.contains(&Role::Binlog);
    let remedy = match log {
        _ if server.is_managed() => {
            return "Commit more rows at once, or get faster storage or more IOPS from the provider.".into();
        }
        _ if server.has_binlog() && device.is_some_and(holds_both) => {
            "move both logs to a faster disk: shut down cleanly, move their files, and put the new \
             paths into innodb_log_group_home_dir, log_bin and its index."
        }
        Role::Binlog => {
            "move the binlog to a faster disk: shut down cleanly, move its files, and put the new path \
             into log_bin and its index."
        }
        _ => {
            "move the redo log to a faster disk: shut down cleanly, move its files, and set \
             innodb_log_group_home_dir."
        }
    };
    let lax = " innodb_flush_log_at_trx_commit=2 skips the sync, but a power cut then loses a second of commits.";
    let lax = if !server.has_binlog() && commit_setting == Some(1) { lax } else { "" };
    format!("{} {remedy}{lax}", storage::for_a_slow_part(part))
}

pub fn for_checkpoint(server: Advised) -> String {
    let (name, is_online) = match server.is_mysql_since((8, 0, 30)) {
        true => ("innodb_redo_log_capacity", true),
        false => ("innodb_log_file_size", server.is_mariadb() && server.release() >= (10, 9, 0)),
    };
    let now = server.number(name).map(|bytes| format!(" from {}", units::bytes(bytes as f64)));
    let restart = if is_online { "" } else { ", and restart cleanly" };
    format!(
        "Raise {name}{}{}, as far as the disk has room{restart}. If that is not enough, the data files \
         need a faster disk.",
        now.unwrap_or_default(),
        server.place()
    )
}

pub fn for_delay(server: Advised) -> String {
    let ([delay, count], place) = (GroupCommit::variables(server.flavor()), server.place());
    let change =
        format!("{delay}{place} (0 turns it off), or set {count} below the number of writers.");
    match delay_may_serve_replicas(server.0.has_replicas) {
        Some(first) => format!("{first} If they can do without it, lower {change}"),
        None => format!("Lower {change}"),
    }
}

pub fn for_large_transactions(server: Advised) -> String {
    let image = match server.value("binlog_row_image") {
        Some("MINIMAL") => "",
        _ => " binlog_row_image=MINIMAL helps, if no reader of the binlog needs whole rows.",
    };
    format!(
        "Split the large writes into batches of a few thousand rows, if they need not be atomic.{image}"
    )
}

pub fn for_rotations(server: Advised) -> String {
    const LARGEST_BINLOG: u64 = 1 << 30;

    match server.number("max_binlog_size") {
        Some(bytes) if bytes >= LARGEST_BINLOG || server.is_managed() => {
            "Run FLUSH LOGS less often.".into()
        }
        _ => "Raise max_binlog_size, whose default is 1G, and run FLUSH LOGS less often.".into(),
    }
}

/// A purge first writes a file, for which it would wait like everything else.
pub fn for_full_disk(server: Advised) -> String {
    let purge = " Then PURGE BINARY LOGS can work, for those that replicas and backups have.";
    let purge = if server.has_binlog() { purge } else { "" };
    format!(
        "Grow the volume, or free a few megabytes without touching the server's own files.{purge}"
    )
}

pub const FOR_A_LONG_ROTATION: &str = "A rotation also deletes expired binlogs. Purge them in smaller steps at a quiet \
                                       time, once replicas and backups have them.";

pub fn for_the_unknown(server: Advised) -> String {
    let host = if server.is_managed() { "its provider's events" } else { "dmesg" };
    format!(
        "While it lasts, one SHOW ENGINE INNODB STATUS lists the waits for AUTO-INC locks and for latches. \
         Also read the error log and {host}."
    )
}
