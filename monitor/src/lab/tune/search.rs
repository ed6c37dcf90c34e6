//! Runs the trials that the advice asks for, until it is clear or the budget is spent.

use anyhow::{Result, ensure};

use super::{
    advice::{NextStep, Outcome, Reason},
    evidence::{Candidate, Evidence, WorstCase},
    pairs::Pair,
    trial::{Bench, Goal, Measure, Measurement, Phase, Trial},
    unevenness::Unevenness,
};
use crate::model::GroupCommit;

/// Real traffic is only watched for this many trials, to learn how uneven it is.
const LEARNING_TRIALS: u32 = 10;
/// Real traffic thinner than this, in a second, cannot tell settings apart.
const MIN_OBSERVED_RATE: f64 = 10.0;
/// A candidate gets no more pairs than this for another goal, or than that once there is advice.
const PAIRS_FOR_OTHER_GOALS: usize = 24;
const PAIRS_IN_A_HURRY: usize = 8;
/// With fewer trials left, they all go to the goal that was asked for.
const RESERVED_TRIALS: u32 = 36;
const PAIRS_AT_A_CLIFF: u32 = 2;

pub struct Search<'a, B> {
    pub bench: &'a mut B,
    pub(super) evidence: &'a mut Evidence,
    goal: Goal,
    pub(super) random: fastrand::Rng,
    pub(super) unevenness: Unevenness,
}

impl<'a, B: Bench> Search<'a, B> {
    /// After an error, the evidence holds what was measured until then.
    pub fn new(bench: &'a mut B, evidence: &'a mut Evidence, goal: Goal, seed: u64) -> Self {
        let (random, unevenness) = (fastrand::Rng::with_seed(seed), Unevenness::default());
        Self { bench, evidence, goal, random, unevenness }
    }

    /// The trials that the model is fitted to. A load's first one only warms the server up.
    pub async fn survey(&mut self) -> Result<()> {
        let baseline = self.evidence.baseline;
        let trials = baseline.clients.map_or(LEARNING_TRIALS, |_| 3);
        for trial in 0..trials.min(self.bench.trials_left() / 4).max(1) {
            match baseline.clients {
                Some(_) if trial > 0 => {
                    self.measure(Phase::Survey, baseline.no_delay(), None).await?
                }
                _ => self.measure_current(Phase::Survey).await?,
            };
        }
        let rate = self.evidence.current(Measure::Throughput).unwrap_or(0.0);
        ensure!(
            baseline.clients.is_some() || rate >= MIN_OBSERVED_RATE,
            "{rate:.1} txn/s is too little traffic to observe: try when the server is busy"
        );
        ensure!(
            self.evidence.current(self.goal.measure()).is_some(),
            "the goal {} cannot be measured on this server: see `fsynctop doctor`",
            self.goal.name()
        );
        Ok(())
    }

    /// `suspected` is where the model expects the current setting to do worst.
    pub async fn run(
        mut self,
        candidates: Vec<Candidate>,
        suspected: Option<WorstCase>,
    ) -> Result<()> {
        let baseline = self.evidence.baseline;
        self.evidence.candidates = Some(candidates);
        if self.goal == Goal::Replica {
            return self.climb().await;
        } else if baseline.clients.is_some() && baseline.waits(baseline.current) {
            self.evidence.current_worst = self.worst_case(baseline.current, suspected).await?;
        }
        loop {
            let (trials_before, steps) = (self.evidence.trials, self.next_steps());
            if let Some(&NextStep::TryFewerClients(index)) = steps.first() {
                let &mut Candidate { setting, suspected, .. } = self.candidate(index);
                self.candidate(index).worst = self.worst_case(setting, suspected).await?;
            } else {
                let is_wanted = |index: &usize| steps.contains(&NextStep::Confirm(*index));
                self.round((0..self.evidence.candidates().len()).filter(is_wanted).collect())
                    .await?;
            }
            if self.evidence.trials == trials_before {
                return Ok(());
            }
        }
    }

    /// Goes up the delays until one is known to be enough, and then waits for the replica to get there.
    async fn climb(&mut self) -> Result<()> {
        let mut rungs = 0..self.evidence.candidates().len();
        while self.evidence.advice(Goal::Replica).reason == Reason::ReplicaNotThere
            && self.bench.trials_left() >= 3
        {
            match rungs.next() {
                Some(index) => self.observe(index).await?,
                None => drop(self.measure_current(Phase::Confirm).await?),
            }
            for candidate in self.evidence.candidates.iter_mut().flatten() {
                candidate.replica =
                    candidate.pairs.latest().and_then(|it| self.bench.replica_in(it));
            }
        }
        Ok(())
    }

    pub(super) fn candidate(&mut self, index: usize) -> &mut Candidate {
        &mut self.evidence.candidates.get_or_insert_default()[index]
    }

    /// The chosen goal's comes first.
    fn next_steps(&self) -> Vec<NextStep> {
        let is_urgent = self.evidence.advice(self.goal).reason.outcome() == Outcome::Recommended;
        let step_for = |goal: Goal| {
            let usual = if goal == self.goal { usize::MAX } else { PAIRS_FOR_OTHER_GOALS };
            let limit = if is_urgent { PAIRS_IN_A_HURRY } else { usual };
            self.evidence.advice(goal).next.filter(|&step| match step {
                NextStep::Confirm(index) => self.evidence.candidates()[index].pairs.count() < limit,
                NextStep::TryFewerClients(_) => true,
            })
        };
        let first = step_for(self.goal);
        let has_spare_trials = first.is_none() || self.bench.trials_left() >= RESERVED_TRIALS;
        let others = Goal::ALL.into_iter().filter(|_| has_spare_trials).filter_map(step_for);
        first.into_iter().chain(others).collect()
    }

    /// A pair for each of these candidates, as far as the budget allows.
    async fn round(&mut self, contenders: Vec<usize>) -> Result<()> {
        if self.evidence.is_observed() {
            for index in contenders {
                self.observe(index).await?;
            }
            return Ok(());
        } else if contenders.is_empty() || self.bench.trials_left() <= contenders.len() as u32 {
            return Ok(());
        }
        // One trial of the current setting serves them all.
        let mut turns = Vec::from_iter(contenders.into_iter().map(Some).chain([None]));
        self.random.shuffle(&mut turns);
        let (mut current, mut measured) = (Measurement::default(), Vec::new());
        for turn in turns {
            match turn.map(|index| (index, self.next_trial_of(index))) {
                Some((index, (phase, it))) => {
                    measured.push((index, self.measure(phase, it, None).await?))
                }
                None => current = self.measure_current(Phase::Confirm).await?,
            }
        }
        for (index, challenger) in measured {
            self.candidate(index).pairs.push(Pair { challenger, current });
        }
        Ok(())
    }

    pub(super) fn next_trial_of(&self, index: usize) -> (Phase, GroupCommit) {
        let Candidate { pairs, setting, .. } = &self.evidence.candidates()[index];
        (if pairs.count() == 0 { Phase::Screen } else { Phase::Confirm }, *setting)
    }

    /// Sets the best trial with the delay against the best without, since a disturbance only ever
    /// slows a trial. `None` if the budget has no room.
    async fn worst_case(
        &mut self,
        setting: GroupCommit,
        suspected: Option<WorstCase>,
    ) -> Result<Option<WorstCase>> {
        if self.bench.trials_left() < 2 * PAIRS_AT_A_CLIFF {
            return Ok(None);
        }
        let clients = suspected.and_then(|it| it.clients).or(Some(1));
        let mut best = [setting, self.evidence.baseline.no_delay()].map(|it| (it, 0.0_f64));
        for _ in 0..PAIRS_AT_A_CLIFF {
            for (setting, rate) in &mut best {
                *rate = rate.max(self.measure(Phase::Cliff, *setting, clients).await?.per_second);
            }
        }
        Ok(Some(WorstCase { clients, share: best[0].1 / best[1].1 }))
    }

    pub(super) async fn measure_current(&mut self, phase: Phase) -> Result<Measurement> {
        let measured = self.measure(phase, self.evidence.baseline.current, None).await?;
        self.evidence.current_trials.push(measured);
        self.unevenness.learn(measured.per_second);
        Ok(measured)
    }

    pub(super) async fn measure(
        &mut self,
        phase: Phase,
        setting: GroupCommit,
        fewer: Option<u32>,
    ) -> Result<Measurement> {
        let clients = fewer.or(self.evidence.baseline.clients);
        self.run_trial(Trial { phase, setting, clients, lowest_rate: None }).await
    }

    pub(super) async fn run_trial(&mut self, trial: Trial) -> Result<Measurement> {
        let measured = self.bench.measure(trial).await?;
        self.evidence.trials += 1;
        Ok(measured)
    }
}
