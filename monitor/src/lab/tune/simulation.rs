//! A simulated server whose truth is known: the model of a recorded one, with seeded noise.

use std::{cell::RefCell, collections::BTreeMap};

use anyhow::Result;
use futures_util::FutureExt;

use super::{plan::Planner, replica::Pace, *};
use crate::{
    analysis::predict::{Model, tests::model_of},
    model::GroupCommit,
    testing::Weather,
};

/// As many as the default budget holds.
pub const TRIALS: u32 = 220;
pub const LOAD: Option<u32> = Some(16);
pub const OBSERVED: Option<u32> = None;
/// Each has 16 clients on a disk of 2 ms.
pub const MYSQL: &str = "mysql-demo";
pub const MARIADB: &str = "mariadb-demo";

pub struct Simulated {
    model: Model,
    pub baseline: Baseline,
    pub candidates: Vec<Candidate>,
    suspected: Option<WorstCase>,
    known: RefCell<BTreeMap<(GroupCommit, Option<u32>), Measurement>>,
    pub budget: u32,
    /// The transactions a second that a replica applies for each member of the source's groups.
    pub replica: Option<f64>,
}

struct Run<'a, F> {
    server: &'a Simulated,
    truth: F,
    /// One for the rate, one for the p99 and one for the syncs.
    weather: [Weather; 3],
    trials: u32,
}

impl Simulated {
    /// `None` keeps the recorded setting, which has no delay.
    pub fn new(recording: &str, setting: Option<GroupCommit>, clients: Option<u32>) -> Self {
        let model = model_of(recording);
        let current = setting.or(model.settings.group_commit).unwrap();
        let baseline = Baseline { flavor: model.server.flavor, current, clients };
        let planner = Planner { baseline, model: Some(&model) };
        let (candidates, suspected) = (planner.candidates(), planner.worst_case(current));
        let known = RefCell::default();
        Self { model, baseline, candidates, suspected, known, budget: TRIALS, replica: None }
    }

    pub fn with_a_replica(mut self, rate_a_member: f64) -> Self {
        self.candidates = Planner { baseline: self.baseline, model: Some(&self.model) }.ladder(16);
        Self { replica: Some(rate_a_member), ..self }
    }

    pub fn truth(&self, &Trial { setting, clients, .. }: &Trial) -> Measurement {
        *self.known.borrow_mut().entry((setting, clients)).or_insert_with(|| {
            let measured = Measurement::from(self.model.under(setting, clients));
            let commit_us = measured.commit_us.filter(|_| clients.is_none());
            Measurement { seconds: 0.5, commit_us, writers: Some(16.0), ..measured }
        })
    }

    /// As if no setting had any effect.
    pub fn unmoved(&self, trial: &Trial) -> Measurement {
        self.truth(&Trial { setting: self.baseline.current, ..*trial })
    }

    pub fn tune(&self, goal: Goal, weather: fn(u64) -> Weather, seed: u64) -> Tuning {
        self.tune_if(|trial| self.truth(trial), goal, weather, seed)
    }

    /// On a server that does otherwise than its model says.
    pub fn tune_if(
        &self,
        truth: impl Fn(&Trial) -> Measurement,
        goal: Goal,
        weather: fn(u64) -> Weather,
        seed: u64,
    ) -> Tuning {
        let weather = [0, 1, 2].map(|figure| weather(3 * seed + figure));
        let (mut run, mut evidence) =
            (Run { server: self, truth, weather, trials: 0 }, Evidence::new(self.baseline));
        let seed = run.weather[0].seed();
        let mut search = Search::new(&mut run, &mut evidence, goal, seed);
        let searched = async {
            search.survey().await?;
            search.run(self.candidates.clone(), self.suspected).await
        };
        searched.now_or_never().unwrap().unwrap();
        assert!(evidence.trials <= self.budget);
        let (seconds, aftermath) = (f64::from(evidence.trials) / 2.0, Aftermath::Restored);
        let has_replicas = Some(self.replica.is_some());
        Tuning { evidence, goal, seconds, halt: None, aftermath, has_replicas, other_cure: None }
    }
}

impl<F: Fn(&Trial) -> Measurement> Bench for Run<'_, F> {
    async fn measure(&mut self, trial: Trial) -> Result<Measurement> {
        let mut measured = (self.truth)(&trial);
        let [rate, p99, syncs] = self.weather.each_mut().map(Weather::next);
        measured.per_second *= rate;
        measured.p99_us = measured.p99_us.map(|micros| micros / p99);
        measured.syncs_per_transaction = measured.syncs_per_transaction.map(|count| count / syncs);
        self.trials += 1;
        Ok(Measurement { end_unix_ms: self.trials.into(), ..measured })
    }

    fn trials_left(&self) -> u32 {
        self.server.budget.saturating_sub(self.trials)
    }

    /// It is four trials behind.
    fn replica_in(&self, trial: &Measurement) -> Option<Pace> {
        let applied = self.server.replica? / trial.get(Measure::BinlogSyncs)?;
        let pace = Pace { speed: applied / trial.per_second, lag_seconds: 2.0 };
        (trial.end_unix_ms + 4 <= self.trials.into()).then_some(pace)
    }
}
