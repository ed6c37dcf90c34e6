//! Paired comparisons, and the rule that decides whether a setting gains.
//!
//! A server's speed drifts, but neighbouring trials share the drift, and their ratio cancels it.
//! Their order is random, so no rhythm in the traffic can favour one side. A burst spoils
//! single trials, so the highest and the lowest tenth of the ratios are set aside (Tukey and
//! McLaughlin's trimmed mean).

use super::trial::{Goal, Measure, Measurement};
use crate::model::{Estimate, ratio};

const MIN_PAIRS: usize = 4;
/// A smaller gain is not worth a change, however certain.
const WORTHWHILE_GAIN: f64 = 1.05;
/// The lower bound of a gain has to clear this. The room above 1 pays for there being several
/// candidates and three goals, each a chance for a fluke.
const CERTAIN_GAIN: f64 = 1.015;
/// "No gain" means that one of this size is ruled out.
const MISSABLE_GAIN: f64 = 1.10;
/// A candidate that surely keeps less of the current throughput is refused, whatever the goal.
const THROUGHPUT_KEPT: f64 = 0.9;
/// A winner has to surely keep this much. The gap lets a loss near the limit be decided at all.
const THROUGHPUT_SURELY_KEPT: f64 = 0.8;

/// Student's t for a two-sided 99% interval, from one degree of freedom up. The search looks after
/// every pair, and at 95% each of those looks would be a fresh chance to err.
const T_99: [f64; 20] = [
    63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106, 3.055, 3.012,
    2.977, 2.947, 2.921, 2.898, 2.878, 2.861, 2.845,
];

/// Neighbouring trials of a challenger and of the current setting.
#[derive(Clone, Default)]
pub struct Pairs(Vec<Pair>);

#[derive(Clone, Copy)]
pub struct Pair {
    pub challenger: Measurement,
    pub current: Measurement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// It takes more pairs to tell.
    Open,
    NoGain,
    Gain,
    /// Whatever it gains, it loses too much in this other figure.
    Costs(Measure),
}

impl Pairs {
    /// A trial in which nothing committed gives no ratio, and makes no pair.
    pub fn push(&mut self, pair: Pair) {
        if pair.challenger.per_second > 0.0 && pair.current.per_second > 0.0 {
            self.0.push(pair);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn latest(&self) -> Option<&Measurement> {
        self.0.last().map(|pair| &pair.challenger)
    }

    /// In ascending order.
    fn log_ratios(&self, measure: Measure) -> Vec<f64> {
        let log_ratio = |pair: &Pair| pair.challenger.over(&pair.current, measure).map(f64::ln);
        let mut logs: Vec<_> = self.0.iter().filter_map(log_ratio).collect();
        logs.retain(|log| log.is_finite());
        logs.sort_by(f64::total_cmp);
        logs
    }

    /// The challenger's figure over the current setting's.
    pub fn ratio(&self, measure: Measure) -> Option<f64> {
        Some(mean(trimmed(&self.log_ratios(measure)))?.exp())
    }

    /// That ratio with its bounds, once there are enough pairs.
    pub fn estimate(&self, measure: Measure) -> Option<Estimate> {
        let logs = self.log_ratios(measure);
        if logs.len() < MIN_PAIRS {
            return None;
        }
        let kept = trimmed(&logs);
        let (&lowest, &highest) = (kept.first()?, kept.last()?);
        let tamed: Vec<_> = logs.iter().map(|log| log.clamp(lowest, highest)).collect();
        let (centre, count) = (mean(&tamed)?, logs.len() as f64);
        let variance = tamed.iter().map(|log| (log - centre).powi(2)).sum::<f64>() / (count - 1.0);
        let standard_error = (variance * count).sqrt() / kept.len() as f64;
        let margin = T_99[(kept.len() - 2).min(T_99.len() - 1)] * standard_error;
        Some(Estimate::from_log(mean(kept)?, margin, margin))
    }

    pub(super) fn decide(&self, goal: Goal) -> Decision {
        let (Some(figure), Some(throughput)) =
            (self.estimate(goal.measure()), self.estimate(Measure::Throughput))
        else {
            return Decision::Open;
        };
        let gain = if goal == Goal::Throughput { figure } else { figure.inverse() };
        let gains = gain.low >= CERTAIN_GAIN && gain.ratio >= WORTHWHILE_GAIN;
        if !gains && gain.high < MISSABLE_GAIN {
            return Decision::NoGain;
        } else if throughput.high < THROUGHPUT_KEPT {
            return Decision::Costs(Measure::Throughput);
        } else if !gains {
            return Decision::Open;
        }
        // Clients that wait longer by more than the disk is spared have made a bad trade.
        let slowing = self.estimate(Measure::CommitTime).filter(|_| goal == Goal::Syncs);
        match slowing.filter(|slowing| slowing.ratio > gain.ratio) {
            Some(slowing) if slowing.differs() => Decision::Costs(Measure::CommitTime),
            Some(_) => Decision::Open,
            None if throughput.low < THROUGHPUT_SURELY_KEPT => Decision::Open,
            None => Decision::Gain,
        }
    }
}

fn trimmed(sorted: &[f64]) -> &[f64] {
    let tenth = sorted.len() / 10;
    &sorted[tenth..sorted.len() - tenth]
}

pub(super) fn mean(values: &[f64]) -> Option<f64> {
    ratio(values.iter().sum(), values.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Student's sleep data. The bounds are from SciPy's `trimmed_mean_ci`.
    #[test]
    fn the_interval_is_that_of_a_trimmed_mean() {
        let at = |log: f64| Measurement { per_second: log.exp(), ..Measurement::default() };
        let differences = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        let pairs =
            Pairs(differences.map(|log| Pair { challenger: at(log), current: at(0.0) }).into());
        let Estimate { low, high, .. } = pairs.estimate(Measure::Throughput).unwrap();
        assert!((low.ln() - 0.5903).abs() < 1e-3 && (high.ln() - 2.2097).abs() < 1e-3);
    }
}
