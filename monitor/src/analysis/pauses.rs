//! Pauses taken together: whether they are trouble, and whether they have a period.

use crate::model::{Interval, Micros, Signal, Stall};

/// Pauses that take this share of the time are in the 99th percentile, with room to spare.
const FELT_SHARE: f64 = 0.02;
/// For so long after it, a pause still counts as the present.
const RECENT_MS: u64 = 6_000;
const FELT_SECONDS: f64 = 0.2;

#[derive(Clone, Debug, PartialEq)]
pub struct Pauses {
    pub longest: Stall,
    pub count: usize,
    pub first_unix_ms: u64,
    pub period_seconds: Option<f64>,
}

impl Pauses {
    pub fn only(pause: Stall) -> Self {
        Self { first_unix_ms: pause.start_unix_ms, longest: pause, count: 1, period_seconds: None }
    }

    /// Those of the cause that took the most time. `all` is in order.
    pub fn of(all: &[Stall]) -> Option<Self> {
        let of_its_cause = |pause: &Stall| {
            let name = pause.finding.cause.name();
            all.iter().filter(move |other| other.finding.cause.name() == name)
        };
        let weight =
            |pause: &Stall| (of_its_cause(pause).map(|it| it.seconds).sum::<f64>(), pause.seconds);
        let longest = all.iter().max_by(|left, right| {
            weight(left).partial_cmp(&weight(right)).unwrap_or(std::cmp::Ordering::Equal)
        })?;
        let starts = Vec::from_iter(of_its_cause(longest).map(|pause| pause.start_unix_ms));
        Some(Self {
            longest: longest.clone(),
            count: starts.len(),
            first_unix_ms: *starts.first()?,
            period_seconds: period_seconds(&starts).filter(|&period| period > longest.seconds),
        })
    }

    /// A write meets a pause in proportion to its length, and waits for half of it. The rest of
    /// the factor is for the backlog that each leaves behind.
    pub(super) fn most_added_to_the_mean(&self, interval: &Interval) -> Micros {
        const FACTOR: f64 = 2.0;

        let within = interval.pauses.iter().chain(&interval.stalls);
        let squares = within.map(|pause| pause.seconds.powi(2)).sum::<f64>();
        Micros(1e6 * FACTOR * squares.max(self.longest.seconds.powi(2)) / interval.seconds)
    }

    /// If they are trouble now: one has just ended, or the next of a series is about to come.
    pub(super) fn recent(all: &[Stall], now_unix_ms: u64) -> Option<Self> {
        let last = all.last()?;
        // A series ends at a silence much longer than its usual one.
        let pairs = all
            .windows(2)
            .rev()
            .map(|pair| pair[1].start_unix_ms.saturating_sub(pair[0].start_unix_ms));
        let latest_ms = pairs.clone().next().unwrap_or(0);
        let series = &all[all.len()
            - 1
            - pairs
                .take_while(|&apart| apart <= RECENT_MS.max(latest_ms.saturating_mul(3)))
                .count()..];
        let silence_seconds = now_unix_ms.saturating_sub(last.start_unix_ms) as f64 / 1e3;
        let is_due = |pauses: &Self| {
            pauses.period_seconds.is_some_and(|period| {
                silence_seconds < 1.5 * period && pauses.longest.seconds >= FELT_SHARE * period
            })
        };
        let fresh = &all[all.partition_point(|pause| {
            pause.end_unix_ms() < now_unix_ms.saturating_sub(RECENT_MS)
        })..];
        let is_felt = fresh.iter().map(|pause| pause.seconds).sum::<f64>() >= FELT_SECONDS;
        Self::of(series).filter(is_due).or_else(|| Self::of(fresh).filter(|_| is_felt))
    }

    /// If they were trouble over the whole of it.
    pub(super) fn of_a_whole(interval: &Interval) -> Option<Self> {
        let stalled: f64 = interval.stalls.iter().map(|stall| stall.seconds).sum();
        let paused = stalled + interval.signals.total(Signal::PauseSeconds).unwrap_or(0.0);
        Self::of(&ended(interval))
            .filter(|_| paused >= FELT_SECONDS.max(FELT_SHARE * interval.seconds))
    }
}

/// Its pauses and stalls that have ended, in order.
pub fn ended(interval: &Interval) -> Vec<Stall> {
    let mut all = Vec::from_iter(
        interval.pauses.iter().chain(&interval.stalls).filter(|it| it.is_over).cloned(),
    );
    all.sort_by_key(|stall| stall.start_unix_ms);
    all
}

/// It takes three, of which most come at nearly the same distance.
fn period_seconds(starts_ms: &[u64]) -> Option<f64> {
    const TOLERANCE: f64 = 0.15;

    let mut apart = Vec::from_iter(
        starts_ms.windows(2).map(|pair| pair[1].saturating_sub(pair[0]) as f64 / 1e3),
    );
    apart.sort_by(f64::total_cmp);
    let median = *apart.get(apart.len() / 2)?;
    let regular = apart.iter().filter(|&&each| (each - median).abs() <= TOLERANCE * median).count();
    (regular >= 2 && regular * 3 >= apart.len() * 2).then_some(median)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_needs_three_pauses_and_survives_a_stray_one() {
        assert_eq!(period_seconds(&[0, 3_000]), None);
        assert_eq!(period_seconds(&[0, 3_000, 6_000]), Some(3.0));
        assert_eq!(
            period_seconds(&[0, 3_000, 6_000, 7_000, 9_000, 12_000, 15_000, 18_000]),
            Some(3.0)
        );
        assert_eq!(period_seconds(&[0, 1_000, 5_000, 15_000]), None);
    }
}
