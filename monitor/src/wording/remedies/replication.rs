//! Remedies for a replica, and for a source or a cluster that waits for one.

use super::Advised;
use crate::model::{Channel, ChannelState};

pub const FOR_FLOW_CONTROL: &str = "Find the member with the longest queue to apply, and give it more applier threads or a faster disk.";

pub const FOR_A_SLOW_ACK: &str =
    "Check the network to the semi-sync replica and its relay log's disk, or add a nearer replica.";

pub fn for_missing_ack(server: Advised) -> String {
    let timeout = match server.value("rpl_semi_sync_source_timeout") {
        Some(_) => "rpl_semi_sync_source_timeout",
        None => "rpl_semi_sync_master_timeout",
    };
    format!(
        "Bring the replica back. A lower {timeout} gives up sooner, but a failover then loses what the \
         replica lacks."
    )
}

pub fn for_channel(channel: &Channel, server: Advised) -> String {
    let replica = if server.is_mysql_since((8, 0, 22)) { "REPLICA" } else { "SLAVE" };
    let start = if server.is_managed() {
        "start it through the provider".into()
    } else {
        format!("START {replica}")
    };
    let start =
        if channel.name.is_empty() { start } else { format!("{start} for that channel alone") };
    match (channel.state, channel.error) {
        _ if channel.name == Channel::OF_A_GROUP => {
            "The error log says why it left the group. Mend that before it joins again.".into()
        }
        _ if channel.name == Channel::OF_MARIADB_NAMED => format!(
            "The error log names it, and any error to mend. Only if it is still meant to replicate, {start}."
        ),
        (ChannelState::Connecting, _) => format!(
            "Check that the source is up, and takes the replica's login. SHOW {replica} STATUS has the message."
        ),
        (_, Some(_)) => format!(
            "Mend what SHOW {replica} STATUS names. Then, if it is still meant to replicate, {start}. Skipping a transaction would \
             leave the replica different from its source."
        ),
        (_, None) => format!(
            "Find out what stopped it, such as a backup or a failover. Only if it is still meant to \
             replicate, {start}."
        ),
    }
}

pub fn for_serial_apply(workers: Option<f64>, server: Advised) -> String {
    let has_workers = workers.is_some_and(|workers| workers.round() > 1.0);
    let (mut changes, order) = match server.is_mariadb() {
        true => (on_mariadb(has_workers, server), None),
        false => on_mysql(has_workers, server),
    };
    if !changes.is_empty() {
        changes.extend(order);
        return format!(
            "Stop replication, set {}{}, and start it again.",
            changes.join(" and "),
            server.place()
        );
    } else if server.is_mariadb() {
        return "It applies in parallel what it can. DDL, and transactions on the same rows or on \
                tables other than InnoDB's, stay serial: change those on the source."
            .into();
    }
    let first =
        order.map(|order| format!(" First set {order} on the replica.")).unwrap_or_default();
    let on_5_7 = if server.is_mysql_since((8, 0, 0)) {
        ""
    } else {
        "transaction_write_set_extraction=XXHASH64 and "
    };
    format!(
        "The source marks its transactions as dependent.{first} Give tables primary keys, and on a source \
         from 5.7.25 to 8.3 set {on_5_7}binlog_transaction_dependency_tracking=WRITESET."
    )
}

fn on_mariadb(has_workers: bool, server: Advised) -> Vec<String> {
    let mode = server.value("slave_parallel_mode");
    let is_optimistic = mode
        .map_or(server.release() >= (10, 5, 1), |mode| matches!(mode, "optimistic" | "aggressive"));
    let threads = (!has_workers).then(|| "slave_parallel_threads to 8 or so".into());
    threads
        .into_iter()
        .chain((!is_optimistic).then(|| "slave_parallel_mode=optimistic".into()))
        .collect()
}

/// With the setting without which readers would then see states that the source never had.
fn on_mysql(has_workers: bool, server: Advised) -> (Vec<String>, Option<String>) {
    let side = if server.is_mysql_since((8, 0, 26)) { "replica" } else { "slave" };
    // Both are the defaults from that version on.
    let has = |name: &str, wanted| {
        server
            .value(&format!("{side}_{name}"))
            .map_or(server.is_mysql_since((8, 0, 27)), |value| value == wanted)
    };
    let mut changes =
        Vec::from_iter((!has_workers).then(|| format!("{side}_parallel_workers to 8 or so")));
    if !has("parallel_type", "LOGICAL_CLOCK") {
        changes.push(format!("{side}_parallel_type=LOGICAL_CLOCK"));
    }
    let is_logged = server.has_binlog() && server.value("log_slave_updates") == Some("1");
    let needs = if is_logged || server.is_mysql_since((8, 0, 19)) {
        ""
    } else {
        " (which needs log_bin and log_slave_updates)"
    };
    let order = format!("{side}_preserve_commit_order=ON{needs}");
    (changes, (!has("preserve_commit_order", "1")).then_some(order))
}
