//! Asks the model which few settings are worth a trial, and where each would do worst.

use super::{
    evidence::{Baseline, Candidate, WorstCase},
    trial::{Goal, Measure, Measurement},
};
use crate::{
    analysis::predict::{Model, Outcome},
    model::GroupCommit,
};

/// Real traffic must hardly notice a trial. Nor does it get a delay of more than one sync.
const MAX_OBSERVED_DELAY_US: f64 = 5_000.0;
const DELAYS_FOR_A_REPLICA_US: [u64; 10] =
    [500, 1_000, 1_500, 2_200, 3_300, 5_000, 7_000, 10_000, 14_000, 20_000];

pub struct Planner<'a> {
    pub baseline: Baseline,
    /// Without one, only the settings that need no figures are tried.
    pub model: Option<&'a Model>,
}

impl Planner<'_> {
    /// The mildest first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let (current, no_delay) = (self.baseline.current, self.baseline.no_delay());
        let mut wanted = Vec::from(Goal::ALL.map(|goal| (no_delay, goal)));
        wanted.extend(self.best_delays().unwrap_or_default());
        wanted.retain(|&(setting, _)| setting != current);
        wanted.sort_by_key(|&(setting, _)| (self.baseline.delay_us(setting), setting));
        let for_its_goals = |same: &[(GroupCommit, Goal)]| Candidate {
            goals: same.iter().map(|&(_, goal)| goal).collect(),
            ..self.candidate(same[0].0)
        };
        wanted.chunk_by(|left, right| left.0 == right.0).map(for_its_goals).collect()
    }

    /// Rising delays, each of which makes the source's groups clearly larger than the one before.
    pub fn ladder(&self, workers: u64) -> Vec<Candidate> {
        let (no_delay, count) = (self.baseline.no_delay(), 2 * workers);
        let size = |setting| self.model.map(|model| model.under(setting, None).group_size);
        let delayed = |delay_us| GroupCommit { delay_us, count };
        let mut all =
            Vec::from_iter([no_delay].into_iter().chain(DELAYS_FOR_A_REPLICA_US.map(delayed)));
        all.dedup_by(|next, last| {
            size(*next).zip(size(*last)).is_some_and(|(next, last)| next < 1.25 * last)
        });
        all.into_iter().map(|setting| self.candidate(setting)).collect()
    }

    pub fn worst_case(&self, setting: GroupCommit) -> Option<WorstCase> {
        let (clients, share) = self.model?.worst_case(setting, self.baseline.clients?);
        Some(WorstCase { clients: Some(clients), share })
    }

    fn predicted(&self, setting: GroupCommit) -> Option<Measurement> {
        Some(self.model?.under(setting, None).into())
    }

    fn candidate(&self, setting: GroupCommit) -> Candidate {
        let is_believed = self.model.is_some_and(|model| model.objection().is_none());
        let both = self.predicted(setting).zip(self.predicted(self.baseline.current));
        let (predicted, suspected) = (both.filter(|_| is_believed), self.worst_case(setting));
        Candidate { setting, predicted, suspected, ..Candidate::default() }
    }

    /// For each goal, the best that is on no cliff. Of two that gain alike, the shorter is the safer.
    fn best_delays(&self) -> Option<Vec<(GroupCommit, Goal)>> {
        let undelayed = self.baseline.no_delay();
        let (model, without, is_loaded) =
            (self.model?, self.predicted(undelayed)?, self.baseline.clients.is_some());
        let longest_us =
            if is_loaded { 1e5 } else { model.seen.log_sync_us.min(MAX_OBSERVED_DELAY_US) };
        let mut delays = model.delays(longest_us);
        let ratio =
            |with: Outcome, measure| Measurement::from(with).over(&without, measure).unwrap_or(1.0);
        let best_for = |goal: Goal| {
            let gain = |with| goal.gain(ratio(with, goal.measure()));
            let promise =
                |&(it, with): &(GroupCommit, _)| gain(with) / (it.delay_us as f64).powf(0.02);
            delays.sort_by(|left, right| promise(right).total_cmp(&promise(left)));
            // A load's best for throughput is tried in any case, so that "no gain" is a measurement.
            let is_worth_trying = |&&(setting, with): &&(GroupCommit, _)| {
                ratio(with, Measure::Throughput) >= 0.93
                    && (gain(with) >= 1.05 || (is_loaded && goal == Goal::Throughput))
                    && (is_loaded || ratio(with, Measure::CommitTime) < 1.15 * gain(with))
                    && !self.worst_case(setting).is_some_and(WorstCase::is_cliff)
            };
            Some((delays.iter().find(is_worth_trying)?.0, goal))
        };
        Some(Goal::ALL.into_iter().filter_map(best_for).collect())
    }
}
