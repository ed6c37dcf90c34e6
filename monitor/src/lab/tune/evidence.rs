//! All that a search has measured so far.

use super::{
    pairs::{MIN_PAIRS, Pair, Pairs, mean},
    trial::{Measure, Measurement, Phase},
};
use crate::model::{Flavor, GroupCommit};

/// The server as it was found.
#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub flavor: Flavor,
    pub current: GroupCommit,
    pub traffic: Traffic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traffic {
    Load {
        clients: u32,
    },
    /// The server's own, which must not suffer for the search.
    Observed,
}

pub struct Evidence {
    pub baseline: Baseline,
    /// The trials of the current setting, with all the clients.
    pub current_trials: Vec<Measurement>,
    pub current_worst: Option<WorstCase>,
    pub candidates: Vec<Candidate>,
    pub is_screened: bool,
    pub trials: u32,
}

#[derive(Default)]
pub struct Candidate {
    pub setting: GroupCommit,
    pub screening: Pairs,
    pub confirmation: Pairs,
    /// With fewer clients, as a share of no delay's throughput.
    pub worst: Option<WorstCase>,
    /// How often real traffic fell under it, and came back without it.
    pub(super) drops: usize,
    /// The drop in real traffic that ended its trials, as a share of the rate before.
    pub harm: Option<WorstCase>,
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
    pub fn waits(&self, setting: GroupCommit) -> bool {
        setting.effective_delay_us(self.flavor) > 0
    }

    /// No waiting, with as little changed as possible.
    pub fn no_delay(&self) -> GroupCommit {
        match self.flavor {
            _ if !self.waits(self.current) => self.current,
            Flavor::MariaDB => GroupCommit { count: 0, ..self.current },
            _ => GroupCommit::default(),
        }
    }

    pub fn clients(&self) -> Option<u32> {
        match self.traffic {
            Traffic::Load { clients } => Some(clients),
            Traffic::Observed => None,
        }
    }
}

impl Candidate {
    pub(super) fn add(&mut self, phase: Phase, pair: Pair) {
        match phase {
            Phase::Confirm => self.confirmation.push(pair),
            _ => self.screening.push(pair),
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.confirmation.count() >= MIN_PAIRS
    }

    /// The pairs that every output shows for it.
    pub fn pairs(&self) -> &Pairs {
        if self.is_confirmed() { &self.confirmation } else { &self.screening }
    }
}

impl Evidence {
    pub fn new(baseline: Baseline) -> Self {
        Self {
            baseline,
            current_trials: Vec::new(),
            current_worst: None,
            candidates: Vec::new(),
            is_screened: false,
            trials: 0,
        }
    }

    pub fn is_observed(&self) -> bool {
        self.baseline.traffic == Traffic::Observed
    }

    pub fn current_is_on_cliff(&self) -> bool {
        self.current_worst.is_some_and(WorstCase::is_cliff)
    }

    /// The mean over the current setting's trials.
    pub fn current(&self, measure: Measure) -> Option<f64> {
        self.mean_of(|trial| trial.get(measure))
    }

    /// The current setting's trials as one.
    pub fn typical(&self) -> Measurement {
        Measurement {
            seconds: self.current_trials.iter().map(|trial| trial.seconds).sum(),
            per_second: self.current(Measure::Throughput).unwrap_or(0.0),
            p99_us: self.current(Measure::P99),
            syncs_per_transaction: self.current(Measure::Syncs),
            commit_us: self.current(Measure::CommitTime),
            writers: self.mean_of(|trial| trial.writers),
            group_size: self.mean_of(|trial| trial.group_size),
            sync_us: self.mean_of(|trial| trial.sync_us),
            is_lagging: self.current_trials.iter().all(|trial| trial.is_lagging)
                && !self.current_trials.is_empty(),
        }
    }

    fn mean_of(&self, figure: impl Fn(&Measurement) -> Option<f64>) -> Option<f64> {
        mean(&self.current_trials.iter().filter_map(figure).collect::<Vec<_>>())
    }

    /// Whether it, or a shorter delay, has done harm or failed a lone client, who pays the whole
    /// delay whatever the count.
    pub(super) fn is_ruled_out(&self, candidate: &Candidate) -> bool {
        let delay_us = |of: &Candidate| of.setting.effective_delay_us(self.baseline.flavor);
        let fails_alone = |worst: WorstCase| worst.is_cliff() && worst.clients == Some(1);
        self.candidates.iter().any(|other| match other.worst {
            _ if other.setting == candidate.setting => other.harm.is_some(),
            _ if delay_us(other) == 0 || delay_us(other) > delay_us(candidate) => false,
            Some(worst) => fails_alone(worst),
            None => other.harm.is_some(),
        })
    }
}
