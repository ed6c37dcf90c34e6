//! A model of the commit path, which says what another disk, load or setting would give.
//!
//! It is a simulation, whose parameters are fitted to a stretch of time. It is believed only if it
//! then gives that stretch's own figures.

mod delays;
mod fit;
mod headroom;
mod machine;
mod observation;
mod path;
mod simulation;
mod steady;
#[cfg(test)]
pub mod tests;

pub use fit::Effort;
pub use headroom::{Bound, Headroom};
pub use observation::{Figure, Observation, Refusal};
pub use path::{Outcome, Traffic};
pub use simulation::MOST_SESSIONS;
pub use steady::SteadyStretch;
use strum::VariantArray;

use self::{
    fit::fit,
    path::{CommitPath, PathSettings},
    simulation::simulate,
};
use crate::model::{Assignment, Context, Interval, ServerInfo, Settings};

/// What differs from the present.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub traffic: Option<Traffic>,
    /// The mean sync of the logs, as it would be under the present load.
    pub log_sync_us: Option<f64>,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Debug)]
pub struct Prediction {
    pub question: Question,
    /// Where the traffic asked for is too much, these are the figures of the most that goes through.
    pub outcome: Outcome,
    /// The lowest and the highest of each figure.
    bounds: [[f64; 2]; 4],
}

#[derive(Clone)]
pub struct Model {
    pub seen: Observation,
    /// The model's own figures for what was seen.
    pub present: Outcome,
    pub settings: Settings,
    pub server: ServerInfo,
    path: CommitPath,
    effort: Effort,
}

impl Question {
    pub fn of_settings(assignments: impl IntoIterator<Item = Assignment>) -> Self {
        Self { assignments: Vec::from_iter(assignments), ..Self::default() }
    }

    pub fn of_traffic(traffic: Traffic) -> Self {
        Self { traffic: Some(traffic), ..Self::default() }
    }

    pub fn of_a_disk(log_sync_us: f64) -> Self {
        Self { log_sync_us: Some(log_sync_us), ..Self::default() }
    }
}

impl Outcome {
    pub fn get(&self, figure: Figure) -> f64 {
        match figure {
            Figure::Rate => self.per_second,
            Figure::Commit => self.commit_us,
            Figure::GroupSize => self.group_size,
            Figure::Syncs => self.log_syncs_per_second(),
        }
    }
}

impl Prediction {
    pub fn bounds(&self, figure: Figure) -> [f64; 2] {
        self.bounds[figure as usize]
    }
}

impl Model {
    /// One that can be believed.
    pub fn of(interval: &Interval, context: &Context, effort: Effort) -> Result<Self, Refusal> {
        let seen = Observation::of(interval, context)?;
        seen.objection.map_or(Ok(()), Err)?;
        let model = Self::fitted(seen, context, effort)?;
        model.misfit().map_or(Ok(model), Err)
    }

    /// The best that can be had, for whoever goes on to measure.
    pub fn rough(interval: &Interval, context: &Context, effort: Effort) -> Result<Self, Refusal> {
        Self::fitted(Observation::of(interval, context)?, context, effort)
    }

    fn fitted(seen: Observation, context: &Context, effort: Effort) -> Result<Self, Refusal> {
        let known = context.settings.clone().zip(context.server.clone());
        let (settings, server) = known.ok_or(Refusal::SettingsUnknown)?;
        let (path, present) = fit(&seen, 0.0, effort);
        Ok(Self { seen, present, settings, server, path, effort })
    }

    /// Why it cannot be believed.
    pub fn objection(&self) -> Option<Refusal> {
        self.seen.objection.or(self.misfit())
    }

    /// The model's figure for the present over the measured one.
    pub fn fit(&self, figure: Figure) -> Option<f64> {
        // The model has none of the syncs that no commit waits for.
        let is_modelled = figure != Figure::Syncs || self.seen.settings.awaited() != [false; 2];
        Some(self.present.get(figure) / self.seen.get(figure).filter(|_| is_modelled)?)
    }

    fn misfit(&self) -> Option<Refusal> {
        Figure::VARIANTS.iter().find_map(|&figure| {
            let ratio = self.fit(figure)?;
            let limit = match figure {
                Figure::Rate => 1.25,
                // The model lacks the flusher's syncs between a transaction's statements.
                Figure::Syncs if ratio < 1.0 && self.seen.settings.has_flusher => 2.5,
                _ => 1.4,
            };
            // Commits that wait for no sync are too short for a ratio to matter.
            let is_slight = figure == Figure::Commit
                && (self.present.commit_us * (1.0 - ratio.recip())).abs() < 200.0;
            (ratio.max(ratio.recip()) > limit && !is_slight)
                .then_some(Refusal::Misfit { figure, ratio })
        })
    }

    pub fn settings_for(&self, question: &Question) -> Settings {
        let mut settings = self.settings.clone();
        for &assignment in &question.assignments {
            settings.assign(assignment, self.server.flavor);
        }
        settings
    }

    fn changed(&self, path: CommitPath, question: &Question) -> CommitPath {
        let factor = question.log_sync_us.map_or(1.0, |micros| micros / self.seen.log_sync_us);
        CommitPath {
            settings: PathSettings::new(&self.settings_for(question), &self.server),
            traffic: question.traffic.unwrap_or(path.traffic),
            disk: path.disk.scaled(factor),
            ..path
        }
    }

    pub fn outcome(&self, question: &Question) -> Outcome {
        simulate(&self.changed(self.path, question), self.effort.groups)
    }

    /// The model knows nothing of a limit on the disk, but it knows what would reach one.
    fn reaches_a_limit(&self, outcome: &Outcome) -> bool {
        let growth = [Figure::Syncs, Figure::Rate].map(|it| outcome.get(it) / self.present.get(it));
        self.seen.limits_used.iter().zip(growth).any(|(used, growth)| used * growth > 1.0)
    }

    /// The bounds hold the answers of two more fits, whose guesses lean either way, and a margin.
    pub fn predict(&self, questions: Vec<Question>) -> Vec<Result<Prediction, Refusal>> {
        let [faster, slower] = [-1.0, 1.0].map(|lean| fit(&self.seen, lean, self.effort).0);
        let predict = |question: Question| {
            let paths = [self.path, faster, slower].map(|path| self.changed(path, &question));
            let outcomes = paths.map(|path| self.at_most(&path));
            let (outcome, margin) = (outcomes[0], self.margin(&paths[0], &outcomes[0]));
            let bounds = std::array::from_fn(|index| {
                let figure = Figure::VARIANTS[index];
                let is_given = figure == Figure::Rate
                    && paths[0].traffic.clients().is_none()
                    && !outcomes.iter().any(|outcome| outcome.falls_behind);
                let own_misfit = self
                    .fit(figure)
                    .filter(|_| matches!(figure, Figure::GroupSize | Figure::Syncs));
                let margin = margin * own_misfit.map_or(1.0, |ratio| ratio.max(ratio.recip()));
                let margin = if is_given { 1.0 } else { margin };
                let least = if figure == Figure::GroupSize { 1.0 } else { 0.0 };
                let [a, b, c] = outcomes.map(|outcome| outcome.get(figure));
                [(a.min(b).min(c) / margin).max(least), a.max(b).max(c) * margin]
            });
            match self.reaches_a_limit(&outcome) {
                true => Err(Refusal::BeyondALimit),
                false => Ok(Prediction { question, outcome, bounds }),
            }
        };
        questions.into_iter().map(predict).collect()
    }

    /// A queue that only grows has no mean.
    fn at_most(&self, path: &CommitPath) -> Outcome {
        const CROWD: Traffic = Traffic::Clients(512);

        let outcome = simulate(path, self.effort.groups);
        if !outcome.falls_behind {
            return outcome;
        }
        let most = simulate(&CommitPath { traffic: CROWD, ..*path }, self.effort.groups);
        Outcome { falls_behind: true, per_second: most.per_second.min(outcome.per_second), ..most }
    }

    /// The model errs the more, the worse it gives the present, the further it has to reach and the
    /// busier the cores get. What the flusher costs differs most from one disk to another.
    fn margin(&self, path: &CommitPath, outcome: &Outcome) -> f64 {
        let off = |ratio: f64| ratio.ln().abs();
        let misfit = self.fit(Figure::Rate).into_iter().chain(self.fit(Figure::Commit)).map(off);
        let reach = off(outcome.per_second / self.present.per_second)
            .max(off(outcome.commit_us / self.present.commit_us));
        let switches_flusher = path.settings.has_flusher != self.path.settings.has_flusher;
        let log = 0.11
            + misfit.fold(0.0, f64::max) / 2.0
            + 0.03 * reach
            + 0.15 * outcome.cores_busy.powi(2)
            + if path.disk.shared_flush_us > 0.0 { 0.04 } else { 0.0 }
            + if switches_flusher { 0.08 } else { 0.0 };
        log.exp()
    }
}
