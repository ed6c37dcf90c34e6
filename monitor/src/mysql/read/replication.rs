//! Whether a server replicates from a source, how far it is behind, and whether its binlog is filtered.

use mysql_async::Row;

use crate::{
    model::Flavor,
    mysql::{Profile, sql::named_column, statements, statements::Statement},
};

/// The ways to list a server's channels, to be tried in turn until one is allowed.
pub fn channel_statements(profile: &Profile) -> &'static [Statement] {
    match profile.flavor() {
        Flavor::MariaDB => &[statements::SLAVE_STATUS],
        _ if profile.version >= (8, 0, 22) => &[statements::REPLICA_STATUS, statements::CHANNELS],
        _ => &[statements::SLAVE_STATUS, statements::CHANNELS],
    }
}

/// Every member of a replication group has the group's two channels, its primary too.
pub fn has_source(channels: &[Row]) -> bool {
    channels.iter().any(|channel| {
        let name = named_column(channel, "Channel_Name").unwrap_or_default();
        !matches!(&*name, "group_replication_applier" | "group_replication_recovery")
    })
}

/// Of the channel that is furthest behind. One that is stopped has none.
pub fn lag_seconds(channels: &[Row]) -> Option<u64> {
    let names = ["Seconds_Behind_Source", "Seconds_Behind_Master"];
    let lags = channels.iter().flat_map(|channel| names.map(|name| named_column(channel, name)));
    lags.flatten().filter_map(|lag| lag.parse().ok()).max()
}

/// The privilege that listing the channels needs.
pub fn channel_privilege(flavor: Flavor) -> &'static str {
    if flavor == Flavor::MariaDB { "SLAVE MONITOR" } else { "REPLICATION CLIENT" }
}

pub fn binlog_statement(profile: &Profile) -> Statement {
    if profile.flavor() != Flavor::MariaDB && profile.version >= (8, 2, 0) {
        statements::BINLOG_STATUS
    } else {
        statements::MASTER_STATUS
    }
}

/// The privilege that `binlog_statement` needs.
pub fn binlog_privilege(flavor: Flavor) -> &'static str {
    if flavor == Flavor::MariaDB { "BINLOG MONITOR" } else { "REPLICATION CLIENT" }
}

pub fn has_filters(binlog_status: &[Row]) -> bool {
    let is_set = |row, name| named_column(row, name).is_some_and(|list| !list.is_empty());
    binlog_status.iter().any(|row| is_set(row, "Binlog_Do_DB") || is_set(row, "Binlog_Ignore_DB"))
}
