//! All that a search has measured so far.

use super::{
    pairs::{Pairs, mean},
    replica::Pace,
    trial::{Goal, Measure, Measurement},
};
use crate::model::{Flavor, GroupCommit};

/// The server as it was found.
#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub flavor: Flavor,
    pub current: GroupCommit,
    /// Of the built-in load. `None` on the server's own traffic, which must not suffer for the search.
    pub clients: Option<u32>,
}

pub struct Evidence {
    pub baseline: Baseline,
    /// The trials of the current setting, with all the clients.
    pub current_trials: Vec<Measurement>,
    pub current_worst: Option<WorstCase>,
    /// `None` until the survey is over.
    pub candidates: Option<Vec<Candidate>>,
    pub trials: u32,
}

#[derive(Clone, Default)]
pub struct Candidate {
    pub setting: GroupCommit,
    /// Those for which it is tried.
    pub goals: Vec<Goal>,
    /// The model's figures for it, and for the current setting.
    pub predicted: Option<(Measurement, Measurement)>,
    pub pairs: Pairs,
    /// With fewer clients, as a share of no delay's throughput: by the model, and as measured.
    pub suspected: Option<WorstCase>,
    pub worst: Option<WorstCase>,
    /// How often real traffic fell under it, and came back without it.
    pub(super) drops: usize,
    /// The drop in real traffic that ended its trials, as a share of the rate before.
    pub harm: Option<WorstCase>,
    pub replica: Option<Pace>,
}

/// The lowest throughput of a setting.
#[derive(Clone, Copy, Debug)]
pub struct WorstCase {
    pub clients: Option<u32>,
    pub share: f64,
}

impl WorstCase {
    /// Such a setting is never recommended.
    pub fn is_cliff(self) -> bool {
        self.share < 0.5
    }

    /// Such a setting is recommended only with a warning.
    pub fn is_steep(self) -> bool {
        self.share < 0.75
    }
}

impl Baseline {
    pub fn delay_us(&self, setting: GroupCommit) -> u64 {
        setting.effective_delay_us(self.flavor)
    }

    pub fn waits(&self, setting: GroupCommit) -> bool {
        self.delay_us(setting) > 0
    }

    /// No waiting, with as little changed as possible.
    pub fn no_delay(&self) -> GroupCommit {
        match self.flavor {
            _ if !self.waits(self.current) => self.current,
            Flavor::MariaDB => GroupCommit { count: 0, ..self.current },
            _ => GroupCommit::default(),
        }
    }
}

impl Candidate {
    /// Its figure over the current setting's, by the model.
    pub fn predicted(&self, measure: Measure) -> Option<f64> {
        self.predicted.and_then(|(its, current)| its.over(&current, measure))
    }

    /// What it adds to the mean commit: as measured, or else by the model.
    pub fn added_commit_us(&self) -> Option<f64> {
        let measured = self.pairs.ratio(Measure::CommitTime).zip(self.pairs.latest()?.commit_us);
        let predicted =
            || self.predicted.and_then(|(its, now)| Some(its.commit_us? - now.commit_us?));
        measured.map(|(ratio, micros)| micros - micros / ratio).or_else(predicted)
    }
}

impl Evidence {
    pub fn new(baseline: Baseline) -> Self {
        Self {
            baseline,
            current_trials: Vec::new(),
            current_worst: None,
            candidates: None,
            trials: 0,
        }
    }

    pub fn candidates(&self) -> &[Candidate] {
        self.candidates.as_deref().unwrap_or_default()
    }

    pub fn is_observed(&self) -> bool {
        self.baseline.clients.is_none()
    }

    /// The mean over the current setting's trials.
    pub fn current(&self, measure: Measure) -> Option<f64> {
        mean(&Vec::from_iter(self.current_trials.iter().filter_map(|trial| trial.get(measure))))
    }

    /// Whether it, or a shorter delay, has done harm.
    pub(super) fn is_ruled_out(&self, candidate: &Candidate) -> bool {
        let delay_us = |of: &Candidate| self.baseline.delay_us(of.setting);
        let mut harmful = self.candidates().iter().filter(|other| other.harm.is_some());
        candidate.harm.is_some()
            || harmful.any(|other| (1..=delay_us(candidate)).contains(&delay_us(other)))
    }
}
