//! What the server's answers say of its channels, and of its binlog's filters.

use mysql_async::Row;

use crate::{
    model::{BinlogPosition, Channel, ChannelState, Flavor},
    mysql::{
        Profile,
        sql::{column, named_column},
        statements,
        statements::Statement,
    },
};

/// The ways to list a server's channels, to be tried in turn until one is allowed.
pub fn channel_statements(profile: &Profile) -> &'static [Statement] {
    match profile.flavor() {
        Flavor::MariaDB => &[statements::SLAVE_STATUS],
        _ if profile.version >= (8, 0, 22) => &[statements::REPLICA_STATUS, statements::CHANNELS],
        _ => &[statements::SLAVE_STATUS, statements::CHANNELS],
    }
}

pub fn has_source(rows: &[Row]) -> bool {
    !channels(rows).is_empty()
}

/// From any of `channel_statements`. Every member of a replication group has the group's two
/// channels, its primary too, so those are left out.
pub fn channels(rows: &[Row]) -> Vec<Channel> {
    let is_the_groups = |channel: &Channel| {
        matches!(&*channel.name, Channel::OF_A_GROUP | "group_replication_recovery")
    };
    rows.iter().map(channel).filter(|channel| !is_the_groups(channel)).collect()
}

/// Under its present name or its former.
pub fn status_column(row: &Row, name: &str) -> Option<String> {
    let old_name = name.replace("Replica", "Slave").replace("Source", "Master");
    named_column(row, name).or_else(|| named_column(row, &old_name))
}

/// In the source's binlog, how far a channel has received and how far it has applied.
pub fn positions(row: &Row) -> [BinlogPosition; 2] {
    let columns = [
        ["Source_Log_File", "Read_Source_Log_Pos"],
        ["Relay_Source_Log_File", "Exec_Source_Log_Pos"],
    ];
    columns.map(|names| {
        let [file, offset] = names.map(|name| status_column(row, name).unwrap_or_default());
        let file = file.rsplit('.').next().and_then(|number| number.parse().ok());
        BinlogPosition { file: file.unwrap_or(0), offset: offset.parse().unwrap_or(0) }
    })
}

pub fn channel(row: &Row) -> Channel {
    let text = |name| status_column(row, name);
    let number = |name| text(name)?.parse::<u64>().ok();
    let error = |name| number(name).filter(|&code| code != 0);
    let state =
        match (text("Replica_IO_Running").as_deref(), text("Replica_SQL_Running").as_deref()) {
            (Some("No"), _) | (_, Some("No")) => ChannelState::Stopped,
            (Some("Yes"), Some("Yes")) => ChannelState::Running,
            (Some("Connecting" | "Preparing"), _) => ChannelState::Connecting,
            _ => ChannelState::Unknown,
        };
    let (is_running, delay_seconds) =
        (state == ChannelState::Running, number("SQL_Delay").unwrap_or(0));
    // Whoever stops both threads, as a failover does, leaves the receiver's last error standing.
    let applies = text("Replica_SQL_Running").is_some_and(|runs| runs == "Yes");
    let of_the_receiver = error("Last_IO_Errno").filter(|_| applies);
    // Cut off from its source, it is behind only what it has received.
    let behind = number("Seconds_Behind_Source").filter(|_| is_running);
    Channel {
        name: text("Channel_Name").unwrap_or_default(),
        state,
        error: error("Last_SQL_Errno").or(of_the_receiver).filter(|_| !is_running),
        delay_seconds,
        lag_seconds: behind.map(|behind| behind.saturating_sub(delay_seconds)),
        queued: None,
    }
}

/// From `GROUP_MEMBER`, with whether it is a secondary. A primary without a queue has none.
pub fn group_channel(rows: &[Row], profile: &Profile) -> Option<(Channel, bool)> {
    let [role, state, queued] = [0, 1, 2].map(|index| column(rows.first()?, index));
    let queued = queued.and_then(|queued| queued.parse().ok());
    let state = match &*state? {
        "ONLINE" if role.as_deref() == Some("PRIMARY") && queued == Some(0) => return None,
        "OFFLINE" if profile.cluster().is_none() => return None,
        "ONLINE" | "RECOVERING" => ChannelState::Running,
        "OFFLINE" | "ERROR" => ChannelState::Stopped,
        _ => ChannelState::Unknown,
    };
    let channel = Channel { name: Channel::OF_A_GROUP.into(), state, queued, ..Channel::default() };
    Some((channel, role.as_deref() != Some("PRIMARY")))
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
