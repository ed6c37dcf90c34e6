//! The sections on what commits wait for.

use serde::Serialize;

use super::{
    rounded,
    signals::{SignalsJson, of_section},
};
use crate::{
    analysis,
    analysis::{Account, CommitStatement, LayerKind},
    model::{Context, Interval, Section, Signal, Syncs},
    wording::Words,
};

#[derive(Serialize)]
pub struct CommitsJson {
    latency_us: Option<f64>,
    latency_source: Option<&'static str>,
    latency_unknown_because: Option<String>,
    write_latency_us: Option<f64>,
    #[serde(flatten)]
    signals: SignalsJson,
    group_commit_triggers: Option<TriggersJson>,
    server_lock_waiters: Option<f64>,
    replica_ack_us: Option<f64>,
    flow_control_ratio: Option<f64>,
    bytes_per_binlog_sync: Option<f64>,
    binlog_rotations: Option<u64>,
}

#[derive(Serialize)]
struct TriggersJson {
    count: u64,
    timeout: Option<u64>,
    lock_wait: Option<u64>,
}

#[derive(Serialize)]
pub struct LayersJson {
    transactions: Option<u64>,
    commit_groups: Option<u64>,
    syncs: Option<u64>,
    journal_commits: Option<u64>,
    device_flushes: Option<u64>,
}

impl CommitsJson {
    pub fn new(interval: &Interval, account: &Account) -> Self {
        let total = |signal| interval.signals.total(signal).map(|total| total as u64);
        let latency = analysis::commit_latency(interval);
        Self {
            latency_us: latency.ok().map(|latency| rounded(latency.mean_us)),
            latency_source: latency.ok().map(|latency| match latency.source {
                CommitStatement::Commit => "COMMIT",
                CommitStatement::AutocommitWrite => "autocommit writes",
                CommitStatement::PreparedStatement => "prepared statements",
            }),
            latency_unknown_because: latency.err().map(|reason| reason.words()),
            write_latency_us: account.write_time().map(|time| rounded(time.0)),
            signals: of_section(Section::Commits, &interval.signals),
            group_commit_triggers: total(Signal::TriggerCount).map(|count| TriggersJson {
                count,
                timeout: total(Signal::TriggerTimeout),
                lock_wait: total(Signal::TriggerLockWait),
            }),
            server_lock_waiters: analysis::server_lock_waiters(interval).map(|it| rounded(it.0)),
            replica_ack_us: interval.signals.per(Signal::AckMicros, Signal::Acks).map(rounded),
            flow_control_ratio: analysis::flow_control_share(interval).map(rounded),
            bytes_per_binlog_sync: analysis::bytes_per_binlog_sync(interval).map(rounded),
            binlog_rotations: interval.traced().map(Syncs::rotations),
        }
    }
}

impl LayersJson {
    pub fn new(interval: &Interval, context: &Context) -> Self {
        let count = |kind| analysis::layer(interval, kind, context).count.map(|count| count as u64);
        Self {
            transactions: count(LayerKind::Transactions),
            commit_groups: count(LayerKind::CommitGroups),
            syncs: count(LayerKind::Syncs),
            journal_commits: count(LayerKind::JournalCommits),
            device_flushes: count(LayerKind::DeviceFlushes),
        }
    }
}
