//! The report of `fsynctop predict`, as a document and as JSON.

use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::{
    document::{Document, Passage},
    json::rounded,
    plot,
    plot::LabelledBar,
};
use crate::{
    analysis::predict::{Figure, Headroom, Model, Prediction, Question, Refusal, Traffic},
    model::Interval,
    wording,
    wording::{Clock, Words, prediction as words, units, units::or_unknown},
};

const TITLE: &str = "fsynctop predict";

pub struct Forecast<'a> {
    /// What the model was fitted to.
    pub interval: &'a Interval,
    pub model: Model,
    pub headroom: Headroom,
    pub answers: Answers,
}

pub enum Answers {
    Asked(Prediction),
    Usual {
        table: Vec<Prediction>,
        /// For rising numbers of clients.
        curve: Vec<Prediction>,
    },
}

pub fn report(forecast: &Forecast, clock: &Clock) -> Document {
    let (Forecast { interval, model, headroom, answers }, mut document) =
        (forecast, Document::new(TITLE));
    let (product, end) = (wording::server::product(&model.server), interval.end_unix_ms);
    let watched = format!("{:.0}s up to {}", interval.seconds, clock.in_full(end));
    document
        .add(Passage::Lines(vec![format!("{product}, in the {watched}."), words::traffic(model)]));
    let answered = match answers {
        Answers::Asked(prediction) => {
            document.add(Passage::Lines(vec![format!("Then: {}.", prediction.question.words())]));
            document.add(one_answer(model, prediction));
            std::slice::from_ref(prediction)
        }
        Answers::Usual { table, curve } => {
            document.add(usual_answers(model, table));
            document.add(Passage::Code { language: "text", lines: bars(curve) });
            document.add(Passage::Lines(vec![format!("Headroom: {}.", headroom.words())]));
            &table[..]
        }
    };
    let remarks = answered.iter().flat_map(|prediction| words::remarks(model, prediction));
    document.add(Passage::Lines(remarks.chain([words::caveat(model)]).collect()));
    document
}

fn measured(model: &Model, figure: Figure) -> String {
    or_unknown(model.seen.get(figure), |value| words::figure(figure, value))
}

fn one_answer(model: &Model, prediction: &Prediction) -> Passage {
    let row = |&figure: &Figure| {
        vec![
            figure.words(),
            measured(model, figure),
            words::figure(figure, model.present.get(figure)),
            words::predicted(figure, prediction.outcome.get(figure)),
            words::bounds(prediction, figure).unwrap_or_default(),
        ]
    };
    let headings = ["", "now", "now, modelled", "then", "bounds"].map(String::from).into();
    let rows = [headings].into_iter().chain(Figure::VARIANTS.iter().map(row)).collect();
    Passage::Grid { rows, left_aligned: &[0, 4] }
}

/// Only the figure that the traffic leaves open has room for its bounds.
fn usual_answers(model: &Model, table: &[Prediction]) -> Passage {
    let open = if model.seen.traffic.clients().is_some() { Figure::Rate } else { Figure::Commit };
    let others = Figure::VARIANTS.iter().copied().filter(|&figure| figure != open);
    let row = |label: &str, cell: &dyn Fn(Figure) -> String, bounds: Option<String>| {
        let first = [label.into(), cell(open), bounds.unwrap_or_default()];
        Vec::from_iter(first.into_iter().chain(others.clone().map(cell)))
    };
    let heading = |figure: Figure| {
        figure.words().replace(" time", "").replace(" size", "").replace("log ", "")
    };
    let mut rows = vec![
        row("", &heading, Some("bounds".into())),
        row("now", &|figure| measured(model, figure), None),
        row("now, modelled", &|figure| words::figure(figure, model.present.get(figure)), None),
    ];
    for prediction in table {
        let cell = |figure| words::predicted(figure, prediction.outcome.get(figure));
        rows.push(row(&prediction.question.words(), &cell, words::bounds(prediction, open)));
    }
    Passage::Grid { rows, left_aligned: &[0, 2] }
}

fn bars(curve: &[Prediction]) -> Vec<String> {
    let bar = |Prediction { question, outcome, .. }: &Prediction| {
        let label = units::count(question.traffic?.clients()?.into());
        Some(LabelledBar { label, rate: units::rough(outcome.per_second), remark: "" })
    };
    let bars = Vec::from_iter(curve.iter().filter_map(bar));
    plot::bars("txn/s, by the number of busy clients", &bars).lines().map(String::from).collect()
}

fn by_figure(value: impl Fn(Figure) -> Value) -> Map<String, Value> {
    let names = ["transactions_per_second", "commit_us", "group_size", "syncs_per_second"];
    names.into_iter().zip(Figure::VARIANTS).map(|(name, &it)| (name.into(), value(it))).collect()
}

fn question_json(Question { traffic, log_sync_us, assignments }: &Question) -> Value {
    let rate = |traffic| if let Traffic::Rate(rate) = traffic { Some(rounded(rate)) } else { None };
    json!({
        "clients": traffic.and_then(Traffic::clients),
        "rate": traffic.and_then(rate),
        "sync_us": log_sync_us.map(rounded),
        "settings": Map::from_iter(assignments.iter().map(|it| (it.name.into(), it.value.into()))),
    })
}

fn prediction_json(model: &Model, prediction: &Prediction) -> Value {
    let mut then = by_figure(|figure| rounded(prediction.outcome.get(figure)).into());
    let bounds = by_figure(|figure| {
        let [low, high] = prediction.bounds(figure).map(rounded);
        json!({ "low": low, "high": high })
    });
    let risks = model.settings_for(&prediction.question).durability_risks().into_iter();
    let losses = Vec::from_iter(risks.filter_map(|risk| words::crash_loss(risk, prediction)));
    then.insert("bounds".into(), bounds.into());
    then.insert("keeps_up".into(), (!prediction.outcome.falls_behind).into());
    then.insert("crash_loses".into(), losses.into());
    then.insert("question".into(), question_json(&prediction.question));
    then.into()
}

pub fn line(Forecast { interval, model, headroom, answers }: &Forecast) -> Value {
    let mut now = by_figure(|figure| model.seen.get(figure).map(rounded).into());
    now.insert("clients".into(), model.seen.traffic.clients().into());
    now.insert("sync_us".into(), rounded(model.seen.log_sync_us).into());
    let each = |prediction| prediction_json(model, prediction);
    let (then, usual) = match answers {
        Answers::Asked(prediction) => (each(prediction), Vec::new()),
        Answers::Usual { table, curve } => {
            (Value::Null, table.iter().chain(curve).map(each).collect())
        }
    };
    json!({
        "type": "prediction",
        "time": units::timestamp(interval.end_unix_ms),
        "seconds": rounded(interval.seconds),
        "refused": null,
        "now": now,
        "fit": by_figure(|figure| model.fit(figure).map(rounded).into()),
        "then": then,
        "usual": usual,
        "headroom": {
            "factor": rounded(headroom.factor),
            "clients": headroom.traffic.clients(),
            "transactions_per_second": rounded(headroom.per_second),
            "bound": headroom.bound.map(<&str>::from),
        },
    })
}

pub fn refusal_line(refusal: Refusal) -> Value {
    json!({ "type": "prediction", "refused": refusal.words(), "now": null, "fit": null, "then": null })
}
