//! What one commit group waits for on its way through the logs.
//!
//! A group waits for each durable log's sync, the commit delay and a replica's acknowledgement.
//! Each of these has a known mean, and a known number a second. One that is rarer than groups
//! counts in proportion, and one that is commoner counts once. InnoDB also syncs the redo log with
//! nobody waiting, and a group that finds such a sync under way has to sit that out too.

use crate::{
    analysis::{group_size, trusted_commits},
    model::{Commits, Context, Flavor, Interval, Micros, PerSecond, Role, Signal, Stage, ratio},
};

/// The parts are those of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GroupPath {
    pub groups: PerSecond,
    pub size: f64,
    /// In the logs' syncs, less their wait for a core where that is known.
    pub syncing: Micros,
    pub waiting_for_cpu: Micros,
    pub delay: Micros,
    pub ack: Micros,
    pub rotation: Micros,
    /// `None` when commits wait for no sync, or its length is unknown.
    pub log_sync: Option<LogSync>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogSync {
    /// The log that costs a group the most.
    pub role: Role,
    /// Only the storage's part if `is_split`.
    pub mean: Micros,
    pub is_split: bool,
}

/// The mean sync of one log.
pub struct TimedLog {
    sync: LogSync,
    pub rate: PerSecond,
    running: Micros,
    pub waiting_for_cpu: Micros,
}

impl TimedLog {
    pub fn whole(&self) -> Micros {
        self.sync.mean + self.running + self.waiting_for_cpu
    }
}

impl GroupPath {
    pub fn time(&self) -> Micros {
        self.syncing + self.waiting_for_cpu + self.delay + self.ack + self.rotation
    }

    /// The share of the time for which some group is on its way. Groups overlap in a busy server.
    pub fn occupancy(&self) -> f64 {
        (self.time() * self.groups).0.min(1.0)
    }

    /// The share of the time for which rotations hold every step of the pipeline.
    pub fn rotating(&self) -> f64 {
        (self.rotation * self.groups).0.min(1.0)
    }

    /// Only its leader is sure to wait out a group's delay, since the others may join late.
    pub fn least_commit_time(&self) -> Micros {
        self.time() - self.delay * (1.0 - self.size.max(1.0).recip())
    }

    /// A commit that finds a group on its way first waits for most of that group's syncs. Groups of
    /// more than one show how often that happens, even where traffic comes in bursts.
    pub fn commit_time(&self) -> Micros {
        let queued = (0.75 * (1.0 - self.size.powi(-2))).max(self.occupancy() / 4.0);
        self.time() + (self.syncing + self.waiting_for_cpu) * queued
    }

    fn per_group(&self, rate: PerSecond) -> f64 {
        (rate.0 / self.groups.0).min(1.0)
    }

    fn add_logs(&mut self, logs: impl Iterator<Item = TimedLog>) {
        let mut longest = Micros::ZERO;
        for log in logs {
            let busy = (log.sync.mean * log.rate).0.min(1.0);
            let at_most = if log.sync.role == Role::Redo { 1.0 + busy } else { 1.0 };
            let times = (log.rate.0 / self.groups.0).min(at_most);
            self.syncing += (log.sync.mean + log.running) * times;
            self.waiting_for_cpu += log.waiting_for_cpu * times;
            if log.sync.mean * times > longest {
                (longest, self.log_sync) = (log.sync.mean * times, Some(log.sync));
            }
        }
    }
}

/// `None` unless something is known to have committed.
pub fn group_path(interval: &Interval, context: &Context) -> Option<GroupPath> {
    let transactions = interval.commit_rate().filter(|&rate| rate > 0.0)?;
    let size = commits_a_group(interval, context);
    let groups = PerSecond(transactions / size);
    let mut path = GroupPath { groups, size, ..GroupPath::default() };
    path.add_logs(context.awaited_logs().filter_map(|role| timed_log(interval, role)));
    if let Some(delay_us) = context.commit_delay_us() {
        path.delay = Micros(delay_us as f64) * share_that_times_out(interval, &path, context);
    }
    let signals = &interval.signals;
    if let Some(mean) = signals.per(Signal::AckMicros, Signal::Acks).map(Micros)
        && let Some(acks) = signals.rate(Signal::Acks).map(PerSecond)
    {
        // The groups that queue behind a wait share the next acknowledgement.
        path.ack = mean * path.per_group(acks).max((mean * acks).0.min(1.0));
    }
    if let Some(syncs) = interval.traced() {
        let whole_us =
            syncs.rotating_us() + signals.total(Signal::RotationWorkMicros).unwrap_or(0.0);
        path.rotation = Micros(ratio(whole_us, groups.0 * syncs.seconds).unwrap_or(0.0));
    }
    // The probes time these two. A sync's stage would also hold a rotation or a throttling.
    if let Some(commits) = trusted_commits(interval) {
        path.delay = commits.micros_in(Stage::Delay).map_or(path.delay, Micros);
        path.ack = commits.micros_in(Stage::ReplicaAck).map_or(path.ack, Micros);
    }
    Some(path)
}

/// Where nothing tells the groups' size, each commit counts as one.
pub fn commits_a_group(interval: &Interval, context: &Context) -> f64 {
    if let Some(size) = trusted_commits(interval).and_then(Commits::mean_group_size)
        && context.group_role() == Role::Binlog
    {
        return size;
    }
    let counted =
        interval.transactions_per_second().zip(interval.signals.rate(Signal::CommitGroups));
    let counted = counted.and_then(|(transactions, groups)| ratio(transactions, groups));
    // A log that is synced once a second says nothing of groups.
    let is_synced = context.awaited_logs().any(|role| role == context.group_role());
    let synced = group_size(interval, context).filter(|_| is_synced).map(|size| size.mean);
    synced.or(counted).or(commits_a_counted_sync(interval, context)).unwrap_or(1.0).max(1.0)
}

/// Of the time. Galera times the pauses, and Group Replication adds up those of its sessions.
pub fn flow_control_share(Interval { signals, .. }: &Interval) -> Option<f64> {
    let writers = signals.rate(Signal::ActiveWriters).map_or(1.0, |writers| writers.max(1.0));
    let of_each = signals.rate(Signal::PausedSessionMicros).map(|all| all / writers);
    Some((signals.rate(Signal::FlowControlMicros).or(of_each)? / 1e6).min(1.0))
}

/// MariaDB counts its redo syncs only together with the much rarer ones of its data files.
fn commits_a_counted_sync(interval: &Interval, context: &Context) -> Option<f64> {
    let is_awaited = context.server.as_ref()?.flavor == Flavor::MariaDB
        && context.awaited_logs().any(|role| role == Role::Redo);
    interval.transactions_per(Role::Other).filter(|_| is_awaited && interval.traced().is_none())
}

pub fn timed_log(interval: &Interval, role: Role) -> Option<TimedLog> {
    let whole = |micros, per_second| TimedLog {
        sync: LogSync { role, mean: Micros(micros), is_split: false },
        rate: PerSecond(per_second),
        running: Micros::ZERO,
        waiting_for_cpu: Micros::ZERO,
    };
    let Some(syncs) = interval.traced() else {
        let (count, micros) = match role {
            Role::Binlog => (Signal::BinlogSyncs, Signal::BinlogSyncMicros),
            _ => (Signal::RedoSyncs, Signal::RedoSyncMicros),
        };
        return Some(whole(interval.signals.per(micros, count)?, interval.signals.rate(count)?));
    };
    let stats = syncs.of_roles(&[role]);
    let per_second = ratio(stats.count as f64, syncs.seconds)?;
    let Some(time) = stats.time() else {
        return Some(whole(stats.histogram.latency()?.mean, per_second));
    };
    Some(TimedLog {
        sync: LogSync { role, mean: Micros(time.storage), is_split: true },
        rate: PerSecond(per_second),
        running: Micros(time.running),
        waiting_for_cpu: Micros(time.waiting_for_cpu),
    })
}

/// Of the groups, those that wait out the whole delay. One that fills up before then does not.
fn share_that_times_out(interval: &Interval, path: &GroupPath, context: &Context) -> f64 {
    /// A mean this near the count is of groups that mostly reach it.
    const FILLED: f64 = 0.9;

    if let Some(timeouts) = interval.signals.rate(Signal::TriggerTimeout) {
        return path.per_group(PerSecond(timeouts));
    }
    let setting = context.settings.as_ref().and_then(|settings| settings.group_commit);
    let count = setting.map_or(0, |setting| setting.count) as f64;
    // Where the groups are unknown, no more of them can have waited than fit into the time.
    let at_most = path.per_group(PerSecond(1e6 / context.commit_delay_us().unwrap_or(0) as f64));
    let size = commits_a_group(interval, context) / at_most;
    if count > 0.0 && size >= FILLED * count { 0.0 } else { at_most }
}
