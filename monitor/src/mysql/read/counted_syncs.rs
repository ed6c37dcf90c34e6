//! Sync counts from the server's own counters, for when there is no probe.

use super::optional::Unanswered;
use crate::{
    model::{CountedSyncs, Notice, Role},
    mysql::{NamedValues, Profile},
};

/// The redo log is opened `O_DSYNC`.
pub fn log_writes_are_syncs(variables: &NamedValues) -> bool {
    match variables.has("innodb_log_file_write_through") {
        true => variables.is_on("innodb_log_file_write_through"),
        false => variables.text("innodb_flush_method") == Some("O_DSYNC"),
    }
}

/// Adds a notice for what the counts leave out.
pub fn read(
    profile: &Profile,
    status: &NamedValues,
    file_events: Result<NamedValues, Unanswered>,
    notices: &mut Vec<Notice>,
) -> CountedSyncs {
    let mut counted = CountedSyncs::default();
    let mut caveat = None;

    let log_fsyncs = status.number("innodb_os_log_fsyncs");
    let mut redo = log_fsyncs;
    if log_writes_are_syncs(&profile.variables)
        && let Some(writes) = status.number("innodb_log_writes")
    {
        redo = Some(writes + log_fsyncs.unwrap_or(0));
    }
    if let Some(count) = redo {
        counted.roles.insert(Role::Redo, count);
    } else {
        caveat = Some(Notice::RedoSyncsCountedAsOther);
    }
    // This counter includes the log's.
    if let Some(all) = status.number("innodb_data_fsyncs") {
        counted.roles.insert(Role::Other, all.saturating_sub(log_fsyncs.unwrap_or(0)));
    } else {
        counted.partial = true;
    }

    let is_late = matches!(file_events, Err(Unanswered::Late));
    let events = file_events.unwrap_or_default();
    if let Some(count @ 1..) = events.number("relaylog") {
        counted.roles.insert(Role::Relay, count);
    }
    let settings = profile.settings();
    if settings.has_binlog_files()
        && let Some(every @ 1..) = settings.sync_binlog
    {
        let by_groups = status.number("binlog_group_commits").map(|groups| groups / every);
        if let Some(count) = by_groups.or(events.number("binlog")) {
            counted.roles.insert(Role::Binlog, count);
        } else {
            counted.partial = true;
            if !is_late {
                caveat = Some(Notice::BinlogSyncsUnknown);
            }
        }
    }
    notices.extend(caveat);
    counted
}
