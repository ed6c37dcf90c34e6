//! Sync counts from the server's own counters, for when there is no probe.

use super::errands::Unanswered;
use crate::model::Notice;
use crate::{
    model::{CountedSyncs, Role},
    mysql::{NamedValues, Profile},
};

/// The redo log is opened `O_DSYNC`.
pub fn log_writes_are_syncs(variables: &NamedValues) -> bool {
    match variables.has("innodb_log_file_write_through") {
        true => variables.is_on("innodb_log_file_write_through"),
        false => variables.text("innodb_flush_method") == Some("O_DSYNC"),
    }
}

/// The counts, and what they leave out.
pub fn read(
    profile: &Profile,
    status: &NamedValues,
    file_events: Result<NamedValues, Unanswered>,
) -> (CountedSyncs, Option<Notice>) {
    let variables = &profile.variables;
    let mut counted = CountedSyncs::default();
    let mut caveat = None;

    let log_writes = status.number("innodb_log_writes").filter(|_| log_writes_are_syncs(variables));
    let log_fsyncs = status.number("innodb_os_log_fsyncs");
    if log_writes.is_some() || log_fsyncs.is_some() {
        counted.roles.insert(Role::Redo, log_writes.unwrap_or(0) + log_fsyncs.unwrap_or(0));
    } else {
        caveat = Some(Notice::RedoSyncsCountedAsOther);
    }
    match status.number("innodb_data_fsyncs") {
        Some(all) => {
            _ = counted.roles.insert(Role::Other, all.saturating_sub(log_fsyncs.unwrap_or(0)))
        }
        None => counted.partial = true,
    }

    let is_late = matches!(file_events, Err(Unanswered::Late));
    let events = file_events.unwrap_or_default();
    counted.roles.extend(events.number("relaylog").filter(|&n| n > 0).map(|n| (Role::Relay, n)));
    let sync_every = variables.number("sync_binlog").filter(|&every| every > 0);
    if let Some(every) = sync_every.filter(|_| profile.settings().has_binlog_files()) {
        let groups = status.number("binlog_group_commits").map(|groups| groups / every);
        match groups.or(events.number("binlog")) {
            Some(count) => _ = counted.roles.insert(Role::Binlog, count),
            None if is_late => counted.partial = true,
            None => {
                counted.partial = true;
                caveat = Some(Notice::BinlogSyncsUnknown);
            }
        }
    }
    (counted, caveat)
}
