//! What a search comes to.

use super::{Baseline, Challenger, Goal, Measurement, Reason, Trial};
use crate::model::{Assignment, GroupCommit};

/// A whole run of the tuner.
pub struct Tuning {
    pub baseline: Baseline,
    pub goal: Goal,
    /// The trials ran on the server's own traffic.
    pub is_observed: bool,
    pub is_applied: bool,
    pub trials: Vec<FinishedTrial>,
    pub recommendation: Recommendation,
}

#[derive(Clone, Copy)]
pub struct FinishedTrial {
    pub trial: Trial,
    pub measured: Measurement,
}

#[derive(Debug)]
pub struct Recommendation {
    pub setting: GroupCommit,
    pub reason: Reason,
    /// The setting that was set against the current one, whether or not it won.
    pub challenger: Option<Challenger>,
    pub worst_case: Option<WorstCase>,
    pub passed_over: Vec<PassedOver>,
}

/// A setting that sat on a cliff, or from which `observe` backed off.
#[derive(Debug)]
pub struct PassedOver {
    pub setting: GroupCommit,
    pub worst: WorstCase,
}

/// The lowest throughput of a setting, as a share of no delay's with as many clients.
#[derive(Clone, Copy, Debug)]
pub struct WorstCase {
    pub clients: u32,
    pub share: f64,
}

impl Tuning {
    pub fn is_changed(&self) -> bool {
        self.recommendation.setting != self.baseline.current
    }

    /// What to set in order to follow the recommendation, in a safe order.
    pub fn assignments(&self) -> Vec<Assignment> {
        if !self.is_changed() {
            return Vec::new();
        }
        self.recommendation.setting.steps_from(self.baseline.current, self.baseline.flavor).into()
    }
}
