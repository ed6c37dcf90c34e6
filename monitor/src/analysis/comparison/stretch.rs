//! Any length of time in bounded memory, with enough detail left to tell its noise.

use std::sync::Arc;

use crate::model::Interval;

pub const BATCHES: usize = 8;
/// At this many, neighbouring pieces are joined.
const MAX_PIECES: usize = 4 * BATCHES;

#[derive(Clone, Default)]
pub struct Stretch {
    pub total: Interval,
    /// Of equal length but for the last, and with only what is compared.
    pieces: Vec<Arc<Interval>>,
    /// Each piece holds 2 to the power of this many intervals.
    doublings: u32,
    intervals: usize,
}

impl Stretch {
    pub fn push(&mut self, interval: &Interval) {
        self.push_sum(interval, 1);
    }

    /// The sum of several intervals goes into the piece that holds their middle.
    pub fn push_sum(&mut self, sum: &Interval, intervals: usize) {
        self.total.merge(sum);
        self.intervals += intervals;
        while self.intervals > MAX_PIECES << self.doublings {
            let joined = |pair: &[Arc<Interval>]| Interval::merged(pair.iter().map(Arc::as_ref));
            self.pieces = self.pieces.chunks(2).map(joined).map(Arc::new).collect();
            self.doublings += 1;
        }
        self.pieces.resize_with(self.intervals.div_ceil(1 << self.doublings), Arc::default);
        let middle = (self.intervals - intervals.div_ceil(2)) >> self.doublings;
        Arc::make_mut(&mut self.pieces[middle]).merge(&figures_of(sum));
    }

    pub fn is_long_enough(&self) -> bool {
        self.intervals >= BATCHES
    }

    /// The stretch without each of its batches in turn. Empty if it is too short to divide.
    pub(super) fn without_each_batch(&self) -> Vec<Interval> {
        let count = self.pieces.len();
        if !self.is_long_enough() {
            return Vec::new();
        }
        let batch = |index: usize| {
            let pieces = &self.pieces[index * count / BATCHES..(index + 1) * count / BATCHES];
            Interval::merged(pieces.iter().map(Arc::as_ref))
        };
        let batches: Vec<_> = (0..BATCHES).map(batch).collect();
        let without =
            |index| Interval::merged(batches[..index].iter().chain(&batches[index + 1..]));
        (0..BATCHES).map(without).collect()
    }
}

impl<'a> FromIterator<&'a Interval> for Stretch {
    fn from_iter<T: IntoIterator<Item = &'a Interval>>(intervals: T) -> Self {
        let mut stretch = Self::default();
        for interval in intervals {
            stretch.push(interval);
        }
        stretch
    }
}

fn figures_of(interval: &Interval) -> Interval {
    let mut syncs = interval.syncs.clone();
    if let Some(syncs) = &mut syncs {
        syncs.fold_quiet_files(0);
        syncs.slowest = Vec::new();
    }
    Interval {
        seconds: interval.seconds,
        transactions: interval.transactions.clone(),
        syncs,
        paired: interval.paired.clone(),
        commits: interval.commits.clone(),
        load: interval.load.clone(),
        signals: interval.signals.clone(),
        ..Interval::default()
    }
}
