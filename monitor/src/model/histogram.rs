//! A sparse, mergeable latency histogram.
//!
//! One exists per file and interval, mostly with a handful of buckets, which rules out a dense
//! layout such as hdrhistogram's.

/// Durations in nanoseconds, in buckets that are each 2.2% wider than the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// In ascending order.
    buckets: Vec<Bucket>,
    sum_ns: u64,
    max_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    pub number: u16,
    pub count: u64,
}

/// The usual summary of a histogram, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Histogram {
    pub const BUCKETS_PER_DOUBLING: u16 = 32;

    /// `buckets` must be in ascending order.
    pub fn from_parts(buckets: Vec<Bucket>, sum_ns: u64, max_ns: u64) -> Self {
        Self { buckets, sum_ns, max_ns }
    }

    pub fn bucket_of(nanos: u64) -> u16 {
        ((nanos.max(1) as f64).log2() * f64::from(Self::BUCKETS_PER_DOUBLING)) as u16
    }

    /// The duration at a position on the bucket scale: bucket `n` runs from `n` to `n + 1`.
    pub fn micros_at(position: f64) -> f64 {
        (position / f64::from(Self::BUCKETS_PER_DOUBLING)).exp2() / 1e3
    }

    pub fn record(&mut self, nanos: u64) {
        let bucket = Bucket { number: Self::bucket_of(nanos), count: 1 };
        match self.buckets.binary_search_by_key(&bucket.number, |known| known.number) {
            Ok(at) => self.buckets[at].count += 1,
            // A rarely synced file never gets a second bucket, and `insert` would reserve four.
            Err(_) if self.buckets.is_empty() => self.buckets = vec![bucket],
            Err(at) => self.buckets.insert(at, bucket),
        }
        self.sum_ns = self.sum_ns.saturating_add(nanos);
        self.max_ns = self.max_ns.max(nanos);
    }

    pub fn merge(&mut self, other: &Self) {
        if self.buckets.is_empty() {
            self.buckets.clone_from(&other.buckets);
        } else {
            let mut at = 0;
            for &bucket in &other.buckets {
                at += self.buckets[at..].iter().take_while(|it| it.number < bucket.number).count();
                match self.buckets.get_mut(at).filter(|it| it.number == bucket.number) {
                    Some(same) => same.count += bucket.count,
                    None => self.buckets.insert(at, bucket),
                }
            }
        }
        self.sum_ns = self.sum_ns.saturating_add(other.sum_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    pub fn count(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.count).sum()
    }

    /// In square microseconds.
    pub fn sum_of_squares(&self) -> f64 {
        let square = |bucket: &Bucket| Self::micros_at(f64::from(bucket.number) + 0.5).powi(2);
        self.buckets.iter().map(|bucket| square(bucket) * bucket.count as f64).sum()
    }

    pub fn sum_ns(&self) -> u64 {
        self.sum_ns
    }

    pub fn max_ns(&self) -> u64 {
        self.max_ns
    }

    pub fn sum_seconds(&self) -> f64 {
        self.sum_ns as f64 / 1e9
    }

    /// The bucket that holds the sample below or at which `share` of all samples lie.
    pub fn bucket_at(&self, share: f64) -> Option<u16> {
        let rank = (share * self.count() as f64).ceil() as u64;
        let mut seen = 0;
        for bucket in &self.buckets {
            seen += bucket.count;
            if seen >= rank {
                return Some(bucket.number);
            }
        }
        None
    }

    pub fn latency(&self) -> Option<Latency> {
        let max = self.max_ns as f64 / 1e3;
        let percentile =
            |share| Some(Self::micros_at(f64::from(self.bucket_at(share)?) + 0.5).min(max));
        Some(Latency {
            p50: percentile(0.50)?,
            p95: percentile(0.95)?,
            p99: percentile(0.99)?,
            mean: self.sum_ns as f64 / 1e3 / self.count() as f64,
            max,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn histogram_of(samples: &[u64]) -> Histogram {
        let mut histogram = Histogram::default();
        for &nanos in samples {
            histogram.record(nanos);
        }
        histogram
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn percentiles_match_the_sorted_samples(
            mut samples in prop::collection::vec(100u64..20_000_000_000, 1..300),
        ) {
            let latency = histogram_of(&samples).latency().unwrap();
            samples.sort_unstable();
            for (percent, shown) in [(50, latency.p50), (95, latency.p95), (99, latency.p99)] {
                let truth = samples[(samples.len() * percent).div_ceil(100) - 1] as f64 / 1e3;
                prop_assert!((shown / truth - 1.0).abs() < 0.011, "{shown} against {truth}");
                prop_assert!(shown <= latency.max);
            }
            prop_assert_eq!(latency.max, samples[samples.len() - 1] as f64 / 1e3);
        }

        #[test]
        fn merging_equals_recording_both(left: Vec<u32>, right: Vec<u32>) {
            let widen = |samples: &[u32]| samples.iter().map(|&n| u64::from(n)).collect::<Vec<_>>();
            let mut merged = histogram_of(&widen(&left));
            merged.merge(&histogram_of(&widen(&right)));
            prop_assert_eq!(merged, histogram_of(&widen(&[left, right].concat())));
        }
    }

    #[test]
    fn no_samples_give_no_latency() {
        assert_eq!(Histogram::default().latency(), None);
    }
}
