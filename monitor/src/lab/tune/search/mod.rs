//! Runs the trials that the advice asks for, until it is clear or the budget is spent.

mod cliffs;
mod harm;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{
    advice::NextStep,
    candidates,
    evidence::{Candidate, Evidence, Traffic},
    pairs::{MIN_PAIRS, Pair},
    trial::{Bench, Goal, Measure, Measurement, Phase, Trial},
    unevenness::Unevenness,
};
use crate::model::GroupCommit;

const SCREENING_ROUNDS: usize = 3;
/// Real traffic is only watched for this many trials, to learn how uneven it is.
const LEARNING_TRIALS: u32 = 10;
/// Real traffic thinner than this, in a second, cannot tell settings apart.
const MIN_OBSERVED_RATE: f64 = 10.0;
/// Once the chosen goal is clear, the others get no more pairs than this.
const PAIRS_FOR_OTHER_GOALS: usize = 40;
/// Where a candidate surely gains this much throughput, the mend should not wait for fine points.
const PLAIN_GAIN: f64 = 1.25;
const PAIRS_IN_A_HURRY: usize = MIN_PAIRS + 1;
/// With fewer trials left, they all go to the goal that was asked for.
const RESERVED_TRIALS: u32 = 36;

pub struct Search<'a, B> {
    bench: &'a mut B,
    evidence: &'a mut Evidence,
    goal: Goal,
    lots: fastrand::Rng,
    unevenness: Unevenness,
    /// The highest rate without a delay, for each number of clients.
    best_undelayed: BTreeMap<u32, f64>,
}

impl<'a, B: Bench> Search<'a, B> {
    pub fn new(bench: &'a mut B, evidence: &'a mut Evidence, goal: Goal, seed: u64) -> Self {
        let lots = fastrand::Rng::with_seed(seed);
        Self {
            bench,
            evidence,
            goal,
            lots,
            unevenness: Unevenness::default(),
            best_undelayed: BTreeMap::new(),
        }
    }

    /// After an error, the evidence holds what was measured until then.
    pub async fn run(mut self) -> Result<()> {
        let baseline = self.evidence.baseline;
        let settings = match baseline.traffic {
            Traffic::Load { clients } => self.survey_load(clients).await?,
            Traffic::Observed => self.survey_traffic().await?,
        };
        for setting in candidates::beside_current(&baseline, settings) {
            self.evidence.candidates.push(Candidate { setting, ..Candidate::default() });
        }
        if baseline.clients().is_some() && baseline.waits(baseline.current) {
            self.evidence.current_worst = self.worst_case(baseline.current).await?;
        }
        let everyone = Vec::from_iter(0..self.evidence.candidates.len());
        for _ in 0..SCREENING_ROUNDS {
            self.round(Phase::Screen, &everyone).await?;
        }
        self.evidence.is_screened = true;
        while self.take_next_step().await? {}
        Ok(())
    }

    async fn survey_load(&mut self, clients: u32) -> Result<Vec<GroupCommit>> {
        let no_delay = self.evidence.baseline.no_delay();
        // The first trial also warms the server up.
        self.measure_current(Phase::Survey).await?;
        let crowd = self.measure(Phase::Survey, no_delay, Some(clients)).await?;
        let lone = self.measure(Phase::Survey, no_delay, Some(1)).await?;
        self.best_undelayed.insert(1, lone.per_second);
        self.check_goal(&crowd)?;
        Ok(candidates::for_load(clients, &crowd, &lone))
    }

    async fn survey_traffic(&mut self) -> Result<Vec<GroupCommit>> {
        for _ in 0..LEARNING_TRIALS.min(self.bench.trials_left() / 4).max(1) {
            self.measure_current(Phase::Survey).await?;
        }
        let traffic = self.evidence.typical();
        ensure!(
            traffic.per_second >= MIN_OBSERVED_RATE,
            "{:.1} txn/s is too little traffic to observe: try when the server is busy, or leave \
             out --observe",
            traffic.per_second
        );
        self.check_goal(&traffic)?;
        Ok(candidates::for_traffic(&traffic))
    }

    fn check_goal(&self, measured: &Measurement) -> Result<()> {
        ensure!(
            measured.get(self.goal.measure()).is_some(),
            "the goal {} cannot be measured on this server: see `fsynctop doctor`",
            self.goal.name()
        );
        Ok(())
    }

    /// Returns false when there is none to take.
    async fn take_next_step(&mut self) -> Result<bool> {
        let trials_before = self.evidence.trials;
        let steps = self.next_steps();
        if let Some(&NextStep::TryFewerClients(index)) = steps.first() {
            let setting = self.evidence.candidates[index].setting;
            self.evidence.candidates[index].worst = self.worst_case(setting).await?;
        } else {
            let mut contenders = Vec::new();
            for step in steps {
                if let NextStep::Confirm(index) = step
                    && !contenders.contains(&index)
                {
                    contenders.push(index);
                }
            }
            self.round(Phase::Confirm, &contenders).await?;
        }
        Ok(self.evidence.trials > trials_before)
    }

    /// The chosen goal's comes first.
    fn next_steps(&self) -> Vec<NextStep> {
        let evidence = &*self.evidence;
        let gains_plainly = |candidate: &Candidate| {
            let throughput = candidate.confirmation.estimate(Measure::Throughput);
            throughput.is_some_and(|throughput| throughput.low >= PLAIN_GAIN)
        };
        let is_urgent =
            evidence.current_is_on_cliff() || evidence.candidates.iter().any(gains_plainly);
        let step_for = |goal: Goal| {
            let limit = match goal == self.goal {
                true if evidence.current_is_on_cliff() => PAIRS_IN_A_HURRY,
                true => usize::MAX,
                false if is_urgent => PAIRS_IN_A_HURRY,
                false => PAIRS_FOR_OTHER_GOALS,
            };
            evidence.advice(goal).next.filter(|&step| match step {
                NextStep::Confirm(index) => evidence.candidates[index].confirmation.count() < limit,
                NextStep::TryFewerClients(_) => true,
            })
        };
        let chosen = step_for(self.goal);
        if chosen.is_some() && self.bench.trials_left() < RESERVED_TRIALS {
            return Vec::from_iter(chosen);
        }
        chosen.into_iter().chain(Goal::ALL.into_iter().filter_map(step_for)).collect()
    }

    /// A pair for each of these candidates, as far as the budget allows.
    async fn round(&mut self, phase: Phase, contenders: &[usize]) -> Result<()> {
        if self.evidence.is_observed() {
            for &index in contenders {
                self.observe(phase, index).await?;
            }
            return Ok(());
        }
        if contenders.is_empty() || self.bench.trials_left() <= contenders.len() as u32 {
            return Ok(());
        }
        // One trial of the current setting serves them all.
        let mut order = contenders.to_vec();
        self.lots.shuffle(&mut order);
        let (before, after) = order.split_at(self.lots.usize(..=order.len()));
        let mut measured = self.measure_each(phase, before).await?;
        let current = self.measure_current(phase).await?;
        measured.extend(self.measure_each(phase, after).await?);
        for (index, challenger) in order.into_iter().zip(measured) {
            self.evidence.candidates[index].add(phase, Pair { challenger, current });
        }
        Ok(())
    }

    async fn measure_each(&mut self, phase: Phase, indices: &[usize]) -> Result<Vec<Measurement>> {
        let mut measured = Vec::new();
        for &index in indices {
            let setting = self.evidence.candidates[index].setting;
            measured.push(self.measure(phase, setting, self.evidence.baseline.clients()).await?);
        }
        Ok(measured)
    }

    async fn measure_current(&mut self, phase: Phase) -> Result<Measurement> {
        let baseline = self.evidence.baseline;
        let measured = self.measure(phase, baseline.current, baseline.clients()).await?;
        self.evidence.current_trials.push(measured);
        self.unevenness.learn(measured.per_second);
        Ok(measured)
    }

    async fn measure(
        &mut self,
        phase: Phase,
        setting: GroupCommit,
        clients: Option<u32>,
    ) -> Result<Measurement> {
        self.run_trial(Trial { phase, setting, clients, lowest_rate: None }).await
    }

    async fn run_trial(&mut self, trial: Trial) -> Result<Measurement> {
        let measured = self.bench.measure(trial).await?;
        self.evidence.trials += 1;
        Ok(measured)
    }
}
