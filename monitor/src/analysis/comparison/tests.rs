//! Comparisons of simulated seconds, whose truth is known.

use super::*;
use crate::{
    model::{Interval, Signal, TransactionSource::GtidExecuted, Transactions},
    testing::{Weather, percent_of},
};

const RUNS: u64 = 400;

fn second(rate: f64, writers: f64, bytes_each: f64) -> Interval {
    let transactions = Transactions {
        count: rate as u64,
        seconds: 1.0,
        source: GtidExecuted,
        exact: true,
        missed_seconds: 0.0,
    };
    let mut interval =
        Interval { seconds: 1.0, transactions: Some(transactions), ..Interval::default() };
    interval.signals.add(Signal::ActiveWriters, writers, 1.0);
    interval.signals.add(Signal::BinlogBytes, rate * bytes_each, 1.0);
    interval
}

/// The rate before and after a change that multiplies it by `gain`, in one spell of weather.
fn changes(seconds: usize, gain: f64) -> Vec<Difference> {
    let change = |seed| {
        let mut weather = Weather::rough(seed);
        let [a, b] = [5_000.0, 5_000.0 * gain].map(|rate| {
            let intervals = (0..seconds).map(|_| second(rate * weather.next(), 8.0, 300.0));
            Stretch::from_iter(&intervals.collect::<Vec<_>>())
        });
        Difference::find(&Difference::between(&a, &b), ComparedFigure::TransactionRate)
    };
    (0..RUNS).map(change).collect()
}

#[test]
fn drift_bursts_and_correlated_noise_seldom_pass_for_a_difference() {
    for seconds in [10, 30, 60, 180] {
        let differs = |change: &Difference| change.differs().unwrap();
        assert!(percent_of("false differences", &changes(seconds, 1.0), differs) <= 5.0);
    }
}

#[test]
fn a_gain_of_15_percent_is_found_and_lies_within_its_bounds() {
    for seconds in [60, 180] {
        let changes = changes(seconds, 1.15);
        let bounds =
            |change: &Difference| change.estimate.map(|known| known.low..known.high).unwrap();
        assert!(percent_of("gains found", &changes, |change| bounds(change).start > 1.0) >= 90.0);
        assert!(percent_of("within", &changes, |change| bounds(change).contains(&1.15)) >= 95.0);
    }
}

fn steady(a: Interval, b: Interval, seconds: usize) -> Vec<Difference> {
    let [a, b] = [&a, &b].map(|second| Stretch::from_iter(std::iter::repeat_n(second, seconds)));
    Difference::between(&a, &b)
}

#[test]
fn a_few_seconds_give_figures_but_no_judgement() {
    let differences = steady(second(100.0, 1.0, 1.0), second(200.0, 1.0, 1.0), 7);
    let rate = Difference::find(&differences, ComparedFigure::TransactionRate);
    assert_eq!((rate.ratio(), rate.differs()), (Some(2.0), None));
}

#[test]
fn a_change_of_load_is_told_from_a_change_of_speed() {
    use LoadShift::{Demand, TransactionSize};
    let (busy, light) = ((1_000.0, 8.0, 300.0), (100.0, 0.1, 300.0));
    for (case, a, b, expected) in [
        ("the same clients get more done", busy, (1_500.0, 8.0, 300.0), None),
        ("the same arrivals wait longer", busy, (1_000.0, 12.0, 300.0), None),
        ("more clients", busy, (1_500.0, 16.0, 300.0), Some(Demand)),
        ("fewer clients", busy, (600.0, 4.0, 300.0), Some(Demand)),
        ("more arrivals on an idle server", light, (150.0, 0.1, 300.0), Some(Demand)),
        ("the load ends", busy, (0.0, 0.0, 300.0), Some(Demand)),
        ("a lock holds them all", busy, (0.0, 8.0, 300.0), None),
        ("larger transactions", busy, (700.0, 8.0, 900.0), Some(TransactionSize)),
    ] {
        let [a, b] = [a, b].map(|(rate, writers, bytes)| second(rate, writers, bytes));
        assert_eq!(LoadShift::seen_in(&steady(a, b, 20)), expected, "{case}");
    }
}
