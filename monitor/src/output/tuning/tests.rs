//! The report of whole searches on an imagined server.

use futures_util::FutureExt;

use super::*;
use crate::{
    lab::{tune, tune::*},
    model::{Flavor, GroupCommit},
    output::json::line,
    testing::assert_snapshot,
};

/// A server on which a delay saves syncs, and a group that cannot fill pays all of it.
#[derive(Default)]
struct Imagined(Vec<FinishedTrial>);

impl Bench for Imagined {
    async fn measure(&mut self, trial: Trial) -> anyhow::Result<Measurement> {
        let GroupCommit { delay_us, count } = trial.setting;
        let fills = count < u64::from(trial.clients);
        let waited_us = if fills { 0.0 } else { 2.0 * delay_us as f64 };
        let transaction_us = 4_000.0 + waited_us + (self.0.len() % 5) as f64 * 30.0;
        let measured = Measurement {
            seconds: 1.0,
            per_second: f64::from(trial.clients) * 1e6 / transaction_us,
            p99_us: Some(2.0 * transaction_us),
            syncs_per_transaction: Some(2.0 / (2 + count) as f64),
        };
        self.0.push(FinishedTrial { trial, measured });
        Ok(measured)
    }

    fn trials_left(&self) -> u32 {
        110 - self.0.len() as u32
    }
}

fn examples() -> [(&'static str, Tuning); 4] {
    let no_delay = GroupCommit::default();
    let too_long = GroupCommit { delay_us: 100_000, count: 16 };
    [
        ("syncs", tuned(no_delay, Goal::Syncs, false)),
        ("keep", tuned(no_delay, Goal::Throughput, false)),
        ("cliff", Tuning { is_applied: true, ..tuned(too_long, Goal::P99, false) }),
        ("observed", tuned(no_delay, Goal::Syncs, true)),
    ]
}

fn tuned(current: GroupCommit, goal: Goal, is_observed: bool) -> Tuning {
    let baseline = Baseline { flavor: Flavor::MariaDB, current, writers: 16, log_sync_us: 1_000.0 };
    let mut bench = Imagined::default();
    let recommendation = match is_observed {
        true => tune::observe(&mut bench, baseline, goal).now_or_never(),
        false => tune::search(&mut bench, baseline, goal).now_or_never(),
    };
    let recommendation = recommendation.unwrap().unwrap();
    Tuning { baseline, goal, is_observed, is_applied: false, trials: bench.0, recommendation }
}

fn json_of(tuning: &Tuning) -> String {
    let trial = TrialLine::new(tuning.trials[3], tuning.baseline.flavor);
    [line(&trial), line(&RecommendationLine::new(tuning))].join("\n")
}

pub fn example_json() -> String {
    examples().map(|(_, tuning)| json_of(&tuning)).join("\n")
}

#[test]
fn the_report() {
    for (name, tuning) in examples() {
        assert_snapshot!(format!("tune-{name}-text"), report(&tuning));
        assert_snapshot!(format!("tune-{name}-json"), json_of(&tuning));
    }
}
