//! From the evidence to the advice for one goal, and to what should be measured next.

use super::{
    evidence::{Candidate, Evidence, WorstCase},
    pairs::Decision,
    replica::Pace,
    trial::{Goal, Measure},
};

/// No delay is the simplest setting and cannot hurt, so another has to beat it by this much.
const NO_DELAY_BONUS: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advice {
    pub goal: Goal,
    pub reason: Reason,
    /// The index of the candidate that the reason is about.
    pub candidate: Option<usize>,
    pub(super) next: Option<NextStep>,
}

/// For the candidate with this index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NextStep {
    Confirm(usize),
    TryFewerClients(usize),
}

/// Why a setting is recommended, or the current one kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Won,
    CurrentIsOnCliff,
    OnlyOnCliffs,
    Costs(Measure),
    NoGain,
    BackedOff,
    NothingToTry,
    NoBinlog,
    LeastDelay,
    ReplicaKeepsUp,
    ReplicaIsSerial,
    NoDelayIsEnough,
    ReplicaNotThere,
    TooFewTrials,
    NotTriedWithFewerClients,
    Unmeasured,
    NoTraffic,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Recommended,
    NoGain,
    Unsafe,
    Inconclusive,
    Blocked,
}

impl Reason {
    pub fn outcome(self) -> Outcome {
        use Reason::*;
        match self {
            Won | CurrentIsOnCliff | LeastDelay => Outcome::Recommended,
            OnlyOnCliffs => Outcome::Unsafe,
            Costs(_) | NoGain | BackedOff | NothingToTry | NoBinlog => Outcome::NoGain,
            ReplicaKeepsUp | ReplicaIsSerial | NoDelayIsEnough => Outcome::NoGain,
            TooFewTrials | NotTriedWithFewerClients | Unmeasured => Outcome::Inconclusive,
            NoTraffic | ReplicaNotThere => Outcome::Inconclusive,
            Blocked => Outcome::Blocked,
        }
    }
}

impl Advice {
    pub fn without_candidate(goal: Goal, reason: Reason) -> Self {
        Self { goal, reason, candidate: None, next: None }
    }
}

impl Evidence {
    pub fn advice(&self, goal: Goal) -> Advice {
        let advice = match goal {
            _ if self.candidates.is_none() => Advice::without_candidate(goal, Reason::TooFewTrials),
            Goal::Replica => self.least_delay(),
            _ => self.best_gain(goal),
        };
        if advice.reason == Reason::Won || !self.current_worst.is_some_and(WorstCase::is_cliff) {
            return advice;
        }
        let candidate =
            self.candidates().iter().position(|it| it.setting == self.baseline.no_delay());
        Advice { reason: Reason::CurrentIsOnCliff, candidate, ..advice }
    }

    /// The trials go to the most promising candidate that is not settled yet.
    fn best_gain(&self, goal: Goal) -> Advice {
        let (all, plain) = (self.candidates(), |reason| Advice::without_candidate(goal, reason));
        if self.current(goal.measure()).is_none() {
            return plain(Reason::Unmeasured);
        }
        let promise = |&index: &usize| {
            let Candidate { setting, pairs, .. } = &all[index];
            let bonus = if self.baseline.waits(*setting) { 1.0 } else { NO_DELAY_BONUS };
            pairs.ratio(goal.measure()).map_or(f64::INFINITY, |ratio| goal.gain(ratio) * bonus)
        };
        let mut ranked = Vec::from_iter((0..all.len()).filter(|&it| !self.is_ruled_out(&all[it])));
        ranked.sort_by(|left, right| promise(right).total_cmp(&promise(left)));
        // One that was tried for another goal counts only if it has turned out to gain.
        ranked.retain(|&it| {
            all[it].goals.contains(&goal) || all[it].pairs.decide(goal) == Decision::Gain
        });
        let judged = Vec::from_iter(ranked.into_iter().map(|index| self.judge(index, goal)));
        let first = |is_it: fn(&Advice) -> bool| judged.iter().copied().find(is_it);
        if let Some(leader) = first(|it| it.reason == Reason::Won || it.next.is_some()) {
            return Advice {
                next: leader.next,
                ..first(|it| it.reason == Reason::Won).unwrap_or(leader)
            };
        }
        let has_harmed = all.iter().any(|candidate| candidate.harm.is_some());
        first(|it| it.reason == Reason::OnlyOnCliffs)
            .or(first(|it| matches!(it.reason, Reason::Costs(_))))
            .or(judged.first().copied())
            .unwrap_or(plain(if has_harmed { Reason::BackedOff } else { Reason::NothingToTry }))
    }

    fn judge(&self, index: usize, goal: Goal) -> Advice {
        let candidate = &self.candidates()[index];
        let may_fall = !self.is_observed() && self.baseline.waits(candidate.setting);
        let (reason, next) = match (candidate.pairs.decide(goal), candidate.worst) {
            (Decision::Open, _) => (Reason::TooFewTrials, Some(NextStep::Confirm(index))),
            (Decision::NoGain, _) => (Reason::NoGain, None),
            (Decision::Costs(measure), _) => (Reason::Costs(measure), None),
            (Decision::Gain, None) if may_fall => {
                (Reason::NotTriedWithFewerClients, Some(NextStep::TryFewerClients(index)))
            }
            (Decision::Gain, Some(worst)) if worst.is_cliff() => (Reason::OnlyOnCliffs, None),
            (Decision::Gain, _) => (Reason::Won, None),
        };
        Advice { goal, reason, candidate: Some(index), next }
    }

    /// The first of the ladder at which the replica keeps up. A current one that is little longer stays.
    fn least_delay(&self) -> Advice {
        let is_settling =
            |it: &Candidate| it.replica.is_none_or(Pace::keeps_up) || it.harm.is_some();
        let candidate = self.candidates().iter().position(is_settling);
        let current_us = self.baseline.delay_us(self.baseline.current);
        let reason = match candidate.map(|index| &self.candidates()[index]) {
            None => Reason::NoDelayIsEnough,
            Some(it) if self.is_ruled_out(it) => Reason::BackedOff,
            Some(it) if it.replica.is_none() => Reason::ReplicaNotThere,
            Some(it) if it.setting == self.baseline.current => Reason::ReplicaKeepsUp,
            Some(it)
                if (current_us * 2 / 3..current_us)
                    .contains(&self.baseline.delay_us(it.setting)) =>
            {
                Reason::ReplicaKeepsUp
            }
            Some(_) => Reason::LeastDelay,
        };
        let candidate = candidate.filter(|_| reason == Reason::LeastDelay);
        Advice { candidate, ..Advice::without_candidate(Goal::Replica, reason) }
    }
}
