//! What a whole run of the tuner comes to.

use super::{
    advice::{Advice, Outcome, Reason},
    evidence::{Candidate, Evidence, WorstCase},
    trial::Goal,
};
use crate::model::{Assignment, Finding, GroupCommit};

pub struct Tuning {
    pub evidence: Evidence,
    pub goal: Goal,
    pub seconds: f64,
    pub halt: Option<Halt>,
    pub aftermath: Aftermath,
    pub has_replicas: Option<bool>,
    /// What may let the replica keep up without a delay.
    pub other_cure: Option<String>,
}

/// Why a run ended before its time.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// No trial could change the answer.
    Needless(Reason),
    Interrupted,
    /// Nothing committed.
    Blocked(Box<Finding>),
    /// The traffic that was observed has stopped.
    NoTraffic,
    Failed,
}

/// The server's settings after the run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aftermath {
    Restored,
    Applied,
    /// Someone else has set a value meanwhile, or the server has restarted.
    Changed,
    /// They could not be read back from the server that was tuned.
    Unknown,
}

impl Tuning {
    /// For the goal that was asked for.
    pub fn advice(&self) -> Advice {
        self.advice_for(self.goal)
    }

    pub fn advice_for(&self, goal: Goal) -> Advice {
        match self.halt {
            Some(Halt::Needless(reason)) => Advice::without_candidate(goal, reason),
            Some(Halt::Blocked(_)) => Advice::without_candidate(goal, Reason::Blocked),
            Some(Halt::NoTraffic) => Advice::without_candidate(goal, Reason::NoTraffic),
            _ if goal != self.goal && self.goal == Goal::Replica => {
                Advice::without_candidate(goal, Reason::TooFewTrials)
            }
            _ => self.evidence.advice(goal),
        }
    }

    /// The one that the advice is about, whether or not it won.
    pub fn candidate(&self, advice: Advice) -> Option<&Candidate> {
        self.evidence.candidates().get(advice.candidate?)
    }

    pub fn winner(&self, advice: Advice) -> Option<&Candidate> {
        self.candidate(advice).filter(|_| advice.reason.outcome() == Outcome::Recommended)
    }

    /// The winner's, or else the current one.
    pub fn setting(&self, advice: Advice) -> GroupCommit {
        self.winner(advice).map_or(self.evidence.baseline.current, |winner| winner.setting)
    }

    /// A source's groups tell its replicas what they may apply in parallel.
    pub fn may_slow_replicas(&self, setting: GroupCommit) -> bool {
        let baseline = self.evidence.baseline;
        let [count, current] = [setting, baseline.current].map(|it| it.count);
        let ends_sooner = count > 0 && (current == 0 || count < current);
        let is_shorter = baseline.delay_us(setting) < baseline.delay_us(baseline.current);
        self.has_replicas != Some(false)
            && baseline.waits(baseline.current)
            && (is_shorter || ends_sooner)
    }

    /// Of that setting.
    pub fn worst_case(&self, advice: Advice) -> Option<WorstCase> {
        self.winner(advice).map_or(self.evidence.current_worst, |winner| winner.worst)
    }

    /// The settings that sat on a cliff or did harm, the current one first.
    pub fn passed_over(&self) -> Vec<(GroupCommit, WorstCase)> {
        let Evidence { baseline, current_worst, .. } = &self.evidence;
        let cliff = |worst: Option<WorstCase>| worst.filter(|worst| worst.is_cliff());
        let current = cliff(*current_worst).map(|worst| (baseline.current, worst));
        let others = self.evidence.candidates().iter().filter_map(|candidate| {
            Some((candidate.setting, candidate.harm.or(cliff(candidate.worst))?))
        });
        current.into_iter().chain(others).collect()
    }

    /// What to set in order to follow the advice, in a safe order.
    pub fn assignments(&self, advice: Advice) -> Vec<Assignment> {
        let baseline = self.evidence.baseline;
        let Some(winner) = self.winner(advice) else { return Vec::new() };
        winner.setting.steps_from(baseline.current, baseline.flavor).into()
    }
}
