//! The figures beside transactions and syncs that explain what commits wait for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Context, Interval, Role, ratio, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

/// For each known signal, its growth (a gauge's: its level times seconds) and the seconds covered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signals(BTreeMap<Signal, (f64, f64)>);

impl Signals {
    pub fn between(before: &Levels, after: &Levels, seconds: f64) -> Self {
        let mut signals = Self::default();
        for (&signal, now) in after {
            let Some(then) = before.get(&signal) else { continue };
            let amount = if signal.is_gauge() { then.midpoint(*now) * seconds } else { now - then };
            if amount >= 0.0 {
                signals.add(signal, amount, seconds);
            }
        }
        signals
    }

    pub fn add(&mut self, signal: Signal, amount: f64, seconds: f64) {
        let total = self.0.entry(signal).or_default();
        *total = (total.0 + amount, total.1 + seconds);
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&signal, &(amount, seconds))| self.add(signal, amount, seconds));
    }

    pub fn total(&self, signal: Signal) -> Option<f64> {
        Some(self.0.get(&signal)?.0)
    }

    /// A counter's growth a second, or a gauge's mean.
    pub fn rate(&self, signal: Signal) -> Option<f64> {
        let &(amount, seconds) = self.0.get(&signal)?;
        ratio(amount, seconds)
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
        let signal = |signal| self.signals.0.get(&signal).copied();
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
