//! From the evidence to the advice for one goal, and to what should be measured next.

use super::{
    evidence::{Candidate, Evidence},
    pairs::{Decision, Pairs, WORTHWHILE_GAIN},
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
    TooFewTrials,
    NotTriedWithFewerClients,
    Unmeasured,
    NoTraffic,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Recommended,
    NoGain,
    Unsafe,
    Inconclusive,
    Blocked,
}

impl Reason {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Won | Self::CurrentIsOnCliff => Outcome::Recommended,
            Self::OnlyOnCliffs => Outcome::Unsafe,
            Self::Costs(_) | Self::NoGain | Self::BackedOff => Outcome::NoGain,
            Self::NothingToTry | Self::NoBinlog => Outcome::NoGain,
            Self::TooFewTrials
            | Self::NotTriedWithFewerClients
            | Self::Unmeasured
            | Self::NoTraffic => Outcome::Inconclusive,
            Self::Blocked => Outcome::Blocked,
        }
    }

    /// Of the reasons to keep the current setting, the one that tells the most is given.
    fn interest(self) -> u8 {
        match self {
            Self::OnlyOnCliffs => 3,
            Self::Costs(_) => 2,
            Self::NoGain => 1,
            _ => 0,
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
        let advice = self.best_gain(goal);
        if advice.reason == Reason::Won || !self.current_is_on_cliff() {
            return advice;
        }
        let is_undelayed = |candidate: &Candidate| !self.baseline.waits(candidate.setting);
        let candidate = self.candidates.iter().position(is_undelayed);
        Advice { reason: Reason::CurrentIsOnCliff, candidate, ..advice }
    }

    fn best_gain(&self, goal: Goal) -> Advice {
        let plain = |reason| Advice::without_candidate(goal, reason);
        if !self.is_screened {
            return plain(Reason::TooFewTrials);
        } else if self.current(goal.measure()).is_none() {
            return plain(Reason::Unmeasured);
        } else if self.candidates.is_empty() {
            return plain(Reason::NothingToTry);
        }
        let mut refusal = plain(Reason::BackedOff);
        for index in self.contenders(goal) {
            let advice = self.judge(index, goal);
            if advice.reason == Reason::Won {
                return self.best_winner(goal).unwrap_or(advice);
            } else if advice.next.is_some() {
                return advice;
            } else if advice.reason.interest() > refusal.reason.interest() {
                refusal = advice;
            }
        }
        refusal
    }

    /// The leader of the screening, and after it the others that seemed to gain. A gain that costs
    /// too much shows that there is one to be had, and three pairs may have hidden a cheaper one.
    fn contenders(&self, goal: Goal) -> Vec<usize> {
        let mut ranked = self.ranked(goal, |candidate| &candidate.screening);
        ranked.retain(|&index| {
            let candidate = &self.candidates[index];
            (candidate.worst.is_some() || !self.is_ruled_out(candidate))
                && !self.is_needless(candidate, goal)
        });
        let leader = ranked.first().copied();
        let gains = |pairs: &Pairs| pairs.gain(goal) >= Some(WORTHWHILE_GAIN.sqrt());
        let gains_too_dearly = |Candidate { confirmation, .. }: &Candidate| {
            gains(confirmation) && matches!(confirmation.decide(goal), Decision::Costs(_))
        };
        if self.candidates.iter().any(gains_too_dearly) {
            return ranked;
        }
        ranked.retain(|&index| {
            let candidate = &self.candidates[index];
            Some(index) == leader || gains(&candidate.screening) || gains(candidate.pairs())
        });
        ranked
    }

    /// Its gain is no more than the end of the current delay would bring by itself.
    fn is_needless(&self, candidate: &Candidate, goal: Goal) -> bool {
        let undelayed = self.candidates.iter().find(|other| !self.baseline.waits(other.setting));
        undelayed.is_some_and(|undelayed| {
            self.baseline.waits(candidate.setting)
                && undelayed.harm.is_none()
                && undelayed.pairs().gain(goal) >= Some(WORTHWHILE_GAIN)
                && matches!(undelayed.confirmation.decide(goal), Decision::Open | Decision::Gain)
                && candidate.pairs().promise(goal)
                    < undelayed.pairs().promise(goal) * NO_DELAY_BONUS
        })
    }

    /// A candidate that was confirmed for another goal may have turned out better for this one too.
    fn best_winner(&self, goal: Goal) -> Option<Advice> {
        let mut ranked = self.ranked(goal, Candidate::pairs);
        ranked.retain(|&index| {
            let candidate = &self.candidates[index];
            candidate.harm.is_none() && !self.is_needless(candidate, goal)
        });
        let mut judged = ranked.into_iter().map(|index| self.judge(index, goal));
        judged.find(|advice| advice.reason == Reason::Won)
    }

    fn ranked(&self, goal: Goal, pairs: impl Fn(&Candidate) -> &Pairs) -> Vec<usize> {
        let promise = |&index: &usize| {
            let candidate = &self.candidates[index];
            let bonus = if self.baseline.waits(candidate.setting) { 1.0 } else { NO_DELAY_BONUS };
            pairs(candidate).promise(goal) * bonus
        };
        let mut indices = Vec::from_iter(0..self.candidates.len());
        indices.sort_by(|left, right| promise(right).total_cmp(&promise(left)));
        indices
    }

    fn judge(&self, index: usize, goal: Goal) -> Advice {
        let candidate = &self.candidates[index];
        let may_fall = !self.is_observed() && self.baseline.waits(candidate.setting);
        let (reason, next) = match (candidate.confirmation.decide(goal), candidate.worst) {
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
}
