//! What the model says of the figures on screen. It is worked out when a panel asks, and then kept
//! for a while.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    sync::Arc,
};

use super::{Step, stepped};
use crate::{
    analysis::{
        History, Window,
        predict::{Effort, Model, Outcome, Question, Refusal, SteadyStretch, Traffic},
    },
    model::{Chapter, Context, GroupCommit, Report, RunningLoad, Settings, Shape},
    wording,
};

const KEPT_MS: u64 = 10_000;
/// A stretch that has only begun is fitted again as it grows.
const SETTLED_SECONDS: f64 = 8.0;
const RECENT_INTERVALS: usize = 30;
/// Of the delays that `d` leads to.
const LONGER_DELAYS: usize = 7;

#[derive(Default)]
pub struct Forecasts {
    kept: RefCell<Option<(Key, Rc<Forecast>)>>,
    /// The end of the latest interval when `kept` was last checked.
    checked_unix_ms: Cell<Option<u64>>,
    /// With the end of the figures that it rests on.
    for_the_tour: Cell<Option<(u64, Result<f64, Refusal>)>>,
}

#[derive(PartialEq)]
struct Key {
    period: u64,
    /// How long things have stayed the same, as its logarithm.
    settled: u32,
    settings: Option<Settings>,
}

pub struct Forecast {
    pub model: Result<Model, Refusal>,
    headroom: OnceCell<String>,
    steps: OnceCell<Vec<Expected>>,
    last_change: OnceCell<Option<[Outcome; 2]>>,
}

/// Of one setting.
pub struct Expected {
    pub setting: GroupCommit,
    pub outcome: Outcome,
    /// A lone client's throughput, over that with the present setting.
    pub alone: f64,
}

impl Forecasts {
    pub fn of(&self, history: &History, context: &Arc<Context>) -> Rc<Forecast> {
        let mut kept = self.kept.borrow_mut();
        let now = history.recent().back().map(|latest| latest.end_unix_ms);
        if let Some((_, forecast)) = &*kept
            && self.checked_unix_ms.get() == now
        {
            return forecast.clone();
        }
        self.checked_unix_ms.set(now);
        let mut stretch = SteadyStretch::default();
        for interval in history.recent().iter().rev().take(RECENT_INTERVALS).rev() {
            stretch.push(Report { interval: interval.clone(), context: context.clone() });
        }
        // Just after a change, only the interval with its mark is left.
        let latest = stretch.latest().map(|report| report.interval);
        let interval = latest.unwrap_or_else(|| history.window(Window::Seconds(0)));
        let key = Key {
            period: interval.end_unix_ms / KEPT_MS,
            settled: (interval.seconds.clamp(1.0, SETTLED_SECONDS) as u32).ilog2(),
            settings: context.settings.clone(),
        };
        kept.take_if(|(known, forecast)| {
            *known != key
                || matches!(forecast.model, Err(Refusal::Unsteady | Refusal::TooFewCommits))
        });
        let fit = || Forecast {
            model: Model::of(&interval, context, Effort::QUICK),
            headroom: OnceCell::new(),
            steps: OnceCell::new(),
            last_change: OnceCell::new(),
        };
        kept.get_or_insert_with(|| (key, fit().into())).1.clone()
    }

    /// The rate of more clients, by a model of the article's experiment. That is over, so the
    /// prediction holds still while they are measured.
    pub fn for_the_tour(
        &self,
        history: &History,
        context: &Context,
    ) -> Option<Result<f64, Refusal>> {
        let seen = history.figures_of_the_article()?;
        // A few seconds may fit the model badly, and that step has the same load.
        let other = history.figures_of(Chapter::GroupCommit).unwrap_or(seen);
        let latest = seen.end_unix_ms.max(other.end_unix_ms);
        if let Some((end, rate)) = self.for_the_tour.get()
            && end == latest
        {
            return Some(rate);
        }
        // A later step may have changed these two.
        let mut then = context.clone();
        let clients = Chapter::GroupCommit.clients();
        let shape = Shape { clients, commit_size: 1, multi_row: false, row_bytes: 0, rate: None };
        then.load = Some(RunningLoad::Live(shape));
        then.settings.as_mut()?.group_commit = Some(GroupCommit::default());
        let more = Question::of_traffic(Traffic::Clients(Chapter::PredictionMeasured.clients()));
        let fit = |figures| Model::of(figures, &then, Effort::PLANNING);
        let rate = fit(seen).or_else(|_| fit(other)).map(|it| it.outcome(&more).per_second);
        self.for_the_tour.set(Some((latest, rate)));
        Some(rate)
    }
}

impl Forecast {
    pub fn headroom(&self) -> &str {
        self.headroom.get_or_init(|| wording::prediction::headroom(&self.model))
    }

    /// The settings that the keys lead to, the nearest first.
    pub fn steps(&self) -> &[Expected] {
        self.steps.get_or_init(|| {
            let Ok(model) = &self.model else { return Vec::new() };
            let (flavor, now) = (model.server.flavor, model.seen.settings.group_commit);
            let mut settings = vec![stepped(now, flavor, Some(Step::Down), None)];
            if now.effective_delay_us(flavor) > 0 {
                settings
                    .extend([Step::Down, Step::Up].map(|it| stepped(now, flavor, None, Some(it))));
            }
            let longer = |&last: &GroupCommit| Some(stepped(last, flavor, Some(Step::Up), None));
            settings.extend(std::iter::successors(Some(now), longer).skip(1).take(LONGER_DELAYS));
            settings.dedup();
            settings.retain(|&setting| setting != now && model.settings.has_binlog_files());
            let outcome = |setting: GroupCommit, clients| model.under(setting, clients);
            let alone = |setting| outcome(setting, Some(1)).per_second;
            let alone_now = alone(now);
            let expected = |setting| Expected {
                setting,
                outcome: outcome(setting, None),
                alone: alone(setting) / alone_now,
            };
            settings.into_iter().map(expected).collect()
        })
    }

    /// Before and after the last change of settings, by a model of the time before it.
    pub fn last_change(
        &self,
        history: &History,
        context: &Context,
        before: Option<&Settings>,
    ) -> Option<[Outcome; 2]> {
        *self.last_change.get_or_init(|| {
            let (before, now) = (before?, context.settings.as_ref()?);
            let then = Context { settings: Some(before.clone()), ..Context::clone(context) };
            let model =
                Model::of(&history.last_change()?.before.total, &then, Effort::QUICK).ok()?;
            let question = Question::of_settings(now.variables(model.server.flavor));
            (before != now).then(|| [model.present, model.outcome(&question)])
        })
    }
}
