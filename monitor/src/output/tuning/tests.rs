//! The report of whole searches on the simulated server.

use super::*;
use crate::{
    lab::tune::{simulation::*, *},
    model::{Cause, Finding, GroupCommit, ServerLock},
    output::json::line,
    testing,
    testing::{Weather, assert_snapshot},
    wording::tuning::conclusion,
};

const TOO_LONG: Option<GroupCommit> = Some(GroupCommit { delay_us: 100_000, count: 32 });

fn tuned(server: &str, current: Option<GroupCommit>, clients: Option<u32>, goal: Goal) -> Tuning {
    Simulated::new(server, current, clients).tune(goal, Weather::calm, 1)
}

fn examples() -> [(&'static str, Tuning); 6] {
    let lock = Finding {
        lock: Some(ServerLock::GlobalRead),
        who: Some(testing::lock_holder()),
        ..Cause::ServerLock.into()
    };
    let mut cut_short = Simulated::new(MARIADB, None, LOAD);
    cut_short.budget = 9;
    let halted =
        |halt| Tuning { halt: Some(halt), ..cut_short.tune(Goal::Syncs, Weather::calm, 1) };
    let source = Simulated::new(MARIADB, None, OBSERVED).with_a_replica(100.0);
    let steady = |it: &Trial| Measurement { per_second: 800.0, ..source.truth(it) };
    [
        ("load", tuned(MYSQL, None, LOAD, Goal::Throughput)),
        (
            "cliff",
            Tuning { aftermath: Aftermath::Applied, ..tuned(MARIADB, TOO_LONG, LOAD, Goal::Syncs) },
        ),
        ("observed", tuned(MARIADB, None, OBSERVED, Goal::Syncs)),
        ("replica", source.tune_if(steady, Goal::Replica, Weather::calm, 1)),
        ("interrupted", halted(Halt::Interrupted)),
        ("blocked", halted(Halt::Blocked(Box::new(lock)))),
    ]
}

fn json_of(tuning: &Tuning) -> String {
    let Baseline { flavor, current: setting, clients } = tuning.evidence.baseline;
    let trial = Trial { phase: Phase::Survey, setting, clients, lowest_rate: None };
    let trial = trial_line(trial, tuning.evidence.current_trials[0], flavor);
    [line(&trial), line(&recommendation_line(tuning))].join("\n")
}

pub fn example_json() -> String {
    examples().map(|(_, tuning)| json_of(&tuning)).join("\n")
}

#[test]
fn the_report() {
    let examples = examples();
    for (name, tuning) in &examples {
        assert_snapshot!(format!("tune-{name}-text"), report(tuning).text());
    }
    assert_snapshot!("tune-json", json_of(&examples[1].1));
    assert_snapshot!("tune-markdown", report(&examples[1].1).markdown());
}

#[test]
fn a_loss_with_fewer_clients_is_said_before_the_setting() {
    let mut tuning = tuned(MARIADB, None, LOAD, Goal::Syncs);
    let winner = tuning.advice().candidate.unwrap();
    tuning.evidence.candidates.as_mut().unwrap()[winner].worst =
        Some(WorstCase { clients: Some(1), share: 0.6 });
    let lines = conclusion(&tuning);
    assert!(
        lines[0].contains("40% less throughput") && lines[1].contains("Recommendation"),
        "{lines:?}"
    );
}

#[test]
fn advice_to_shorten_a_sources_delay_names_its_replicas_first() {
    for has_replicas in [false, true] {
        let tuning = Tuning {
            has_replicas: Some(has_replicas),
            ..tuned(MARIADB, TOO_LONG, LOAD, Goal::Throughput)
        };
        let lines = conclusion(&tuning);
        assert_eq!(lines[0].contains("has replicas"), has_replicas, "{lines:?}");
    }
}
