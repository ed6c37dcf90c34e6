//! Divides the writers' time among the things that they wait for.
//!
//! Three kinds of evidence each take their share of what the ones before have left:
//!
//! 1. Stalls and flow control are timed, and the sessions that wait for locks are counted.
//! 2. The commit path gets the time for which it is occupied, out of the time for which there are
//!    writers at all.
//! 3. What remains was spent outside the syncs. It goes to a shortage that is known to exist, and
//!    otherwise stays unexplained.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{
    CpuShortage,
    commit_path::{CommitPath, awaited_logs},
};
use crate::model::{Commits, Context, Hold, Interval, Role, ServerLock, Signal, Stall, ratio};

/// A mean of no more writers than this is a chance sighting or two.
const SEEN_WRITERS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    Stalls,
    FlowControl,
    ServerLock,
    RowLocks,
    LogSyncs,
    Cpu,
    Delay,
    ReplicaAck,
    Rotation,
    LargeTransactions,
    Checkpoint,
    /// Running statements, and whatever else is not seen.
    Other,
}

#[derive(Default)]
pub struct Breakdown {
    shares: BTreeMap<Wait, f64>,
    pub(super) path: Option<CommitPath>,
    /// The mean number of sessions that write, or wait for a lock.
    pub(super) writers: f64,
    /// The share of the time for which there is a writer.
    pub(super) demand: f64,
}

impl Breakdown {
    /// Largest first. They add up to 1, unless nobody writes.
    pub fn shares(&self) -> Vec<(Wait, f64)> {
        let mut shares = Vec::from_iter(self.shares.clone());
        shares.retain(|&(_, share)| share > 0.0);
        shares.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        shares
    }

    pub(super) fn share(&self, wait: Wait) -> f64 {
        self.shares.get(&wait).copied().unwrap_or(0.0)
    }

    /// Moves up to `share` of the whole, and returns how much that was.
    fn shift(&mut self, share: f64, from: Wait, to: Wait) -> f64 {
        let moved = share.min(self.share(from)).max(0.0);
        *self.shares.entry(from).or_default() -= moved;
        *self.shares.entry(to).or_default() += moved;
        moved
    }

    /// Explains a fraction of what is unexplained so far.
    fn explain(&mut self, fraction: f64, wait: Wait) {
        self.shift(fraction * self.share(Wait::Other), Wait::Other, wait);
    }
}

impl Interval {
    pub fn breakdown(&self, context: &Context) -> Breakdown {
        let level = |signal| self.signals.rate(signal).unwrap_or(0.0);
        let server_lock = self.server_lock_waiters().unwrap_or(0.0);
        let row_locks = level(Signal::LockWaiters);
        // They are sampled at different moments, and each waiter is a writer.
        let writers = (level(Signal::ActiveWriters) + level(Signal::TableLockWaiters))
            .max(server_lock + row_locks);
        let writers = if writers > SEEN_WRITERS { writers } else { 0.0 };
        let path = self.commit_path(context).map(|path| {
            self.measured(path).unwrap_or_else(|| self.with_untimed_syncs(path, context))
        });
        let demand = self.demand(writers, path);
        let stalled: f64 = self.stalls_of_commits().map(|stall| stall.seconds).sum();

        let mut breakdown = Breakdown { path, writers, demand, ..Breakdown::default() };
        if demand == 0.0 && stalled == 0.0 {
            return breakdown;
        }
        breakdown.shares.insert(Wait::Other, 1.0);
        breakdown.explain(ratio(stalled, self.seconds).unwrap_or(0.0), Wait::Stalls);
        breakdown.explain(self.flow_control_share().unwrap_or(0.0), Wait::FlowControl);
        let unlocked = writers - server_lock;
        breakdown.explain(ratio(server_lock, writers).unwrap_or(0.0), Wait::ServerLock);
        breakdown.explain(ratio(row_locks, unlocked).unwrap_or(0.0), Wait::RowLocks);
        if let Some(path) = path {
            self.explain_by_path(&mut breakdown, path, unlocked - row_locks);
        }
        self.explain_by_shortages(&mut breakdown, context);
        breakdown
    }

    pub fn server_lock_waiters(&self) -> Option<f64> {
        ServerLock::VARIANTS.iter().map(|lock| self.signals.rate(lock.waiters())).sum()
    }

    /// Of the time. Galera times the pauses, and Group Replication adds up those of its sessions.
    pub fn flow_control_share(&self) -> Option<f64> {
        let writers = self.signals.rate(Signal::ActiveWriters).unwrap_or(0.0).max(1.0);
        let of_each = self.signals.rate(Signal::PausedSessionMicros).map(|all| all / writers);
        Some((self.signals.rate(Signal::FlowControlMicros).or(of_each)? / 1e6).min(1.0))
    }

    /// Commits can go on beside a hung sync of a file that is no log.
    pub(super) fn stalls_of_commits(&self) -> impl Iterator<Item = &Stall> {
        self.stalls.iter().filter(|stall| match stall.hold {
            Hold::Sync(role) => Role::LOGS.contains(&role) || !stall.is_exact,
            _ => true,
        })
    }

    fn demand(&self, writers: f64, path: Option<CommitPath>) -> f64 {
        let timed = super::commit_latency::mean_commit_us(self).zip(self.transactions_per_second());
        let committing = timed.map_or(0.0, |(mean_us, rate)| mean_us * rate / 1e6);
        writers.max(committing).max(path.map_or(0.0, |path| path.occupancy())).min(1.0)
    }

    /// Where nothing times the syncs, they are what is left of the time that sessions spend in
    /// their commits.
    fn with_untimed_syncs(&self, mut path: CommitPath, context: &Context) -> CommitPath {
        let level = |signal| self.signals.rate(signal).unwrap_or(0.0);
        let committing = level(Signal::Committing);
        if self.traced().is_none()
            && path.log_sync.is_none()
            && awaited_logs(context).next().is_some()
            && committing > SEEN_WRITERS
        {
            let share = committing / level(Signal::ActiveWriters).max(1.0);
            path.syncing = (share * 1e6 / path.groups_per_second - path.micros()).max(0.0);
        }
        path
    }

    fn explain_by_path(&self, breakdown: &mut Breakdown, path: CommitPath, free_writers: f64) {
        /// A commit waits for its own group, and for up to two ahead of it.
        const MAX_GROUPS_AWAITED: f64 = 3.0;

        let Some(occupied) = ratio(path.occupancy(), breakdown.demand) else { return };
        // By Little's law. Busy logs do not explain writers that are mostly somewhere else.
        let rate = self.transactions_per_second().unwrap_or(0.0);
        let measured_us = self.trusted_commits().and_then(Commits::mean_us);
        let on_path_us = match measured_us {
            // MySQL rotates just after the part of a commit that is timed.
            Some(mean_us) => mean_us + MAX_GROUPS_AWAITED * path.rotation,
            None => MAX_GROUPS_AWAITED * path.micros(),
        };
        let writers_on_path = on_path_us * rate / 1e6;
        let fraction = occupied.min(ratio(writers_on_path, free_writers).unwrap_or(1.0));
        let share = fraction * breakdown.share(Wait::Other);
        for (wait, micros) in [
            (Wait::LogSyncs, path.syncing),
            (Wait::Cpu, path.waiting_for_cpu),
            (Wait::Delay, path.delay),
            (Wait::ReplicaAck, path.ack),
            (Wait::Rotation, path.rotation),
        ] {
            let part = ratio(micros, path.micros()).unwrap_or(0.0);
            breakdown.shift(share * part, Wait::Other, wait);
        }
    }

    /// A large transaction holds all others while it is copied into the binlog and synced. Nothing
    /// times the copy, so it gets the time in commits that nothing else explains, as far as its
    /// bytes make that likely.
    fn share_of_large_transactions(&self, breakdown: &Breakdown) -> f64 {
        const USUAL_BYTES_PER_SECOND: f64 = 100e6;
        const SLOWEST_BYTES_PER_SECOND: f64 = 20e6;

        let level = |signal| self.signals.rate(signal).unwrap_or(0.0);
        let share_at = |speed: f64| {
            ratio(level(Signal::LargeBinlogBytes) / speed, breakdown.demand).unwrap_or(0.0)
        };
        let mut timed: f64 =
            [Wait::Cpu, Wait::Delay, Wait::Rotation].map(|wait| breakdown.share(wait)).iter().sum();
        if breakdown.path.is_some_and(|path| path.log_sync.is_some()) {
            timed += breakdown.share(Wait::LogSyncs);
        }
        let in_commits = ratio(level(Signal::Committing), breakdown.writers).unwrap_or(0.0);
        let unexplained = in_commits - timed;
        unexplained.min(share_at(SLOWEST_BYTES_PER_SECOND)).max(share_at(USUAL_BYTES_PER_SECOND))
    }

    fn explain_by_shortages(&self, breakdown: &mut Breakdown, context: &Context) {
        /// On cores that are all busy, a sync of less than this may be mostly a wait for one.
        const MAYBE_QUEUED_US: f64 = 4_000.0;

        if super::large_writes::large_transaction_bytes(self).is_some() {
            let mut share = self.share_of_large_transactions(breakdown);
            for from in [Wait::Other, Wait::LogSyncs] {
                share -= breakdown.shift(share, from, Wait::LargeTransactions);
            }
        }
        if self.is_short_of_redo(context) {
            breakdown.explain(1.0, Wait::Checkpoint);
        } else if let Some(shortage) = self.cpu_shortage() {
            let fraction = match shortage {
                CpuShortage::Quota { throttled } => throttled,
                CpuShortage::Cores { .. } => 1.0,
            };
            breakdown.explain(fraction, Wait::Cpu);
            if let Some(path) = breakdown.path
                && !path.log_sync.is_some_and(|sync| sync.is_split)
                && path.syncing < MAYBE_QUEUED_US
            {
                let share = fraction * breakdown.share(Wait::LogSyncs);
                breakdown.shift(share, Wait::LogSyncs, Wait::Cpu);
            }
        } else if self.is_redo_surely_full(context) {
            // On a fast disk the waits for room are short and many, and the logs stay busy.
            breakdown.explain(1.0, Wait::Checkpoint);
        }
    }
}
