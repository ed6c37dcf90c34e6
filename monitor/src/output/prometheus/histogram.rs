//! One of our histograms, in Prometheus's coarser buckets.

use std::ops::RangeInclusive;

use super::page::Series;
use crate::model::Histogram;

/// Bucket edges are every √2 from 2^14 ns (16 µs) to 2^34 ns (17 s), which are edges of ours too.
const EDGE_DOUBLINGS: RangeInclusive<u16> = 14..=34;

/// `labelled` adds the labels that all of its series share.
pub fn durations(histogram: &Histogram, labelled: impl Fn(Series) -> Series) -> Vec<Series> {
    let doubling = Histogram::BUCKETS_PER_DOUBLING;
    let span = EDGE_DOUBLINGS.start() * doubling..=EDGE_DOUBLINGS.end() * doubling;
    let part = |suffix, value| labelled(Series::new(value).suffix(suffix));
    let mut all = Vec::new();
    for edge in span.step_by(usize::from(doubling / 2)) {
        let below = histogram.buckets().iter().filter(|bucket| bucket.number < edge);
        let count: u64 = below.map(|bucket| bucket.count).sum();
        let seconds = Histogram::micros_at(edge.into()) / 1e6;
        all.push(part("_bucket", count as f64).label("le", &format!("{seconds:.9}")));
    }
    let total = histogram.count() as f64;
    all.push(part("_bucket", total).label("le", "+Inf"));
    all.push(part("_sum", histogram.sum_seconds()));
    all.push(part("_count", total));
    all
}
