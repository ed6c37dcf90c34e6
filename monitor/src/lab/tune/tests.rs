//! Whole searches on the simulated server, many times over.

use super::{simulation::*, *};
use crate::{
    model::GroupCommit,
    testing::{Weather, percent_of},
};

const RUNS: u64 = 400;
const NO_DELAY: GroupCommit = GroupCommit { delay_us: 0, count: 0 };
const BAD: GroupCommit = GroupCommit { delay_us: 100_000, count: 32 };

/// Traffic, and its noise for each seed.
type Climate = (Traffic, fn(u64) -> Weather);

const TRAFFICS: [Climate; 2] = [(LOAD, Weather::rough), (Traffic::Observed, Weather::uneven)];

fn runs(
    (traffic, weather): Climate,
    current: GroupCommit,
    goal: Goal,
    truth: impl Fn(&Trial) -> Measurement,
) -> Vec<Tuning> {
    (0..RUNS)
        .map(|seed| Imagined::new(&truth, weather, seed).tune(current, traffic, goal))
        .collect()
}

fn once(traffic: Traffic, goal: Goal, truth: impl Fn(&Trial) -> Measurement) -> Tuning {
    Imagined::new(truth, Weather::calm, 1).tune(NO_DELAY, traffic, goal)
}

/// With the rate and the syncs a transaction multiplied by these.
fn scaled(trial: &Trial, rate: f64, syncs: f64) -> Measurement {
    let usual = unmoved(trial);
    let syncs_per_transaction = usual.syncs_per_transaction.map(|count| count * syncs);
    Measurement { per_second: usual.per_second * rate, syncs_per_transaction, ..usual }
}

fn is_recommended(tuning: &Tuning, goal: Goal) -> bool {
    tuning.advice_for(goal).reason.outcome() == Outcome::Recommended
}

#[test]
fn noise_alone_seldom_brings_a_recommendation_for_any_goal() {
    for traffic in TRAFFICS {
        let tunings = runs(traffic, NO_DELAY, Goal::Throughput, unmoved);
        let is_false = |tuning: &Tuning| Goal::ALL.iter().any(|&goal| is_recommended(tuning, goal));
        assert!(percent_of("false recommendations", &tunings, is_false) <= 5.0);
    }
}

#[test]
fn one_candidate_with_a_gain_of_15_percent_is_found() {
    for (traffic, count) in TRAFFICS.into_iter().zip([8, 16]) {
        let is_best = |setting: GroupCommit| setting.count == count && setting.delay_us > 1_700;
        for (goal, rate, syncs) in [(Goal::Throughput, 1.15, 1.0), (Goal::Syncs, 1.0, 0.85)] {
            let tunings = runs(traffic, NO_DELAY, goal, |trial| match is_best(trial.setting) {
                true => scaled(trial, rate, syncs),
                false => unmoved(trial),
            });
            let is_found = |tuning: &Tuning| is_best(tuning.setting(tuning.advice()));
            assert!(percent_of("gains found", &tunings, is_found) >= 90.0);
        }
    }
}

#[test]
fn a_cost_is_refused_only_once_it_is_sure() {
    for (rate, is_too_costly) in [(0.91, false), (0.75, true)] {
        let tunings = runs(TRAFFICS[0], NO_DELAY, Goal::Syncs, |trial| match trial.setting.count {
            0 => unmoved(trial),
            _ => scaled(trial, rate, 0.8),
        });
        let is_wrong = |tuning: &Tuning| match tuning.advice().reason {
            Reason::Won => is_too_costly,
            Reason::Costs(_) => !is_too_costly,
            _ => false,
        };
        assert!(percent_of("misjudged costs", &tunings, is_wrong) <= 5.0);
    }
}

#[test]
fn a_costly_gain_gives_the_unlucky_candidates_another_chance() {
    let tuning = once(LOAD, Goal::Syncs, |trial| match (trial.setting.count, trial.phase) {
        (16, _) => scaled(trial, 0.85, 0.7),
        (8, Phase::Screen) => scaled(trial, 0.8, 1.0),
        (8, _) => scaled(trial, 1.0, 0.8),
        _ => unmoved(trial),
    });
    assert_eq!((tuning.advice().reason, tuning.setting(tuning.advice()).count), (Reason::Won, 8));
}

#[test]
fn a_plainly_bad_setting_is_mended_in_a_quarter_of_the_budget() {
    let tunings = runs(TRAFFICS[0], BAD, Goal::Throughput, |trial| {
        scaled(trial, if trial.setting == BAD { 0.04 } else { 1.0 }, 1.0)
    });
    let is_mended = |tuning: &Tuning| is_recommended(tuning, Goal::Throughput);
    assert_eq!(percent_of("mended", &tunings, is_mended), 100.0);
    let is_plain = |tuning: &Tuning| tuning.setting(tuning.advice()) == NO_DELAY;
    assert!(percent_of("by no delay", &tunings, is_plain) >= 90.0);
    let is_quick = |tuning: &Tuning| tuning.evidence.trials <= TRIALS / 4;
    assert!(percent_of("quick", &tunings, is_quick) >= 90.0);
}

#[test]
fn a_clear_answer_leaves_most_of_the_budget_and_an_unclear_one_uses_it() {
    for traffic in [LOAD, Traffic::Observed] {
        let clear = once(traffic, Goal::Throughput, unmoved);
        assert_eq!(clear.advice().reason, Reason::NoGain);
        assert!(clear.evidence.trials < TRIALS / 4);

        let tunings = Vec::from_iter((0..30).map(|seed| {
            Imagined::new(unmoved, Weather::wild, seed).tune(NO_DELAY, traffic, Goal::Syncs)
        }));
        let has_tried_in_vain = |tuning: &Tuning| {
            tuning.advice().reason.outcome() == Outcome::Inconclusive
                && tuning.evidence.trials >= TRIALS - 3
        };
        assert!(percent_of("inconclusive", &tunings, has_tried_in_vain) >= 90.0);
    }
}

#[test]
fn one_run_answers_every_goal() {
    let tuning = once(LOAD, Goal::Throughput, |trial| match trial.setting.count {
        8 => Measurement { p99_us: Some(5_600.0), ..unmoved(trial) },
        16 => scaled(trial, 1.0, 0.68),
        _ => unmoved(trial),
    });
    let counts = Goal::ALL.map(|goal| tuning.setting(tuning.advice_for(goal)).count);
    assert_eq!((tuning.advice().reason, counts), (Reason::NoGain, [0, 8, 16]));
}

#[test]
fn a_cliff_is_neither_recommended_nor_kept() {
    let truth = |trial: &Trial| match (trial.setting.count, trial.clients) {
        (16, Some(16)) => scaled(trial, 2.0, 1.0),
        (16, Some(15)) => scaled(trial, 0.1, 1.0),
        _ => unmoved(trial),
    };
    for current in [NO_DELAY, GroupCommit { delay_us: 100_000, count: 16 }] {
        let tunings = runs(TRAFFICS[0], current, Goal::Throughput, truth);
        let is_on_it = |tuning: &Tuning| tuning.setting(tuning.advice()).count == 16;
        assert_eq!(percent_of("left on a cliff", &tunings, is_on_it), 0.0);
    }
}

#[test]
fn a_slow_spell_of_the_disk_does_not_hide_a_cliff() {
    let tuning = once(LOAD, Goal::Syncs, |trial| {
        let waits = trial.setting.count > 0;
        let alone_ms =
            if trial.phase == Phase::Cliff { 40.0 } else { 4.0 } + if waits { 6.0 } else { 0.0 };
        let rate = if trial.clients == Some(1) { 4.0 / alone_ms } else { 1.0 };
        scaled(trial, rate, if waits { 0.6 } else { 1.0 })
    });
    assert_eq!(tuning.advice().reason, Reason::OnlyOnCliffs);
}

#[test]
fn gains_that_lie_only_on_cliffs_are_called_unsafe() {
    let tuning = once(LOAD, Goal::Syncs, |trial| match (trial.setting.count, trial.clients) {
        (0, _) => unmoved(trial),
        (_, Some(16)) => scaled(trial, 1.0, 0.6),
        _ => scaled(trial, 0.3, 0.6),
    });
    assert_eq!(tuning.advice().reason.outcome(), Outcome::Unsafe);
}

#[test]
fn a_gain_that_costs_too_much_gives_way_and_is_not_called_noise() {
    let costly_from = |count: u64| {
        once(LOAD, Goal::Syncs, move |trial| match trial.setting.count {
            0 => unmoved(trial),
            size => scaled(trial, if size >= count { 0.85 } else { 1.0 }, 4.0 / size as f64),
        })
    };
    let tuning = costly_from(16);
    assert_eq!(tuning.setting(tuning.advice()).count, 8);
    assert_eq!(costly_from(8).advice().reason, Reason::Costs(Measure::Throughput));
}

#[test]
fn commits_that_slow_by_more_than_syncs_fall_are_a_bad_trade() {
    for (slowing, reason) in [(1.1, Reason::Won), (1.5, Reason::Costs(Measure::CommitTime))] {
        let tuning = once(Traffic::Observed, Goal::Syncs, |trial| match trial.setting.count {
            0 => Measurement { commit_us: Some(4_000.0), ..unmoved(trial) },
            _ => Measurement { commit_us: Some(4_000.0 * slowing), ..scaled(trial, 1.0, 0.8) },
        });
        assert_eq!(tuning.advice().reason, reason);
    }
}

#[test]
fn uneven_traffic_is_seldom_taken_for_harm() {
    let tunings = runs(TRAFFICS[1], NO_DELAY, Goal::Syncs, unmoved);
    let has_backed_off = |tuning: &Tuning| !tuning.passed_over().is_empty();
    assert!(percent_of("false alarms", &tunings, has_backed_off) <= 5.0);
}

#[test]
fn real_harm_ends_the_trials_of_that_delay_and_of_longer_ones() {
    let truth = |trial: &Trial| scaled(trial, if trial.setting.count > 0 { 0.2 } else { 1.0 }, 1.0);
    let tunings = runs(TRAFFICS[1], NO_DELAY, Goal::Syncs, truth);
    let has_stopped_at_once = |tuning: &Tuning| {
        let tried = tuning.evidence.candidates.iter().map(|each| each.screening.count());
        tuning.advice().reason == Reason::BackedOff && tried.eq([2, 0, 0])
    };
    assert!(percent_of("stopped at once", &tunings, has_stopped_at_once) >= 95.0);
}

#[test]
fn a_gain_is_not_recommended_before_it_is_tried_with_fewer_clients() {
    let truth = |trial: &Trial| scaled(trial, 1.0, if trial.setting.count > 0 { 0.5 } else { 1.0 });
    let mut bench = Imagined { budget: 32, ..Imagined::new(truth, Weather::calm, 1) };
    let tuning = bench.tune(NO_DELAY, LOAD, Goal::Syncs);
    assert_eq!(tuning.advice().reason, Reason::NotTriedWithFewerClients);
}

#[test]
fn a_lone_client_has_nobody_to_wait_for() {
    let tuning = once(Traffic::Load { clients: 1 }, Goal::Syncs, unmoved);
    assert_eq!(tuning.advice().reason, Reason::NothingToTry);
}
