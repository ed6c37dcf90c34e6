//! The whole search, on a simulated server whose truth is known.

use anyhow::Result;
use futures_util::FutureExt;

use super::*;
use crate::model::{Flavor, GroupCommit};

const RUNS: u64 = 1_000;
/// Each trial's own scatter, and the step of a drift that wanders.
const NOISE: f64 = 0.07;
const DRIFT: f64 = 0.02;

struct Simulated<F> {
    truth: F,
    random: fastrand::Rng,
    drift: f64,
    trials: u32,
}

impl<F: Fn(&Trial) -> f64> Bench for Simulated<F> {
    async fn measure(&mut self, trial: Trial) -> Result<Measurement> {
        let mut normal = || (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        // The table grows and the machine warms up: all along, a little slower.
        self.drift += DRIFT * normal() - 0.003;
        let crowd = f64::from(trial.clients) / 16.0;
        let per_second = crowd * (self.truth)(&trial) * (self.drift + NOISE * normal()).exp();
        self.trials += 1;
        let syncs_per_transaction = Some(1.0 / trial.setting.count.max(1) as f64);
        Ok(Measurement { per_second, syncs_per_transaction, ..Measurement::default() })
    }

    fn trials_left(&self) -> u32 {
        SEARCH_TRIALS.saturating_sub(self.trials)
    }
}

fn recommendations(current: GroupCommit, truth: impl Fn(&Trial) -> f64) -> Vec<GroupCommit> {
    advice(Goal::Throughput, current, truth).into_iter().map(|advice| advice.setting).collect()
}

fn advice(goal: Goal, current: GroupCommit, truth: impl Fn(&Trial) -> f64) -> Vec<Recommendation> {
    let baseline = Baseline { flavor: Flavor::MySQL, current, writers: 16, log_sync_us: 1_000.0 };
    let run = |seed| {
        let mut bench = Simulated {
            truth: &truth,
            random: fastrand::Rng::with_seed(seed),
            drift: 0.0,
            trials: 0,
        };
        let recommendation = search(&mut bench, baseline, goal).now_or_never();
        assert!(bench.trials <= SEARCH_TRIALS);
        recommendation.unwrap().unwrap()
    };
    (0..RUNS).map(run).collect()
}

fn percent<T>(outcomes: &[T], wanted: impl Fn(&T) -> bool) -> f64 {
    let share =
        outcomes.iter().filter(|outcome| wanted(outcome)).count() as f64 * 100.0 / RUNS as f64;
    println!("{share}%");
    share
}

#[test]
fn noise_alone_seldom_brings_a_change() {
    let settings = recommendations(GroupCommit::default(), |_| 1_000.0);
    assert!(percent(&settings, |setting| *setting != GroupCommit::default()) <= 5.0);
}

#[test]
fn one_setting_in_ten_with_a_gain_of_15_percent_is_found() {
    let best = GroupCommit { delay_us: 1_200, count: 8 };
    let settings = recommendations(GroupCommit::default(), |trial| {
        if trial.setting == best { 1_150.0 } else { 1_000.0 }
    });
    assert!(percent(&settings, |setting| *setting == best) >= 90.0);
}

#[test]
fn a_cliff_is_neither_recommended_nor_kept() {
    let truth = |trial: &Trial| match trial.setting.count {
        16 if trial.clients == 16 => 2_000.0,
        16 if trial.clients == 15 => 100.0,
        _ => 1_000.0,
    };
    for current in [GroupCommit::default(), GroupCommit { delay_us: 100_000, count: 16 }] {
        assert_eq!(percent(&recommendations(current, truth), |setting| setting.count == 16), 0.0);
    }
}

#[test]
fn a_leader_that_costs_too_much_gives_way_to_a_smaller_count() {
    let truth = |trial: &Trial| if trial.setting.count == 16 { 850.0 } else { 1_000.0 };
    let advice = advice(Goal::Syncs, GroupCommit::default(), truth);
    assert!(percent(&advice, |advice| (1..16).contains(&advice.setting.count)) >= 90.0);
}

#[test]
fn a_gain_that_costs_too_much_is_not_called_noise() {
    let truth = |trial: &Trial| if trial.setting.count > 0 { 700.0 } else { 1_000.0 };
    let advice = advice(Goal::Syncs, GroupCommit::default(), truth);
    assert_eq!(
        percent(&advice, |advice| advice.setting.count == 0 && advice.reason == Reason::TooCostly),
        100.0
    );
}
