//! Counts and histograms, which are checked as they are read.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::model::{Bucket, Histogram};

/// No real interval comes near this, and millions of such counts add up without overflow.
const MAX_COUNT: u64 = 1 << 40;

/// A count from a file, which may have been crafted.
pub fn plausible(count: u64) -> Result<u64> {
    ensure!(count < MAX_COUNT, "a record holds impossible figures");
    Ok(count)
}

#[derive(Serialize, Deserialize)]
pub struct StoredHistogram {
    /// The steps from each bucket to the next, and then the counts, which compresses far better
    /// than pairs.
    buckets: (Vec<u16>, Vec<u64>),
    sum_ns: u64,
    max_ns: u64,
}

impl StoredHistogram {
    pub fn new(histogram: &Histogram) -> Self {
        let (mut steps, mut counts) = (Vec::new(), Vec::new());
        let mut previous = 0;
        for bucket in histogram.buckets() {
            steps.push(bucket.number - previous);
            counts.push(bucket.count);
            previous = bucket.number;
        }
        Self { buckets: (steps, counts), sum_ns: histogram.sum_ns(), max_ns: histogram.max_ns() }
    }

    pub fn read(self) -> Result<Histogram> {
        let (steps, counts) = self.buckets;
        let mut buckets = Vec::new();
        let mut number = 0u16;
        for (step, count) in steps.into_iter().zip(counts) {
            number = number.saturating_add(step);
            let ascends = step > 0 || buckets.is_empty();
            ensure!(
                ascends && number <= Histogram::bucket_of(u64::MAX),
                "a histogram's buckets are out of order"
            );
            buckets.push(Bucket { number, count: plausible(count)? });
        }
        Ok(Histogram::from_parts(buckets, self.sum_ns, self.max_ns))
    }
}
