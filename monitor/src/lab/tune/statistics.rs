//! Paired comparisons, and the rule that decides on a change.
//!
//! A server's speed drifts, but neighbouring trials share the drift, and their ratio cancels it.
//! The logarithms of such ratios scatter evenly about their mean, so Student's t gives an interval.

use super::{Goal, Measurement};
use crate::model::GroupCommit;

/// A gain smaller than this is not worth a change, however certain.
const WORTHWHILE_GAIN: f64 = 1.02;

/// The least share of the current throughput that a winner has to keep, whatever the goal.
const THROUGHPUT_KEPT: f64 = 0.9;

/// In the ranking, lost throughput weighs this many times a gain, so that a candidate that would
/// fail its confirmation seldom leads.
const THROUGHPUT_CHARGE: f64 = 4.0;

/// Student's t for a two-sided 95% interval, from one degree of freedom up.
const T_95: [f64; 20] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160,
    2.145, 2.131, 2.120, 2.110, 2.101, 2.093, 2.086,
];

/// A ratio and its 95% confidence interval.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
}

/// Each estimate is the challenger's figure over the current setting's.
#[derive(Clone, Copy, Debug)]
pub struct Challenger {
    pub setting: GroupCommit,
    pub throughput: Option<Estimate>,
    pub p99: Option<Estimate>,
    pub syncs: Option<Estimate>,
}

/// Why a setting is recommended, or the current one kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Won,
    TooCostly,
    NoGain,
    CurrentIsOnCliff,
    NoBinlog,
}

/// Neighbouring trials of a challenger and of the current setting.
#[derive(Clone, Default)]
pub struct Pairs(Vec<Pair>);

#[derive(Clone, Copy)]
pub struct Pair {
    pub challenger: Measurement,
    pub current: Measurement,
}

impl Pairs {
    pub fn push(&mut self, pair: Pair) {
        self.0.push(pair);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn log_ratios(&self, figure: impl Fn(&Measurement) -> Option<f64>) -> Vec<f64> {
        let log_ratio = |Pair { challenger, current }: &Pair| {
            Some((figure(challenger)? / figure(current)?).ln())
        };
        self.0.iter().filter_map(log_ratio).filter(|log| log.is_finite()).collect()
    }

    fn estimate(&self, figure: impl Fn(&Measurement) -> Option<f64>) -> Option<Estimate> {
        let logs = self.log_ratios(figure);
        let t = T_95[logs.len().checked_sub(2)?.min(T_95.len() - 1)];
        let (count, mean) = (logs.len() as f64, mean(&logs)?);
        let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let margin = t * (variance / count).sqrt();
        Some(Estimate {
            ratio: mean.exp(),
            low: (mean - margin).exp(),
            high: (mean + margin).exp(),
        })
    }

    /// For ranking only: the mean gain, less a charge for throughput lost beyond half of what is
    /// allowed.
    pub fn promise(&self, goal: Goal) -> f64 {
        let gain = mean(&self.log_ratios(|trial| goal.score(trial))).unwrap_or(f64::NEG_INFINITY);
        let throughput = mean(&self.log_ratios(|trial| Some(trial.per_second))).unwrap_or(0.0);
        gain - THROUGHPUT_CHARGE * (THROUGHPUT_KEPT.ln() / 2.0 - throughput).max(0.0)
    }

    pub fn outcome(&self, goal: Goal) -> Reason {
        let gain = self.estimate(|trial| goal.score(trial));
        let throughput = self.estimate(|trial| Some(trial.per_second));
        if !gain.is_some_and(|gain| gain.low > 1.0 && gain.ratio >= WORTHWHILE_GAIN) {
            Reason::NoGain
        } else if throughput.is_some_and(|throughput| throughput.ratio >= THROUGHPUT_KEPT) {
            Reason::Won
        } else {
            Reason::TooCostly
        }
    }

    pub fn challenger(&self, setting: GroupCommit) -> Challenger {
        Challenger {
            setting,
            throughput: self.estimate(|trial| Some(trial.per_second)),
            p99: self.estimate(|trial| trial.p99_us),
            syncs: self.estimate(|trial| trial.syncs_per_transaction),
        }
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    crate::model::ratio(values.iter().sum(), values.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Student's sleep data, whose paired interval is 0.7001 to 2.4599 in every textbook.
    #[test]
    fn the_interval_is_students() {
        let at = |log: f64| Measurement { per_second: log.exp(), ..Measurement::default() };
        let differences = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        let pairs =
            Pairs(differences.map(|log| Pair { challenger: at(log), current: at(0.0) }).into());
        let Estimate { low, high, .. } = pairs.estimate(|trial| Some(trial.per_second)).unwrap();
        assert!((low.ln() - 0.7001).abs() < 1e-3 && (high.ln() - 2.4599).abs() < 1e-3);
    }
}
