//! The figures beside transactions and syncs that explain what commits wait for.

use std::collections::BTreeMap;

use super::{Context, Interval, Role, ratio, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Signal {
    /// Sessions that are writing, committing or applying. Version 0.1.0 recorded readers too.
    ActiveWriters,
    LockWaiters,
    /// The checkpoint's age as a share of the redo log's capacity.
    CheckpointAge,
    LockWaits,
    CommitGroups,
    TriggerCount,
    TriggerTimeout,
    TriggerLockWait,
    BinlogCacheSpills,
    Commits,
    CommitMicros,
    Writes,
    WriteMicros,
    Executions,
    ExecutionMicros,
    JournalCommits,
    DeviceFlushes,
}

impl Signal {
    fn is_gauge(self) -> bool {
        matches!(self, Self::ActiveWriters | Self::LockWaiters | Self::CheckpointAge)
    }
}

/// The signals at one moment.
pub type Levels = BTreeMap<Signal, f64>;

/// What has added up over some time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    /// A counter's growth, or a gauge's level times the seconds.
    pub amount: f64,
    pub seconds: f64,
}

impl Total {
    pub fn per_second(self) -> Option<f64> {
        ratio(self.amount, self.seconds)
    }
}

/// The signals that are known, each over the time for which it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signals(BTreeMap<Signal, Total>);

impl Signals {
    pub fn between(before: &Levels, after: &Levels, seconds: f64) -> Self {
        let mut signals = Self::default();
        for (&signal, now) in after {
            let Some(then) = before.get(&signal) else { continue };
            let amount = if signal.is_gauge() { then.midpoint(*now) * seconds } else { now - then };
            // A counter that has fallen was reset, and its growth is unknown.
            if amount >= 0.0 {
                signals.add(signal, amount, seconds);
            }
        }
        signals
    }

    pub fn add(&mut self, signal: Signal, amount: f64, seconds: f64) {
        let total = self.0.entry(signal).or_default();
        total.amount += amount;
        total.seconds += seconds;
    }

    pub fn merge(&mut self, other: &Self) {
        for (signal, total) in other.iter() {
            self.add(signal, total.amount, total.seconds);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Signal, Total)> {
        self.0.iter().map(|(&signal, &total)| (signal, total))
    }

    pub fn get(&self, signal: Signal) -> Option<Total> {
        self.0.get(&signal).copied()
    }

    pub fn total(&self, signal: Signal) -> Option<f64> {
        Some(self.get(signal)?.amount)
    }

    /// A counter's growth a second, or a gauge's mean.
    pub fn rate(&self, signal: Signal) -> Option<f64> {
        self.get(signal)?.per_second()
    }
}

/// One step on the way from transactions to the device.
pub struct Layer {
    pub name: &'static str,
    pub count: Option<f64>,
    pub per_second: Option<f64>,
    pub qualifier: &'static str,
    /// It covers the whole file system or device, not only the server.
    pub is_shared: bool,
}

impl Interval {
    /// With `sync_binlog=1`, each group syncs the binlog once.
    pub fn layers(&self, context: &Context) -> [Layer; 5] {
        let binlog_is_durable = context.group_role() == Role::Binlog;
        let qualifiers =
            [text::approximate(self.transactions_are_approximate()), self.sync_qualifier()];
        let layer = |name, qualifier, known: Option<(f64, f64)>| Layer {
            name,
            qualifier,
            is_shared: false,
            count: known.map(|(count, _)| count),
            per_second: known.and_then(|(count, seconds)| ratio(count, seconds)),
        };
        let signal = |signal| self.signals.get(signal).map(|total| (total.amount, total.seconds));
        let syncs = self.syncs.as_ref().filter(|syncs| !syncs.partial);
        let binlog_syncs =
            syncs.filter(|_| binlog_is_durable).map(|it| (it.binlog_groups() as f64, it.seconds));
        // These are known only from the first sync on, but share the syncs' divisor.
        let shared = |name, signal| {
            let known = self.signals.total(signal).zip(syncs.map(|syncs| syncs.seconds));
            Layer { is_shared: true, ..layer(name, "", known) }
        };
        [
            layer(
                "transactions",
                qualifiers[0],
                self.transactions.as_ref().map(|it| (it.count as f64, it.seconds)),
            ),
            layer("commit groups", qualifiers[1], signal(Signal::CommitGroups).or(binlog_syncs)),
            layer(
                "syncs",
                qualifiers[1],
                syncs.and_then(|it| Some((it.count()? as f64, it.seconds))),
            ),
            shared("journal commits", Signal::JournalCommits),
            shared("device flushes", Signal::DeviceFlushes),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FileKey, Syncs};

    #[test]
    fn a_burst_and_its_flushes_are_spread_over_the_same_window() {
        let second = |count| {
            let mut syncs = Syncs { seconds: 1.0, traced: true, ..Syncs::default() };
            syncs.entry(FileKey { role: Role::Other, path: None }).count = count;
            Interval { seconds: 1.0, syncs: Some(syncs), ..Interval::default() }
        };
        let mut burst = second(200);
        burst.signals.add(Signal::DeviceFlushes, 400.0, 1.0);
        let window = Interval::merged([&second(0); 9].into_iter().chain([&burst]));
        let [_, _, syncs, _, flushes] = window.layers(&Context::default());
        assert_eq!([syncs.per_second, flushes.per_second], [Some(20.0), Some(40.0)]);
    }
}
