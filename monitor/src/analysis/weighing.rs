//! From the breakdown of the writers' time to the verdict.
//!
//! The largest wait is named, provided that it matters. Every commit spends most of its time on
//! something, and on a healthy server that is a sync of a fraction of a millisecond.

use super::{
    CommitTime, Culprit, Doubt, Replica, Verdict, Wait,
    breakdown::Breakdown,
    commit_path::{CommitPath, LogSync},
    pressure::SLOW_SYNC_US,
};
use crate::model::{Context, Hold, Interval, Role, ServerLock, Signal, Stall, ratio};

/// Removing a smaller wait would not change how the server feels.
const MIN_SHARE: f64 = 0.3;
/// With writers present for this much of the time, whatever they wait for limits the throughput.
const SATURATED: f64 = 0.6;
/// Below saturation only a commit's latency is at stake, and a shorter wait is not felt.
const NOTICEABLE_US: f64 = 5_000.0;
/// Likewise for a large transaction, which few commits then have to wait for.
const NOTICEABLE_BYTES: f64 = 10e6;
/// A transaction that takes longer than this is not called healthy, even without a cause.
const SLOW_TRANSACTION_US: f64 = 20_000.0;
/// Writers are a mean of samples, so one client reads as anything up to this.
const SEVERAL_WRITERS: f64 = 1.5;

struct Scales<'a> {
    interval: &'a Interval,
    context: &'a Context,
    breakdown: Breakdown,
}

impl Interval {
    pub fn verdict(&self, context: &Context) -> Verdict {
        if let Some(stall) = self.ongoing_stall() {
            return Verdict::Stalled(stall);
        }
        let scales = Scales { interval: self, context, breakdown: self.breakdown(context) };
        let mut waits = scales.shares().into_iter().filter(|&(_, share)| share >= MIN_SHARE);
        let blamed = waits.find_map(|(wait, share)| scales.blame(wait, share));
        blamed.unwrap_or_else(|| scales.without_a_cause())
    }

    /// Version 0.1.0 recorded no stalls, but it did record the syncs that hung.
    pub fn ongoing_stall(&self) -> Option<Stall> {
        let recorded = self.stalls.last().filter(|stall| !stall.is_over);
        recorded.cloned().or_else(|| self.hung_sync())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.syncs.is_none() && self.transactions.is_none() && self.signals.iter().next().is_none()
    }

    pub(super) fn hung_sync(&self) -> Option<Stall> {
        let oldest = self.in_flight.first()?;
        let seconds = oldest.age_ns as f64 / 1e9;
        (seconds >= Stall::MIN_SECONDS).then(|| Stall {
            start_unix_ms: self.end_unix_ms.saturating_sub(oldest.age_ns / 1_000_000),
            seconds,
            is_exact: true,
            is_over: false,
            hold: Hold::Sync(oldest.file.role),
        })
    }
}

impl Scales<'_> {
    /// A second worker would overlap both the syncs of a serial applier and its running, so for it
    /// they are one wait.
    fn shares(&self) -> Vec<(Wait, f64)> {
        let mut shares = self.breakdown.shares();
        if self.serial_apply().is_some() {
            let both = self.breakdown.share(Wait::LogSyncs) + self.breakdown.share(Wait::Other);
            shares.insert(shares.partition_point(|&(_, share)| share > both), (Wait::Other, both));
        }
        shares
    }

    fn blame(&self, wait: Wait, share: f64) -> Option<Verdict> {
        let interval = self.interval;
        let level = |signal| interval.signals.rate(signal).unwrap_or(0.0);
        let culprit = match wait {
            Wait::Stalls => {
                let stalls = interval.stalls_of_commits();
                let longest = stalls.max_by(|left, right| left.seconds.total_cmp(&right.seconds));
                return longest.cloned().map(Verdict::Stalled);
            }
            Wait::FlowControl => Culprit::FlowControl,
            Wait::ServerLock => {
                let lock = ServerLock::most_awaited(level)?;
                let holder = interval.sightings.lock_holder.clone();
                let holder = holder.filter(|holder| holder.lock.is_none_or(|held| held == lock));
                Culprit::ServerLock { lock, waiters: level(lock.waiters()), holder }
            }
            Wait::RowLocks => {
                let waiters = level(Signal::LockWaiters);
                Culprit::RowLocks { waiters, writers: self.breakdown.writers }
            }
            Wait::Checkpoint if self.is_saturated() => Culprit::Checkpoint {
                data_sync_us: interval.sync_latency_of(&Role::DATA_FILES).map(|syncs| syncs.mean),
                redo_share_used: interval.signals.rate(Signal::CheckpointAge),
            },
            Wait::Checkpoint => return None,
            Wait::LargeTransactions => {
                let is_felt = |&bytes: &f64| self.is_saturated() || bytes >= NOTICEABLE_BYTES;
                let bytes =
                    super::large_writes::large_transaction_bytes(interval).filter(is_felt)?;
                Culprit::LargeTransaction { bytes }
            }
            Wait::Other => self.serial_apply()?,
            Wait::LogSyncs | Wait::Cpu | Wait::Delay | Wait::ReplicaAck | Wait::Rotation => {
                self.blame_path(wait, self.breakdown.path?)?
            }
        };
        Some(Verdict::Slow { culprit, share, stages: interval.stage_evidence(wait) })
    }

    fn blame_path(&self, wait: Wait, path: CommitPath) -> Option<Culprit> {
        let interval = self.interval;
        match wait {
            Wait::LogSyncs => self.blame_syncs(path),
            Wait::Cpu if self.matters(path.waiting_for_cpu) => {
                interval.cpu_shortage().map(Culprit::Cpu)
            }
            // These two were chosen, so they are worth knowing of at any load.
            Wait::Delay if self.is_saturated() || path.delay >= SLOW_SYNC_US => {
                Some(Culprit::CommitDelay { delay_us: self.context.commit_delay_us()? as f64 })
            }
            Wait::ReplicaAck if path.ack >= SLOW_SYNC_US => {
                let wait_us = interval.signals.per(Signal::AckMicros, Signal::Acks)?;
                Some(Culprit::ReplicaAck { wait_us })
            }
            Wait::Rotation if self.matters(path.rotation) => {
                let syncs = interval.traced()?;
                let per_second = ratio(syncs.rotations() as f64, syncs.seconds)?;
                Some(Culprit::Rotation { per_second })
            }
            _ => None,
        }
    }

    fn blame_syncs(&self, path: CommitPath) -> Option<Culprit> {
        /// An untimed group makes two syncs, and other work beside them.
        const SLOW_UNTIMED_US: f64 = 3.0 * SLOW_SYNC_US;

        let slow = match path.log_sync {
            Some(LogSync { role, micros, .. }) if micros >= SLOW_SYNC_US => {
                Some(match self.interval.crowding() {
                    Some(crowding) => Culprit::Neighbour { sync_us: micros, crowding },
                    None => Culprit::SlowLog { log: role, sync_us: micros },
                })
            }
            None if path.syncing >= SLOW_UNTIMED_US => {
                Some(Culprit::SlowUntimedLog { group_us: path.syncing })
            }
            _ => None,
        };
        let slow = slow.filter(|_| self.matters(path.syncing));
        if !matches!(slow, Some(Culprit::Neighbour { .. })) && self.is_alone(path, slow.is_some()) {
            return Some(Culprit::LoneClient { syncs_us: path.syncing + path.waiting_for_cpu });
        }
        slow
    }

    /// One client commits back to back. Groups of one also come from many clients that seldom
    /// commit, and those leave the path idle in between.
    fn is_alone(&self, path: CommitPath, is_disk_slow: bool) -> bool {
        /// Leaves room for the odd commit of another session.
        const MAX_GROUP_SIZE: f64 = 1.1;
        /// On a fast disk, the client's own turn takes as long as its syncs.
        const BACK_TO_BACK: f64 = 0.35;
        const BACK_TO_BACK_ON_A_SLOW_DISK: f64 = 0.7;

        let occupied = if is_disk_slow { BACK_TO_BACK_ON_A_SLOW_DISK } else { BACK_TO_BACK };
        let is_applier = self.interval.signals.rate(Signal::BusyAppliers) > Some(0.0);
        path.occupancy() >= occupied
            && self.interval.commits_a_group(self.context) < MAX_GROUP_SIZE
            && self.breakdown.writers < SEVERAL_WRITERS
            && !is_applier
    }

    fn serial_apply(&self) -> Option<Culprit> {
        let replica = super::replica::replica(self.interval, self.context)?;
        replica.is_serial().then_some(Culprit::SerialApply(replica))
    }

    fn has_busy_logs(&self) -> bool {
        /// A server at rest syncs a few times a second.
        const BUSY_PER_SECOND: f64 = 50.0;

        self.interval.traced().is_some_and(|syncs| {
            let count = syncs.of_roles(&[Role::Redo, Role::Binlog, Role::Other]).count;
            count as f64 >= BUSY_PER_SECOND * syncs.seconds.max(1.0)
        })
    }

    fn is_saturated(&self) -> bool {
        self.breakdown.demand >= SATURATED
    }

    fn matters(&self, wait_us: f64) -> bool {
        self.is_saturated() || wait_us >= NOTICEABLE_US
    }

    fn without_a_cause(&self) -> Verdict {
        if self.interval.is_blank() {
            return Verdict::Unclear(Doubt::NothingSeen);
        }
        if let Some(replica) = super::replica::replica(self.interval, self.context) {
            if let Some(channel) = replica.broken_channel(self.interval.commit_count() > Some(0)) {
                return Verdict::ReplicationStopped(channel.clone());
            } else if let Some(transactions @ Replica::LONG_QUEUE..) = replica.queued() {
                return Verdict::Unclear(Doubt::LongQueue { transactions });
            }
        }
        let Breakdown { path, writers, .. } = self.breakdown;
        let Some(rate) = self.interval.commit_rate() else {
            let is_counted = self.interval.transactions.is_some();
            return Verdict::Unclear(if is_counted {
                Doubt::Uncounted
            } else {
                Doubt::TransactionsUnknown
            });
        };
        let sessions = self.interval.signals.rate(Signal::UnknownStates).unwrap_or(0.0);
        if sessions > if rate > 0.0 { writers.max(SEVERAL_WRITERS) } else { 0.5 } {
            return Verdict::Unclear(Doubt::UnknownStates { sessions });
        }
        if writers > 0.0
            && writers * 1e6 >= SLOW_TRANSACTION_US * rate
            && self.interval.syncs_in_flight(&Role::DATA_FILES) >= SATURATED
            && let Some(syncs) = self.interval.sync_latency_of(&Role::DATA_FILES)
        {
            return Verdict::Unclear(Doubt::BusyDataFiles { sync_us: syncs.mean });
        }
        let Some(path) = path else {
            return match self.interval.signals.rate(Signal::ActiveWriters) {
                None => Verdict::Unclear(Doubt::SessionsUnknown),
                Some(_) if writers > 0.0 => Verdict::Unclear(Doubt::LongStatements { writers }),
                Some(_) if self.has_busy_logs() => Verdict::Unclear(Doubt::Uncounted),
                Some(_) => Verdict::Idle,
            };
        };
        let timed_us = super::commit_latency::mean_commit_us(self.interval);
        // By Little's law.
        let transaction_us = (writers * 1e6 / rate).max(timed_us.unwrap_or(path.micros()));
        if transaction_us >= SLOW_TRANSACTION_US {
            return Verdict::Unclear(match self.interval.traced() {
                Some(_) => Doubt::NothingStandsOut { transaction_us },
                None => Doubt::Untraced { transaction_us },
            });
        }
        let on_path = path.log_sync.map(|_| CommitTime::Path { micros: path.micros() });
        Verdict::Healthy(timed_us.map(|micros| CommitTime::Timed { micros }).or(on_path))
    }
}
