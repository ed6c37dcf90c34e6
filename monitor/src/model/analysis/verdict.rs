//! What holds commits back, with its evidence.
//!
//! How busy the logs are decides nothing alone, so the causes that can hide behind busy or idle
//! logs are weighed first.

use crate::model::{Context, Interval, Role, Signal, ratio};

/// No working disk takes a second for a sync.
const STALL_NS: u64 = 1_000_000_000;
/// Fewer transactions than this say nothing, unless several writers are stuck.
const MIN_TRANSACTIONS: u64 = 10;
/// Writers are a mean of samples, so one client reads as anything up to this.
const SEVERAL_WRITERS: f64 = 1.5;
/// A cause has to hold up most of the writers, or take most of the time.
const MOST: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Stall { role: Role, age_ns: u64 },
    RowLocks { waiters: f64, writers: f64, waits_per_second: f64 },
    Checkpoint { data_sync_us: f64, redo_share_used: Option<f64> },
    CommitDelay { delay_us: f64, share_of_time: f64 },
    LoneClient { log_sync_us: f64, group_size: f64 },
    SlowLog { log_sync_us: f64, transaction_us: Option<f64> },
    Unclear(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    TransactionsUnknown,
    TooFewCommits,
    Untraced,
    NoLogSyncs,
    NothingStandsOut { log_sync_us: f64 },
}

/// Syncs of some roles.
#[derive(Clone, Copy)]
struct Activity {
    mean_us: f64,
    /// The mean number in flight.
    busy: f64,
}

struct Evidence<'a> {
    interval: &'a Interval,
    context: &'a Context,
    rate: f64,
    group_size: Option<f64>,
    writers: Option<f64>,
    logs: Option<Activity>,
    data: Option<Activity>,
}

impl Interval {
    pub fn verdict(&self, context: &Context) -> Verdict {
        if let Some(oldest) = self.in_flight.first()
            && oldest.age_ns >= STALL_NS
        {
            return Verdict::Stall { role: oldest.file.role, age_ns: oldest.age_ns };
        }
        let (Some(transactions), Some(rate)) = (&self.transactions, self.transactions_per_second())
        else {
            return Verdict::Unclear(Doubt::TransactionsUnknown);
        };
        let writers = self.signals.rate(Signal::ActiveWriters);
        let has_several_writers = writers.is_some_and(|writers| writers >= SEVERAL_WRITERS);
        if transactions.count < MIN_TRANSACTIONS && !has_several_writers {
            return Verdict::Unclear(Doubt::TooFewCommits);
        }
        let evidence = Evidence {
            interval: self,
            context,
            rate,
            group_size: self.group_size(context).map(|size| size.mean),
            writers,
            logs: self.activity(&Role::LOGS),
            data: self.activity(&Role::DATA_FILES),
        };
        evidence
            .row_locks()
            .or_else(|| evidence.checkpoint())
            .or_else(|| evidence.commit_delay())
            .or_else(|| evidence.lone_client())
            .or_else(|| evidence.slow_log())
            .unwrap_or_else(|| Verdict::Unclear(evidence.doubt()))
    }

    fn activity(&self, roles: &[Role]) -> Option<Activity> {
        let syncs = self.traced()?;
        let histogram = syncs.of_roles(roles).histogram;
        let busy = ratio(histogram.sum_seconds(), syncs.seconds)?;
        Some(Activity { mean_us: histogram.latency()?.mean, busy })
    }
}

impl Evidence<'_> {
    fn row_locks(&self) -> Option<Verdict> {
        let waiters = self.interval.signals.rate(Signal::LockWaiters)?;
        let waits_per_second = self.interval.signals.rate(Signal::LockWaits)?;
        // The two are sampled at different moments, and each waiter is a writer.
        let writers = self.writers?.max(waiters);
        if waiters < 1.0 || waiters < MOST * writers {
            return None;
        }
        Some(Verdict::RowLocks { waiters, writers, waits_per_second })
    }

    /// Writers wait for pages to be flushed, while the logs fall idle.
    fn checkpoint(&self) -> Option<Verdict> {
        /// Files that are synced for less of the time than this hold up few writers.
        const BUSY: f64 = 0.3;
        /// Background flushing that keeps up leaves the redo log emptier than this.
        const FULL: f64 = 0.5;
        /// MySQL's margins can take so much of a small log that writers stop when it is 40% full.
        const FULL_IF_LOGS_IDLE: f64 = 1.0 / 3.0;

        let data = self.data?;
        let logs_busy = self.logs.map_or(0.0, |logs| logs.busy);
        if data.busy < BUSY || data.busy <= logs_busy {
            return None;
        }
        let logs_are_idle = logs_busy < BUSY;
        let redo_share_used = self.interval.signals.rate(Signal::CheckpointAge);
        let is_pressed = match redo_share_used {
            Some(used) if logs_are_idle => used >= FULL_IF_LOGS_IDLE,
            Some(used) => used >= FULL,
            None => logs_are_idle,
        };
        is_pressed.then_some(Verdict::Checkpoint { data_sync_us: data.mean_us, redo_share_used })
    }

    fn commit_delay(&self) -> Option<Verdict> {
        let delay_us = self.context.commit_delay_us()? as f64;
        let share_of_time = (self.timeouts_per_second()? * delay_us / 1e6).min(1.0);
        (share_of_time >= MOST).then_some(Verdict::CommitDelay { delay_us, share_of_time })
    }

    /// How often a group waits out the whole delay. One that fills up before then does not.
    fn timeouts_per_second(&self) -> Option<f64> {
        /// A mean this near the count is of groups that mostly reach it.
        const FILLED: f64 = 0.9;

        let count = self.context.settings.as_ref()?.group_commit?.count as f64;
        if let Some(counted) = self.interval.signals.rate(Signal::TriggerTimeout) {
            return Some(counted);
        }
        let size = self.group_size?;
        let groups_fill_up = count > 0.0 && size >= FILLED * count;
        if groups_fill_up { None } else { Some(self.rate / size) }
    }

    /// The logs' syncs, if commits wait for them.
    fn awaited_logs(&self) -> Option<Activity> {
        if self.context.settings.as_ref()?.commits_wait_for_syncs() { self.logs } else { None }
    }

    fn lone_client(&self) -> Option<Verdict> {
        /// A client that spends less of its time in syncs is held back by something else.
        const MIN_BUSY: f64 = 0.2;
        /// Leaves room for the odd commit of another session.
        const MAX_GROUP_SIZE: f64 = 1.1;

        let (logs, group_size) = (self.awaited_logs()?, self.group_size?);
        let is_alone = group_size < MAX_GROUP_SIZE && self.writers? < SEVERAL_WRITERS;
        (is_alone && logs.busy >= MIN_BUSY)
            .then_some(Verdict::LoneClient { log_sync_us: logs.mean_us, group_size })
    }

    fn slow_log(&self) -> Option<Verdict> {
        /// A faster disk leaves little to gain from another.
        const SLOW_US: f64 = 1_000.0;
        /// When the disk is the limit, the next sync begins almost as the last one ends.
        const MIN_BUSY: f64 = 0.7;
        /// A commit waits for about four log syncs: its own group's two, and those of the group
        /// before. In a transaction of over twice that length, they are not the main cost.
        const MAX_SYNCS_A_TRANSACTION: f64 = 8.0;

        let logs = self.awaited_logs()?;
        // By Little's law.
        let transaction_us = ratio(self.writers? * 1e6, self.rate)?;
        if logs.mean_us < SLOW_US
            || logs.busy < MIN_BUSY
            || transaction_us > MAX_SYNCS_A_TRANSACTION * logs.mean_us
        {
            return None;
        }
        // No transaction is shorter than its sync: the samples have then missed the writers.
        let transaction_us = (transaction_us >= logs.mean_us).then_some(transaction_us);
        Some(Verdict::SlowLog { log_sync_us: logs.mean_us, transaction_us })
    }

    fn doubt(&self) -> Doubt {
        match self.logs {
            Some(logs) => Doubt::NothingStandsOut { log_sync_us: logs.mean_us },
            None if self.interval.traced().is_some() => Doubt::NoLogSyncs,
            None => Doubt::Untraced,
        }
    }
}
