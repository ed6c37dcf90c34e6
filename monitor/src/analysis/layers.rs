//! The steps on the way from transactions to the device, each of which batches the one before.

use crate::model::{Context, Interval, Precision, Role, Signal, Total};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LayerKind {
    Transactions,
    CommitGroups,
    Syncs,
    JournalCommits,
    DeviceFlushes,
}

impl LayerKind {
    /// It covers the whole file system or device, and not only the server.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::JournalCommits | Self::DeviceFlushes)
    }
}

pub struct Layer {
    pub kind: LayerKind,
    pub count: Option<f64>,
    pub per_second: Option<f64>,
    pub precision: Precision,
}

pub fn layers(interval: &Interval, context: &Context) -> [Layer; 5] {
    use LayerKind::*;
    [Transactions, CommitGroups, Syncs, JournalCommits, DeviceFlushes]
        .map(|kind| layer(interval, kind, context))
}

pub fn layer(interval: &Interval, kind: LayerKind, context: &Context) -> Layer {
    let total = layer_total(interval, kind, context);
    let precision = match kind {
        LayerKind::Transactions => interval.transaction_precision(),
        LayerKind::CommitGroups | LayerKind::Syncs => interval.sync_precision(),
        LayerKind::JournalCommits | LayerKind::DeviceFlushes => Precision::Exact,
    };
    let count = total.map(|total| total.amount);
    Layer { kind, count, per_second: total.and_then(Total::per_second), precision }
}

fn layer_total(interval: &Interval, kind: LayerKind, context: &Context) -> Option<Total> {
    let syncs = interval.syncs.as_ref().filter(|syncs| !syncs.partial);
    // A device's counters are known only from the first sync on, but share the syncs' divisor.
    let amount = match kind {
        LayerKind::Transactions => {
            let transactions = interval.transactions.as_ref()?;
            let amount = transactions.count as f64;
            return Some(Total { amount, seconds: transactions.seconds });
        }
        LayerKind::CommitGroups => match interval.signals.get(Signal::CommitGroups) {
            Some(counted) => return Some(counted),
            // With `sync_binlog=1`, each group syncs the binlog once.
            None if context.group_role() == Role::Binlog => syncs?.binlog_groups() as f64,
            None => return None,
        },
        LayerKind::Syncs => syncs?.count()? as f64,
        LayerKind::JournalCommits => interval.signals.total(Signal::JournalCommits)?,
        LayerKind::DeviceFlushes => interval.signals.total(Signal::DeviceFlushes)?,
    };
    Some(Total { amount, seconds: syncs?.seconds })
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
        let [_, _, syncs, _, flushes] = layers(&window, &Context::default());
        assert_eq!([syncs.per_second, flushes.per_second], [Some(20.0), Some(40.0)]);
    }
}
