//! The first act's slides. Every figure comes from the run, and each sum is worked out from its terms
//! as they are shown, so that the audience can check it.

use crate::{
    analysis,
    analysis::{History, predict::Refusal},
    model::{Chapter, Context, Interval, Precision, Role, Stage, ratio},
    wording::{Words, units},
};

/// What the model is meant to stay within.
const RIGHT_WITHIN: f64 = 0.15;

pub struct Material<'a> {
    /// Since the step began. `None` at first.
    pub step: Option<&'a Interval>,
    pub history: &'a History,
    pub context: &'a Context,
    /// Transactions a second, for the steps that need it.
    pub prediction: Option<Result<f64, Refusal>>,
    /// The commits on each binlog sync that the timeline shows. `None` without a timeline.
    pub groups: Option<Vec<u32>>,
}

pub struct Slide {
    pub point: &'static str,
    /// `None` until its figures are known.
    pub sum: Option<String>,
    /// The picture, unless that is the timeline.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: String,
    pub kind: BarKind,
    /// With its text.
    pub figure: Option<(f64, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BarKind {
    Napkin,
    Predicted,
    Measured,
    Syncs,
    Delay,
}

/// A figure, rounded as it is shown.
#[derive(Clone)]
struct Shown {
    value: f64,
    text: String,
}

impl Shown {
    fn rate(precision: Precision, per_second: f64) -> Self {
        let value = if per_second < 9.95 { rounded(per_second, 1) } else { per_second.round() };
        Self { value, text: units::qualified(precision, Some(value), units::rate) }
    }

    fn millis(precision: Precision, millis: f64, decimals: usize) -> Self {
        let value = rounded(millis, decimals);
        Self { value, text: format!("{}{value:.decimals$}ms", units::qualifier(precision)) }
    }

    fn over(&self, other: &Self) -> Option<String> {
        let factor = ratio(self.value, other.value)?;
        Some(if factor < 9.95 { format!("{factor:.1}") } else { format!("{factor:.0}") })
    }
}

fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

fn bar(kind: BarKind, label: &str, figure: Option<Shown>) -> Bar {
    Bar { label: label.into(), kind, figure: figure.map(|it| (it.value, it.text)) }
}

fn commits(interval: Option<&Interval>) -> Option<Shown> {
    Some(Shown::rate(interval?.transaction_precision(), interval?.transactions_per_second()?))
}

fn commits_bar(chapter: Chapter, figure: Option<Shown>) -> Bar {
    let clients = units::counted(chapter.clients().into(), "client");
    bar(BarKind::Measured, &format!("{clients}, measured: commits a second"), figure)
}

pub fn slide(chapter: Chapter, material: &Material) -> Slide {
    match chapter {
        Chapter::Napkin => napkin(material),
        Chapter::OneClient if material.groups.is_some() => one_client(material),
        Chapter::OneClient => one_client_by_counts(material),
        Chapter::Surprise => surprise(material),
        Chapter::Prediction => prediction(material),
        Chapter::PredictionMeasured => prediction_measured(material),
        Chapter::CostOfWaiting => cost_of_waiting(material),
        Chapter::BiggerCommits => bigger_commits(material),
        _ => groups(chapter, material),
    }
}

/// The mean sync of the logs, and how many of them a second holds.
fn napkin_figures(step: Option<&Interval>) -> Option<(Shown, Shown)> {
    let millis = step?.sync_latency_of(&Role::LOGS)?.mean / 1e3;
    let sync = Shown::millis(Precision::Exact, millis, if millis < 0.1 { 3 } else { 2 });
    let most = Shown::rate(Precision::Exact, ratio(1e3, sync.value)?);
    Some((sync, most))
}

fn napkin_bar(figures: Option<(Shown, Shown)>) -> Bar {
    bar(BarKind::Napkin, "the napkin's limit: commits a second", figures.map(|(_, most)| most))
}

fn napkin(material: &Material) -> Slide {
    let figures = napkin_figures(material.step);
    Slide {
        point: "A commit must wait until the disk has synced it. So, on a napkin:",
        sum: figures.as_ref().map(|(sync, most)| {
            format!("1 second ÷ {} a sync = {} commits a second, at most.", sync.text, most.text)
        }),
        bars: vec![napkin_bar(figures), commits_bar(Chapter::Surprise, None)],
    }
}

/// Both get the decimals that the longer one needs.
fn times(precision: Precision, micros: [f64; 2]) -> ([Shown; 2], impl Fn(f64) -> Shown) {
    let decimals = if micros[0].max(micros[1]) < 2e3 { 2 } else { 1 };
    let show = move |millis| Shown::millis(precision, millis, decimals);
    (micros.map(|micros| show(micros / 1e3)), show)
}

fn one_client(Material { step, .. }: &Material) -> Slide {
    let sum = step.and_then(Interval::timed_commits).and_then(|commits| {
        let [redo, binlog] = [Stage::RedoSync, Stage::BinlogSync].map(|it| commits.micros_in(it));
        let ([redo, binlog], show) = times(commits.precision(), [redo?, binlog?]);
        let (all, redo, binlog) = (show(redo.value + binlog.value).text, redo.text, binlog.text);
        Some(format!(
            "On average it waits {redo} for the redo log + {binlog} for the binlog = {all}."
        ))
    });
    let point = "One client gets less, since each commit syncs two logs, one after the other.";
    Slide { point, sum, bars: Vec::new() }
}

/// Why a lone client waits longer for the redo log than a sync takes, if it does.
pub fn on_background_syncs(step: &Interval) -> Option<&'static str> {
    const CLEARLY_MORE: f64 = 1.25;

    let wait = step.timed_commits()?.micros_in(Stage::RedoSync)?;
    let is_longer = wait > CLEARLY_MORE * step.sync_latency_of(&[Role::Redo])?.mean;
    (is_longer && step.transactions_per(Role::Redo)? < CLEARLY_MORE.recip()).then_some(
        "The redo log takes longer, since the server also syncs it in the background (×). A commit \
         often waits for one of those first, and then for its own.",
    )
}

fn one_client_by_counts(&Material { step, .. }: &Material) -> Slide {
    let syncs = step.and_then(|it| Some(Shown::rate(it.sync_precision(), it.syncs_per_second()?)));
    let sum = syncs.as_ref().zip(commits(step)).and_then(|(syncs, commits)| {
        let each = syncs.over(&commits)?;
        Some(format!("{} syncs ÷ {} commits = {each} syncs a commit.", syncs.text, commits.text))
    });
    Slide {
        point: "One client pays for the syncs of the redo log and the binlog alone.",
        sum,
        bars: vec![
            commits_bar(Chapter::OneClient, commits(step)),
            bar(BarKind::Syncs, "syncs a second", syncs),
        ],
    }
}

fn surprise(&Material { step, history, .. }: &Material) -> Slide {
    // The audience remembers the first step's figure.
    let napkin = napkin_figures(history.figures_of(Chapter::Napkin)).or(napkin_figures(step));
    let measured = commits(step);
    let both = napkin.as_ref().map(|(_, most)| most).zip(measured.as_ref());
    let point = match both {
        Some((most, measured)) if measured.value > most.value => {
            "Now sixteen clients commit at once. They go right through the napkin's limit."
        }
        _ => "Now sixteen clients commit at once.",
    };
    let sum = both.and_then(|(most, measured)| {
        let factor = measured.over(most)?;
        Some(format!(
            "{} measured ÷ {} on the napkin = {factor} times the limit.",
            measured.text, most.text
        ))
    });
    Slide { point, sum, bars: vec![napkin_bar(napkin), commits_bar(Chapter::Surprise, measured)] }
}

fn groups(
    chapter: Chapter,
    &Material { step, history, context, ref groups, .. }: &Material,
) -> Slide {
    let point = match chapter {
        Chapter::CommitDelay => {
            "Back at sixteen clients, a delay holds the first commit until the others join."
        }
        _ => "That is group commit: clients that wait at the same time share one sync.",
    };
    if let Some(groups) = groups {
        let sum = step.map(|_| {
            let syncs = units::counted(groups.len() as u64, "binlog sync");
            let commits = units::counted(groups.iter().map(|&it| u64::from(it)).sum(), "commit");
            match chapter {
                _ if groups.is_empty() => "No group is counted at this zoom.".into(),
                Chapter::CommitDelay => format!("Below, {commits} share only {syncs}."),
                _ if history.figures_of(Chapter::Napkin).is_none() => {
                    format!("Below, {commits} share {syncs}.")
                }
                _ => {
                    format!("Below, {commits} share {syncs}. The napkin gave each commit its own.")
                }
            }
        });
        return Slide { point, sum, bars: Vec::new() };
    }
    let syncs = step.and_then(|step| {
        let size = analysis::group_size(step, context)?;
        Some(Shown::rate(size.precision, step.transactions_per_second()? / size.mean))
    });
    let sum = commits(step).zip(syncs.as_ref()).and_then(|(commits, syncs)| {
        let each = commits.over(syncs)?;
        Some(format!(
            "{} commits ÷ {} binlog syncs = {each} commits a sync.",
            commits.text, syncs.text
        ))
    });
    let syncs = bar(BarKind::Syncs, "binlog syncs a second", syncs);
    Slide { point, sum, bars: vec![commits_bar(chapter, commits(step)), syncs] }
}

/// The error says why there is none.
fn predicted(material: &Material) -> Result<Shown, String> {
    match material.prediction {
        Some(Ok(rate)) => Ok(Shown::rate(Precision::Exact, units::rough(rate))),
        Some(Err(refusal)) => Err(format!("There is no prediction, since {}.", refusal.words())),
        None => Err("There is no prediction, since sixteen clients were not measured.".into()),
    }
}

fn predicted_bar(figure: Option<Shown>) -> Bar {
    let clients = Chapter::PredictionMeasured.clients();
    bar(BarKind::Predicted, &format!("{clients} clients, predicted: commits a second"), figure)
}

fn prediction(material: &Material) -> Slide {
    // The step before is summed up only when this one has begun.
    let now = material.step.and(commits(material.history.figures_of_the_article()));
    let then = material.step.map(|_| predicted(material)).transpose();
    let sum = match &then {
        Ok(then) => then.as_ref().zip(now.as_ref()).and_then(|(then, now)| {
            let factor = then.over(now)?;
            Some(format!(
                "{} predicted ÷ {} measured = {factor} times as many.",
                then.text, now.text
            ))
        }),
        Err(reason) => Some(reason.clone()),
    };
    Slide {
        point: "A model that knows about groups predicts what more clients would get.",
        sum,
        bars: vec![commits_bar(Chapter::Prediction, now), predicted_bar(then.ok().flatten())],
    }
}

fn prediction_measured(material: &Material) -> Slide {
    let (then, now) = (predicted(material), commits(material.step));
    let both = then.as_ref().ok().zip(now.as_ref());
    let share = both.and_then(|(then, now)| ratio(now.value, then.value));
    let point = match share {
        None => "We start that many clients.",
        Some(share) if (share - 1.0).abs() <= RIGHT_WITHIN => {
            "We start that many clients, and the prediction comes out right."
        }
        Some(_) => "We start that many clients. This time the model has missed.",
    };
    let sum = both.zip(share).map(|((then, now), share)| {
        format!("{} measured ÷ {} predicted = {}.", now.text, then.text, units::percent(share))
    });
    Slide {
        point,
        sum: sum.or(then.clone().err()),
        bars: vec![predicted_bar(then.ok()), commits_bar(Chapter::PredictionMeasured, now)],
    }
}

fn cost_of_waiting(material: &Material) -> Slide {
    let mean =
        |interval: Option<&Interval>| Some(interval?.load.as_ref()?.histogram.latency()?.mean);
    let means = [mean(material.history.figures_of_the_article()), mean(material.step)];
    let ([before, now], show) = times(Precision::Exact, means.map(Option::unwrap_or_default));
    let cost = show(now.value - before.value);
    let (before, now) = (means[0].and(Some(before)), means[1].and(Some(now)));
    let sum = now.as_ref().map(|now| match &before {
        Some(before) if cost.value > 0.0 => {
            format!(
                "{} with it − {} without = {} more for each write.",
                now.text, before.text, cost.text
            )
        }
        Some(_) => "Here it costs nothing, since the larger groups make up for it.".into(),
        None => format!("A write now takes {}.", now.text),
    });
    let before =
        before.map(|it| bar(BarKind::Measured, "a write's time without the delay", Some(it)));
    Slide {
        point: "The delay saves syncs, but the clients have to wait for it.",
        sum,
        bars: before
            .into_iter()
            .chain([bar(BarKind::Delay, "a write's time with the delay", now)])
            .collect(),
    }
}

fn bigger_commits(material: &Material) -> Slide {
    let rows = |interval: Option<&Interval>| {
        let per_second = ratio(interval?.load.as_ref()?.rows as f64, interval?.seconds)?;
        Some(Shown::rate(Precision::Exact, per_second))
    };
    let (before, now) = (rows(material.history.figures_of_the_article()), rows(material.step));
    let sum =
        now.as_ref().map(|now| match before.as_ref().and_then(|it| Some((it, now.over(it)?))) {
            Some((before, factor)) => {
                format!(
                    "{} ÷ {} = {factor} times the rows, on the same disk.",
                    now.text, before.text
                )
            }
            None => format!("That makes {} rows a second.", now.text),
        });
    let rows_bar = |chapter: Chapter, figure| {
        let rows = units::counted(chapter.rows_a_commit().into(), "row");
        bar(BarKind::Measured, &format!("{rows} a commit: rows a second"), figure)
    };
    let before = before.map(|before| rows_bar(Chapter::GroupCommit, Some(before)));
    Slide {
        point: "The largest gain needs no delay: sixteen clients put more rows in a commit.",
        sum,
        bars: before.into_iter().chain([rows_bar(Chapter::BiggerCommits, now)]).collect(),
    }
}
