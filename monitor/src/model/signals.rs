//! The figures beside transactions and syncs that explain what commits wait for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Context, Interval, Role, ratio, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Sessions in a statement, readers among them.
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
    /// The server's mean time for the statement that commits, and which that is. Known only when
    /// one kind of statement is about as frequent as transactions.
    pub fn commit_latency_us(&self) -> Option<(f64, &'static str)> {
        let transactions = self.transactions_per_second().filter(|&rate| rate > 0.0)?;
        [
            (Signal::Commits, Signal::CommitMicros, "COMMIT"),
            (Signal::Writes, Signal::WriteMicros, "autocommit writes"),
            (Signal::Executions, Signal::ExecutionMicros, "prepared statements"),
        ]
        .into_iter()
        .find_map(|(count, micros, name)| {
            let rate =
                self.signals.rate(count).filter(|it| (it / transactions - 1.0).abs() < 0.2)?;
            Some((self.signals.rate(micros)? / rate, name))
        })
    }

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
            Layer {
                is_shared: true,
                ..layer("journal commits", "", signal(Signal::JournalCommits))
            },
            Layer { is_shared: true, ..layer("device flushes", "", signal(Signal::DeviceFlushes)) },
        ]
    }
}

/// A mount, with the counters of the file system and the device under it.
#[derive(Clone, Debug, PartialEq)]
pub struct MountLevels {
    pub point: String,
    pub levels: Vec<(Signal, DeviceCounter)>,
}

/// A device's name and its count. Several mounts can share one.
pub type DeviceCounter = (String, u64);

/// The growth of one storage counter under all of `paths`; `None` if any of them has none.
pub fn storage_growth<'a>(
    signal: Signal,
    paths: impl Iterator<Item = &'a str>,
    (before, after): (&[MountLevels], &[MountLevels]),
) -> Option<u64> {
    let counters = |mount: &'_ MountLevels| -> Vec<DeviceCounter> {
        mount.levels.iter().filter(|it| it.0 == signal).map(|it| it.1.clone()).collect()
    };
    let holds = |mount: &MountLevels, path: &str| {
        let rest = path.strip_prefix(mount.point.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut used = BTreeMap::new();
    for path in paths {
        // Of equals, the last one mounted is on top.
        let mount = after.iter().filter(|it| holds(it, path)).max_by_key(|it| it.point.len())?;
        used.entry(&mount.point).or_insert(mount);
    }
    let mut devices = BTreeMap::new();
    for mount in used.into_values() {
        devices.extend(Some(counters(mount)).filter(|counters| !counters.is_empty())?);
    }
    let earlier: BTreeMap<_, _> = before.iter().flat_map(counters).collect();
    let growth = devices.iter().map(|(name, now)| now.checked_sub(*earlier.get(name)?));
    growth.sum::<Option<u64>>().filter(|_| !devices.is_empty())
}
