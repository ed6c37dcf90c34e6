//! How much more of the same traffic would go through.

use super::{Model, Outcome, Question, Traffic, fit::cpu, path::CommitPath, simulation::simulate};

/// The model is not trusted further from what it has seen.
const FURTHEST: f64 = 10.0;
/// Each halves the logarithm of the range, which leaves 7%.
const STEPS: u32 = 5;
const FULL_CORES: f64 = 0.95;
/// Commits get slower up to about here, as the logs fill with work, and then hardly at all.
const BUSY_LOGS: Traffic = Traffic::Clients(8);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Headroom {
    /// Of the clients or the rate.
    pub factor: f64,
    pub traffic: Traffic,
    pub per_second: f64,
    /// `None` if there is none as far as the model reaches.
    pub bound: Option<Bound>,
    pub are_cores_known: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Bound {
    Cores,
    DiskLimit,
    /// Twice as long as now, or as with busy logs.
    Latency {
        commit_us: f64,
    },
}

impl Model {
    /// It takes most of the CPU time to grow with the traffic, and so errs low for a quiet server.
    pub fn headroom(&self) -> Headroom {
        let path = CommitPath { cpu: cpu(&self.seen, 1.0), ..self.path };
        let at = |factor| {
            simulate(
                &CommitPath { traffic: path.traffic.times(factor), ..path },
                self.effort.groups,
            )
        };
        let busy = self.outcome(&Question::of_traffic(BUSY_LOGS));
        let longest_us = 2.0 * self.present.commit_us.max(busy.commit_us);
        let furthest = at(FURTHEST);
        let mut bound = self.bound(&furthest, longest_us);
        let (mut factor, mut per_second) = (FURTHEST, furthest.per_second);
        if bound.is_some() {
            (factor, per_second) = (1.0, self.seen.per_second);
            let mut too_much = FURTHEST;
            for _ in 0..STEPS {
                let between = (factor * too_much).sqrt();
                let outcome = at(between);
                match self.bound(&outcome, longest_us) {
                    None => (factor, per_second) = (between, outcome.per_second),
                    reached => (too_much, bound) = (between, reached),
                }
            }
        }
        let (traffic, are_cores_known) =
            (self.seen.traffic.times(factor), self.seen.cores.is_some());
        Headroom { factor, traffic, per_second, bound, are_cores_known }
    }

    fn bound(&self, outcome: &Outcome, longest_us: f64) -> Option<Bound> {
        if outcome.cores_busy >= FULL_CORES {
            Some(Bound::Cores)
        } else if self.reaches_a_limit(outcome) {
            Some(Bound::DiskLimit)
        } else {
            let is_slow = outcome.falls_behind || outcome.commit_us >= longest_us;
            is_slow.then_some(Bound::Latency { commit_us: longest_us })
        }
    }
}
