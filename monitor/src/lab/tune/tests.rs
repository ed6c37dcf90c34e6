//! Whole searches on the simulated server, many times over.

use super::{replica::Progress, simulation::*, *};
use crate::{
    model::{BinlogPosition, GroupCommit},
    testing::{Weather, percent_of},
};

const RUNS: u64 = 400;
const BAD: GroupCommit = GroupCommit { delay_us: 100_000, count: 32 };
/// As fast as can be with 16 clients, and as slow as `BAD` with any fewer.
const CLIFF: GroupCommit = GroupCommit { count: 16, ..BAD };
const MILD: GroupCommit = GroupCommit { delay_us: 100, count: 2 };

/// It is tried for every goal, whatever the model expects of it.
fn with_one_candidate(clients: Option<u32>) -> Simulated {
    let mut server = Simulated::new(MYSQL, None, clients);
    server.candidates =
        vec![Candidate { setting: MILD, goals: Goal::ALL.into(), ..Candidate::default() }];
    server
}

fn runs(server: &Simulated, goal: Goal, truth: impl Fn(&Trial) -> Measurement) -> Vec<Tuning> {
    let weather = if server.baseline.clients.is_some() { Weather::rough } else { Weather::uneven };
    (0..RUNS).map(|seed| server.tune_if(&truth, goal, weather, seed)).collect()
}

/// Every setting but the current one multiplies the rate and the syncs a transaction by these.
fn scaled(server: &Simulated, trial: &Trial, [rate, syncs]: [f64; 2]) -> Measurement {
    let usual = server.unmoved(trial);
    let syncs_per_transaction = usual.syncs_per_transaction.map(|count| count * syncs);
    let changed =
        Measurement { per_second: usual.per_second * rate, syncs_per_transaction, ..usual };
    if trial.setting == server.baseline.current { usual } else { changed }
}

fn is_recommended(tuning: &Tuning, goal: Goal) -> bool {
    tuning.advice_for(goal).reason.outcome() == Outcome::Recommended
}

#[test]
fn noise_alone_seldom_brings_a_recommendation_for_any_goal() {
    for (recording, clients) in [(MYSQL, LOAD), (MARIADB, LOAD), (MARIADB, OBSERVED)] {
        let server = Simulated::new(recording, None, clients);
        assert!(!server.candidates.is_empty());
        let tunings = runs(&server, Goal::Throughput, |trial| server.unmoved(trial));
        let is_false = |tuning: &Tuning| Goal::ALL.iter().any(|&goal| is_recommended(tuning, goal));
        assert!(percent_of("false recommendations", &tunings, is_false) <= 5.0);
        let has_backed_off = |tuning: &Tuning| !tuning.passed_over().is_empty();
        assert!(percent_of("false alarms", &tunings, has_backed_off) <= 5.0);
    }
}

#[test]
fn one_candidate_with_a_gain_of_15_percent_is_found() {
    for clients in [LOAD, OBSERVED] {
        let server = with_one_candidate(clients);
        for (goal, factors) in [(Goal::Throughput, [1.15, 1.0]), (Goal::Syncs, [1.0, 0.85])] {
            let tunings = runs(&server, goal, |trial| scaled(&server, trial, factors));
            let is_found = |tuning: &Tuning| tuning.setting(tuning.advice()) == MILD;
            assert!(percent_of("gains found", &tunings, is_found) >= 90.0);
        }
    }
}

#[test]
fn a_setting_on_a_cliff_is_neither_tried_nor_kept() {
    for setting in [BAD, CLIFF] {
        let server = Simulated::new(MARIADB, Some(setting), LOAD);
        for candidate in &server.candidates {
            let alone = |setting| {
                server.truth(&Trial {
                    phase: Phase::Cliff,
                    setting,
                    clients: Some(1),
                    lowest_rate: None,
                })
            };
            let share =
                alone(candidate.setting).per_second / alone(server.baseline.no_delay()).per_second;
            assert!(share >= 0.5, "{:?}", candidate.setting);
        }
        let tunings = runs(&server, Goal::Throughput, |trial| server.truth(trial));
        let is_mended = |tuning: &Tuning| {
            is_recommended(tuning, Goal::Throughput) && tuning.passed_over()[0].0 == setting
        };
        assert_eq!(percent_of("mended", &tunings, is_mended), 100.0);
        let is_quick = |tuning: &Tuning| tuning.evidence.trials <= TRIALS / 3;
        assert!(percent_of("quick", &tunings, is_quick) >= 90.0);
    }
}

#[test]
fn a_cliff_that_the_model_has_missed_makes_a_gain_unsafe() {
    let server = Simulated::new(MARIADB, None, LOAD);
    let truth = |trial: &Trial| {
        scaled(&server, trial, [if trial.clients == LOAD { 1.0 } else { 0.3 }, 0.6])
    };
    assert_eq!(
        server.tune_if(truth, Goal::Syncs, Weather::calm, 1).advice().reason,
        Reason::OnlyOnCliffs
    );
}

#[test]
fn a_gain_is_not_recommended_before_it_is_tried_with_fewer_clients() {
    let mut server = Simulated::new(MARIADB, None, LOAD);
    server.budget = 13;
    server.candidates.retain(|candidate| candidate.goals.contains(&Goal::Syncs));
    let tuning =
        server.tune_if(|it| scaled(&server, it, [1.0, 0.5]), Goal::Syncs, Weather::calm, 1);
    assert_eq!(tuning.advice().reason, Reason::NotTriedWithFewerClients);
}

#[test]
fn a_cost_is_refused_only_once_it_is_sure() {
    let server = Simulated::new(MARIADB, None, LOAD);
    for (rate, is_too_costly) in [(0.91, false), (0.75, true)] {
        let tunings = runs(&server, Goal::Syncs, |trial| scaled(&server, trial, [rate, 0.8]));
        let is_right = |tuning: &Tuning| match tuning.advice().reason {
            Reason::Won => !is_too_costly,
            reason => is_too_costly && reason == Reason::Costs(Measure::Throughput),
        };
        assert!(percent_of("costs judged rightly", &tunings, is_right) >= 90.0);
    }
}

#[test]
fn commits_that_slow_by_more_than_syncs_fall_are_a_bad_trade() {
    let server = with_one_candidate(OBSERVED);
    for (slowing, reason) in [(1.1, Reason::Won), (1.5, Reason::Costs(Measure::CommitTime))] {
        let truth = |trial: &Trial| {
            let slowing = if trial.setting == server.baseline.current { 1.0 } else { slowing };
            Measurement { commit_us: Some(4_000.0 * slowing), ..scaled(&server, trial, [1.0, 0.8]) }
        };
        assert_eq!(server.tune_if(truth, Goal::Syncs, Weather::calm, 1).advice().reason, reason);
    }
}

#[test]
fn a_clear_answer_leaves_most_of_the_budget_and_an_unclear_one_uses_it() {
    for clients in [LOAD, OBSERVED] {
        let server = with_one_candidate(clients);
        let tune =
            |weather, seed| server.tune_if(|it| server.unmoved(it), Goal::Syncs, weather, seed);
        let clear = tune(Weather::calm, 1);
        assert_eq!(clear.advice().reason, Reason::NoGain);
        assert!(clear.evidence.trials < TRIALS / 4);

        let tunings = Vec::from_iter((0..30).map(|seed| tune(Weather::wild, seed)));
        let has_tried_in_vain = |tuning: &Tuning| {
            tuning.advice().reason.outcome() == Outcome::Inconclusive
                && tuning.evidence.trials >= TRIALS - 3
        };
        assert!(percent_of("inconclusive", &tunings, has_tried_in_vain) >= 90.0);
    }
}

#[test]
fn real_harm_ends_the_trials_of_that_delay_and_of_longer_ones() {
    let mut server = Simulated::new(MARIADB, None, OBSERVED);
    let mildest = Candidate { goals: Goal::ALL.into(), ..server.candidates[0].clone() };
    let mut longer = mildest.clone();
    longer.setting.delay_us *= 2;
    server.candidates = vec![mildest, longer];
    let tunings = runs(&server, Goal::Syncs, |trial| scaled(&server, trial, [0.2, 1.0]));
    let has_stopped_at_once = |tuning: &Tuning| {
        let tried = tuning.evidence.candidates().iter().map(|each| each.pairs.count());
        tuning.advice().reason == Reason::BackedOff && tried.eq([2, 0])
    };
    assert!(percent_of("stopped at once", &tunings, has_stopped_at_once) >= 95.0);
}

#[test]
fn a_replica_gets_the_least_delay_at_which_it_keeps_up() {
    let tune = |rate_a_member| {
        let server = Simulated::new(MARIADB, None, OBSERVED).with_a_replica(rate_a_member);
        // Its traffic arrives at the same rate whatever the delay.
        let truth = |it: &Trial| Measurement { per_second: 800.0, ..server.truth(it) };
        server.tune_if(truth, Goal::Replica, Weather::calm, 1)
    };
    assert_eq!(tune(1_000.0).advice().reason, Reason::ReplicaKeepsUp);
    assert_eq!(tune(10.0).advice().reason, Reason::NoDelayIsEnough);

    let tuning = tune(100.0);
    let (advice, all) = (tuning.advice(), tuning.evidence.candidates());
    let group_size = |it: &Candidate| it.pairs.latest().unwrap().log_syncs[1].unwrap().recip();
    let [before, advised] = [1, 0].map(|back| group_size(&all[advice.candidate.unwrap() - back]));
    assert!(
        advice.reason == Reason::LeastDelay && before < 9.2 && advised >= 9.2,
        "{before} {advised}"
    );
}

/// It begins 5 s behind, and applies at half the source's speed up to second 10 and then at twice.
#[test]
fn a_replicas_pace_is_that_of_the_time_in_which_the_source_wrote() {
    let position = |second: f64| {
        let bytes = (1_000.0 * (second + 100.0)) as u64;
        BinlogPosition { file: bytes / 108_000, offset: bytes % 108_000 }
    };
    let mut progress = Progress::default();
    for now in (0..400).map(|tick| f64::from(tick) / 10.0) {
        let reached = if now < 30.0 { now / 2.0 - 5.0 } else { 10.0 + (now - 30.0) * 2.0 };
        progress.note(now, [now, reached].map(position));
    }
    let [slow, fast] = [6.0..9.0, 11.0..14.0].map(|trial| progress.pace(trial).unwrap());
    assert!((slow.speed - 0.5).abs() < 0.03 && (slow.lag_seconds - 19.0).abs() < 0.3, "{slow:?}");
    assert!((fast.speed - 2.0).abs() < 0.15 && fast.keeps_up() && !slow.keeps_up(), "{fast:?}");
    assert_eq!(progress.pace(29.0..32.0), None);
}
