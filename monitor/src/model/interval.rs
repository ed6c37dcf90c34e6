//! The unit of every output: a stretch of time that can be merged with the next.

use std::collections::BTreeMap;

use super::{
    Accounts, Cause, Commits, Device, FileKey, Finding, Histogram, Latency, Mark, Precision, Role,
    Sightings, Signal, Signals, Slices, Stall, Syncs, Transactions, ratio,
};

/// Transactions and syncs from only the time in which both are fully known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paired {
    pub transactions: u64,
    pub syncs: BTreeMap<Role, u64>,
}

/// A sync that had not returned at the end of the interval.
#[derive(Clone, Debug, PartialEq)]
pub struct InFlight {
    pub file: FileKey,
    pub age_ns: u64,
}

/// What the built-in load's clients saw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadStats {
    pub transactions: u64,
    pub rows: u64,
    pub errors: u64,
    pub histogram: Histogram,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interval {
    pub end_unix_ms: u64,
    pub seconds: f64,
    /// The time for which a source that is in use gave nothing.
    pub gap_seconds: f64,
    /// The time before or inside it that its recording lacks. It is no part of `seconds`.
    pub unrecorded_seconds: f64,
    pub transactions: Option<Transactions>,
    pub syncs: Option<Syncs>,
    pub paired: Paired,
    /// From the probes on the commit path.
    pub commits: Option<Commits>,
    pub slices: Slices,
    /// Oldest first.
    pub in_flight: Vec<InFlight>,
    pub load: Option<LoadStats>,
    pub signals: Signals,
    pub accounts: Accounts,
    pub devices: Vec<Device>,
    pub sightings: Sightings,
    /// Those that ended in it, and last the one that still goes on.
    pub stalls: Vec<Stall>,
    /// In order. Of too many, the longest are kept.
    pub pauses: Vec<Stall>,
    pub marks: Vec<Mark>,
}

impl Interval {
    pub const MAX_IN_FLIGHT: usize = 32;
    const MAX_MARKS: usize = 100;
    const MAX_STALLS: usize = 100;

    /// Extends this interval by the one that follows it.
    pub fn merge(&mut self, next: &Self) {
        self.end_unix_ms = next.end_unix_ms;
        self.seconds += next.seconds;
        self.gap_seconds += next.gap_seconds;
        self.unrecorded_seconds += next.unrecorded_seconds;
        if let Some(more) = &next.transactions {
            let mut merged = more.clone();
            if let Some(earlier) = &self.transactions {
                merged.count += earlier.count;
                merged.seconds += earlier.seconds;
                merged.missed_seconds += earlier.missed_seconds;
                merged.exact &= earlier.exact;
            }
            self.transactions = Some(merged);
        }
        if let Some(more) = &next.syncs {
            self.syncs.get_or_insert_default().merge(more);
        }
        self.paired.transactions += next.paired.transactions;
        for (role, count) in &next.paired.syncs {
            *self.paired.syncs.entry(*role).or_default() += count;
        }
        if let Some(more) = &next.commits {
            self.commits.get_or_insert_default().merge(more);
        }
        self.slices.merge(&next.slices);
        self.in_flight.clone_from(&next.in_flight);
        if let Some(more) = &next.load {
            let load = self.load.get_or_insert_default();
            load.transactions += more.transactions;
            load.rows += more.rows;
            load.errors += more.errors;
            load.histogram.merge(&more.histogram);
        }
        self.signals.merge(&next.signals);
        self.accounts.merge(&next.accounts);
        Device::merge_all(&mut self.devices, &next.devices);
        self.sightings.merge(&next.sightings);
        if let Some(open) = self.stalls.pop_if(|stall| !stall.is_over)
            && !next.continues(&open)
        {
            self.stalls.push(Stall { is_exact: false, is_over: true, ..open });
        }
        self.stalls.extend_from_slice(&next.stalls);
        self.stalls.drain(..self.stalls.len().saturating_sub(Self::MAX_STALLS));
        self.pauses.extend_from_slice(&next.pauses);
        if self.pauses.len() > Self::MAX_STALLS {
            self.pauses.sort_by(|left, right| right.seconds.total_cmp(&left.seconds));
            self.pauses.truncate(Self::MAX_STALLS);
            self.pauses.sort_by_key(|pause| pause.start_unix_ms);
        }
        self.marks.extend_from_slice(&next.marks);
        self.marks.drain(..self.marks.len().saturating_sub(Self::MAX_MARKS));
    }

    /// A stall that went on is in the next interval again, with its new length, unless nobody
    /// watched in between.
    fn continues(&self, open: &Stall) -> bool {
        self.stalls.first().is_some_and(|first| {
            self.unrecorded_seconds == 0.0 || first.start_unix_ms <= open.end_unix_ms()
        })
    }

    pub fn follow_a_gap(&mut self, seconds: f64) {
        self.unrecorded_seconds += seconds;
        self.mark_resumption(self.unrecorded_seconds);
    }

    pub fn mark_resumption(&mut self, seconds: f64) {
        self.marks.retain(|mark| !matches!(mark, Mark::Resumed { .. }));
        self.marks.insert(0, Mark::Resumed { seconds });
    }

    pub fn merged<'a>(intervals: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for interval in intervals {
            all.merge(interval);
        }
        all
    }

    pub fn start_unix_ms(&self) -> u64 {
        self.end_unix_ms.saturating_sub((self.seconds * 1e3) as u64)
    }

    /// With any time in between that was not recorded.
    pub fn span(&self) -> std::ops::Range<u64> {
        let unrecorded_ms = (self.unrecorded_seconds * 1e3) as u64;
        self.start_unix_ms().saturating_sub(unrecorded_ms)..self.end_unix_ms
    }

    /// Version 0.1.0 recorded no stalls, but it did record the syncs that hung.
    pub fn ongoing_stall(&self) -> Option<Stall> {
        let recorded = self.stalls.last().filter(|stall| !stall.is_over);
        recorded.cloned().or_else(|| {
            let hung = self.in_flight.iter().find(|call| Role::LOGS.contains(&call.file.role))?;
            let stall = Stall {
                start_unix_ms: self.end_unix_ms.saturating_sub(hung.age_ns / 1_000_000),
                seconds: hung.age_ns as f64 / 1e9,
                is_exact: true,
                is_over: false,
                finding: Finding { file: Some(hung.file.role), ..Cause::HungSync.into() },
            };
            let are_stalls_recorded = self.signals.get(Signal::Pauses).is_some();
            (!stall.is_a_pause() && !are_stalls_recorded).then_some(stall)
        })
    }

    pub fn is_blank(&self) -> bool {
        self.syncs.is_none() && self.transactions.is_none() && self.signals.iter().next().is_none()
    }

    pub fn transactions_per_second(&self) -> Option<f64> {
        let transactions = self.transactions.as_ref()?;
        ratio(transactions.count as f64, transactions.seconds)
    }

    /// The transactions, unless the counter has missed too many for anything to be argued from it.
    pub fn commit_count(&self) -> Option<u64> {
        let &Transactions { count, seconds, missed_seconds, .. } = self.transactions.as_ref()?;
        (missed_seconds == 0.0 || (count > 0 && missed_seconds < seconds / 2.0)).then_some(count)
    }

    /// Likewise.
    pub fn commit_rate(&self) -> Option<f64> {
        self.commit_count().and(self.transactions_per_second())
    }

    pub fn syncs_per_second(&self) -> Option<f64> {
        let syncs = self.syncs.as_ref()?;
        ratio(syncs.count()? as f64, syncs.seconds)
    }

    /// Transactions per sync of one role.
    pub fn transactions_per(&self, role: Role) -> Option<f64> {
        ratio(self.paired.transactions as f64, *self.paired.syncs.get(&role)? as f64)
    }

    pub fn transactions_per_sync(&self) -> Option<f64> {
        self.syncs.as_ref()?.count()?;
        ratio(self.paired.transactions as f64, self.paired.syncs.values().sum::<u64>() as f64)
    }

    /// The syncs, when they came from the probe.
    pub fn traced(&self) -> Option<&Syncs> {
        self.syncs.as_ref().filter(|syncs| syncs.traced)
    }

    /// Of several, the slowest.
    pub fn device_under(&self, role: Role) -> Option<&Device> {
        let under = self.devices.iter().filter(|it| it.holds.contains(&role.on_a_device()));
        under.max_by_key(|device| device.latency().map(|latency| latency.0 as u64))
    }

    /// The commits, when the probes have timed some.
    pub fn timed_commits(&self) -> Option<&Commits> {
        self.commits.as_ref().filter(|commits| commits.histogram.count() > 0)
    }

    /// Sets the transactions beside the syncs. A ratio is true only of the time in which both of its
    /// sides are whole.
    pub fn pair_up(&mut self) {
        self.paired = Paired::default();
        if let (Some(transactions), Some(syncs)) = (&self.transactions, &self.syncs)
            && !syncs.has_holes()
            && self.gap_seconds == 0.0
            && transactions.missed_seconds == 0.0
        {
            self.paired.transactions = transactions.count;
            for (key, stats) in &syncs.files {
                *self.paired.syncs.entry(key.role).or_default() += stats.count;
            }
        }
    }

    pub fn sync_latency(&self) -> Option<Latency> {
        self.traced()?.total().histogram.latency()
    }

    pub fn sync_latency_of(&self, roles: &[Role]) -> Option<Latency> {
        self.traced()?.of_roles(roles).histogram.latency()
    }

    pub fn transaction_precision(&self) -> Precision {
        match &self.transactions {
            Some(transactions) if transactions.missed_seconds > 0.0 => Precision::LowerBound,
            Some(transactions) if !transactions.exact => Precision::Approximate,
            _ => Precision::Exact,
        }
    }

    pub fn sync_precision(&self) -> Precision {
        match &self.syncs {
            Some(syncs) if !syncs.traced => Precision::Approximate,
            Some(syncs) if syncs.is_lower_bound() => Precision::LowerBound,
            _ => Precision::Exact,
        }
    }

    /// Lost events do not mark a ratio, since `paired` leaves their intervals out.
    pub fn ratio_precision(&self) -> Precision {
        match &self.syncs {
            Some(syncs) if !syncs.traced || syncs.has_async_writes => Precision::Approximate,
            _ if self.transaction_precision() == Precision::Exact => Precision::Exact,
            _ => Precision::Approximate,
        }
    }
}
