//! What one commit group waits for on its way through the logs, without a probe on that way.
//!
//! A group waits for each durable log's sync, the commit delay and a replica's acknowledgement.
//! Each of these has a known mean, and a known number a second. One that is rarer than groups
//! counts in proportion, and one that is commoner counts once. InnoDB also syncs the redo log with
//! nobody waiting, and a group that finds such a sync under way has to sit that out too.

use crate::model::{Commits, Context, Flavor, Interval, Role, Signal, ratio};

/// The parts are in microseconds a group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CommitPath {
    pub groups_per_second: f64,
    /// In the logs' syncs, less their wait for a core where that is known.
    pub syncing: f64,
    pub waiting_for_cpu: f64,
    pub delay: f64,
    pub ack: f64,
    pub rotation: f64,
    /// `None` when commits wait for no sync, or its length is unknown.
    pub log_sync: Option<LogSync>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogSync {
    /// The log that costs a group the most.
    pub role: Role,
    /// Its mean sync, and only the storage's part if `is_split`.
    pub micros: f64,
    pub is_split: bool,
}

/// The mean sync of one log.
struct TimedLog {
    sync: LogSync,
    per_second: f64,
    running_us: f64,
    waiting_for_cpu_us: f64,
}

impl CommitPath {
    pub fn micros(&self) -> f64 {
        self.syncing + self.waiting_for_cpu + self.delay + self.ack + self.rotation
    }

    /// The share of the time for which some group is on its way. Groups overlap in a busy server.
    pub fn occupancy(&self) -> f64 {
        (self.micros() * self.groups_per_second / 1e6).min(1.0)
    }

    fn per_group(&self, per_second: f64) -> f64 {
        (per_second / self.groups_per_second).min(1.0)
    }

    fn add_logs(&mut self, logs: impl Iterator<Item = TimedLog>) {
        let mut longest_us = 0.0;
        for log in logs {
            let busy = (log.per_second * log.sync.micros / 1e6).min(1.0);
            let at_most = if log.sync.role == Role::Redo { 1.0 + busy } else { 1.0 };
            let times = (log.per_second / self.groups_per_second).min(at_most);
            self.syncing += times * (log.sync.micros + log.running_us);
            self.waiting_for_cpu += times * log.waiting_for_cpu_us;
            if times * log.sync.micros > longest_us {
                (longest_us, self.log_sync) = (times * log.sync.micros, Some(log.sync));
            }
        }
    }
}

impl Interval {
    /// `None` unless something is known to have committed.
    pub(super) fn commit_path(&self, context: &Context) -> Option<CommitPath> {
        let transactions = self.commit_rate().filter(|&rate| rate > 0.0)?;
        let groups_per_second = transactions / self.commits_a_group(context);
        let mut path = CommitPath { groups_per_second, ..CommitPath::default() };
        path.add_logs(awaited_logs(context).filter_map(|role| self.log(role)));
        if let Some(delay_us) = context.commit_delay_us() {
            path.delay = delay_us as f64 * self.share_that_times_out(&path, context);
        }
        if let (Some(mean_us), Some(acks)) =
            (self.signals.per(Signal::AckMicros, Signal::Acks), self.signals.rate(Signal::Acks))
        {
            // The groups that queue behind a wait share the next acknowledgement.
            let awaiting = (acks * mean_us / 1e6).min(1.0);
            path.ack = mean_us * path.per_group(acks).max(awaiting);
        }
        if let Some(syncs) = self.traced() {
            let groups = groups_per_second * syncs.seconds;
            path.rotation = ratio(syncs.rotating_us(), groups).unwrap_or(0.0);
        }
        Some(path)
    }

    /// Where nothing tells the groups' size, each commit counts as one.
    pub(super) fn commits_a_group(&self, context: &Context) -> f64 {
        if let Some(size) = self.trusted_commits().and_then(Commits::mean_group_size)
            && context.group_role() == Role::Binlog
        {
            return size;
        }
        let counted = self.transactions_per_second().zip(self.signals.rate(Signal::CommitGroups));
        let counted = counted.and_then(|(transactions, groups)| ratio(transactions, groups));
        // A log that is synced once a second says nothing of groups.
        let is_synced = awaited_logs(context).any(|role| role == context.group_role());
        let synced =
            super::groups::group_size(self, context).filter(|_| is_synced).map(|size| size.mean);
        synced.or(counted).or(self.commits_a_counted_sync(context)).unwrap_or(1.0).max(1.0)
    }

    /// MariaDB counts its redo syncs only together with the much rarer ones of its data files.
    fn commits_a_counted_sync(&self, context: &Context) -> Option<f64> {
        let is_awaited = context.server.as_ref()?.flavor == Flavor::MariaDB
            && awaited_logs(context).any(|role| role == Role::Redo);
        self.transactions_per(Role::Other).filter(|_| is_awaited && self.traced().is_none())
    }

    fn log(&self, role: Role) -> Option<TimedLog> {
        let whole = |micros, per_second| TimedLog {
            sync: LogSync { role, micros, is_split: false },
            per_second,
            running_us: 0.0,
            waiting_for_cpu_us: 0.0,
        };
        let Some(syncs) = self.traced() else {
            let (count, micros) = match role {
                Role::Binlog => (Signal::BinlogSyncs, Signal::BinlogSyncMicros),
                _ => (Signal::RedoSyncs, Signal::RedoSyncMicros),
            };
            return Some(whole(self.signals.per(micros, count)?, self.signals.rate(count)?));
        };
        let stats = syncs.of_roles(&[role]);
        let per_second = ratio(stats.count as f64, syncs.seconds)?;
        let Some(time) = stats.time() else {
            return Some(whole(stats.histogram.latency()?.mean, per_second));
        };
        Some(TimedLog {
            sync: LogSync { role, micros: time.storage, is_split: true },
            per_second,
            running_us: time.running,
            waiting_for_cpu_us: time.waiting_for_cpu,
        })
    }

    /// Of the groups, those that wait out the whole delay. One that fills up before then does not.
    fn share_that_times_out(&self, path: &CommitPath, context: &Context) -> f64 {
        /// A mean this near the count is of groups that mostly reach it.
        const FILLED: f64 = 0.9;

        if let Some(timeouts) = self.signals.rate(Signal::TriggerTimeout) {
            return path.per_group(timeouts);
        }
        let setting = context.settings.as_ref().and_then(|settings| settings.group_commit);
        let count = setting.map_or(0, |setting| setting.count) as f64;
        // Where the groups are unknown, no more of them can have waited than fit into the time.
        let delay_seconds = context.commit_delay_us().unwrap_or(0) as f64 / 1e6;
        let at_most = path.per_group(1.0 / delay_seconds);
        let size = self.commits_a_group(context) / at_most;
        if count > 0.0 && size >= FILLED * count { 0.0 } else { at_most }
    }
}

/// The logs whose syncs commits wait for.
pub(super) fn awaited_logs(context: &Context) -> impl Iterator<Item = Role> {
    Role::LOGS.into_iter().filter(|&role| {
        context.settings.as_ref().is_some_and(|settings| match role {
            Role::Binlog => settings.has_binlog_files() && settings.sync_binlog > Some(0),
            _ => settings.redo_is_durable() == Some(true),
        })
    })
}
