//! The report of `fsynctop compare`.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{
    document::{Document, Passage},
    json::rounded,
};
use crate::{
    analysis::{ComparedFigure, Comparison, Difference, SettingValue, Side},
    model::Precision,
    wording,
    wording::{Clock, Words, comparison as words, units, units::or_unknown},
};

pub fn report(comparison: &Comparison, clock: &Clock) -> Document {
    let mut document = Document::new("fsynctop compare");
    let sides =
        comparison.sides.iter().zip('A'..).map(|(side, letter)| words::side(letter, side, clock));
    let warnings = warnings(comparison).into_iter().map(|text| format!("Warning: {text}"));
    document.add(Passage::Lines(sides.chain(warnings).collect()));

    let mut rows = vec![["setting", "A", "B"].map(String::from).into()];
    for (name, values) in &comparison.settings {
        let [a, b] = values.each_ref().map(|value| or_unknown(value.as_ref(), Words::words));
        rows.push(vec![(*name).into(), a, b]);
    }
    document.add(match comparison.settings.is_empty() {
        true => Passage::Lines(vec![words::no_setting_differs(comparison).into()]),
        false => Passage::Grid { rows, left_aligned: &[0] },
    });

    let mut rows = vec![["figure", "A", "B", "change (95% bounds)", ""].map(String::from).into()];
    for &difference in &comparison.differences {
        let figure = |side: &Side| words::figure(difference.figure, &side.stretch.total);
        let [a, b] = comparison.sides.each_ref().map(figure);
        let (change, judgement) = (words::change(difference), words::judgement(difference));
        rows.push(vec![difference.figure.words(), a, b, change, judgement.into()]);
    }
    document.add(Passage::Grid { rows, left_aligned: &[0, 3, 4] });
    for (letter, side) in ["A", "B"].into_iter().zip(&comparison.sides) {
        let total = &side.stretch.total;
        let moments = wording::worst_moments(total, &clock.spanning(&total.span()));
        if !moments.is_empty() {
            let heading = format!("The worst moments of {letter}:");
            document.add(Passage::Lines([heading].into_iter().chain(moments).collect()));
        }
    }
    document
}

fn warnings(comparison: &Comparison) -> Vec<String> {
    [words::warnings(comparison), words::holes(comparison)].concat()
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "comparison")]
pub struct ComparisonLine {
    a: SideJson,
    b: SideJson,
    #[serde(serialize_with = "as_object")]
    settings: Vec<(&'static str, SettingJson)>,
    #[serde(serialize_with = "as_object")]
    figures: Vec<(&'static str, DifferenceJson)>,
    load_changed: Option<bool>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct SideJson {
    name: String,
    time: Option<String>,
    seconds: f64,
}

#[derive(Serialize)]
struct SettingJson {
    a: Value,
    b: Value,
}

#[derive(Serialize)]
struct DifferenceJson {
    a: Option<f64>,
    b: Option<f64>,
    ratio: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    differs: Option<bool>,
    exact: bool,
}

impl ComparisonLine {
    pub fn new(comparison: &Comparison) -> Self {
        let [a, b] = comparison.sides.each_ref().map(|side| SideJson {
            name: side.name.clone(),
            time: side.start_unix_ms.map(units::timestamp),
            seconds: rounded(side.stretch.total.seconds),
        });
        let settings = comparison.settings.iter().map(|(name, [a, b])| {
            (*name, SettingJson { a: setting_json(a.as_ref()), b: setting_json(b.as_ref()) })
        });
        let figures = comparison.differences.iter().map(|&difference| {
            (json_name(difference.figure), DifferenceJson::new(difference, &comparison.sides))
        });
        Self {
            a,
            b,
            settings: settings.collect(),
            figures: figures.collect(),
            load_changed: comparison.has_load_changed(),
            warnings: warnings(comparison),
        }
    }
}

impl DifferenceJson {
    fn new(difference: Difference, sides: &[Side]) -> Self {
        let precision = |side: &Side| difference.figure.precision(&side.stretch.total);
        Self {
            a: difference.a.map(rounded),
            b: difference.b.map(rounded),
            ratio: difference.ratio(),
            low: difference.estimate.map(|estimate| estimate.low),
            high: difference.estimate.map(|estimate| estimate.high),
            differs: difference.differs(),
            exact: sides.iter().all(|side| precision(side) == Precision::Exact),
        }
    }
}

fn as_object<S: Serializer>(members: &[(&str, impl Serialize)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(members.iter().map(|(name, member)| (name, member)))
}

fn setting_json(value: Option<&SettingValue>) -> Value {
    match value {
        Some(SettingValue::Number(number)) => (*number).into(),
        Some(SettingValue::Switch(is_on)) => (*is_on).into(),
        Some(SettingValue::Text(text)) => text.as_str().into(),
        None => Value::Null,
    }
}

/// The figure's path in a `summary` line, where it has one.
fn json_name(figure: ComparedFigure) -> &'static str {
    match figure {
        ComparedFigure::TransactionRate => "transactions_per_second",
        ComparedFigure::SyncRate => "syncs_per_second",
        ComparedFigure::TransactionsPerSync => "transactions_per_sync",
        ComparedFigure::SyncMean => "latency_us.mean",
        ComparedFigure::SyncP99 => "latency_us.p99",
        ComparedFigure::CommitMean => "commits.latency_us",
        ComparedFigure::ProbedMean => "commit_path.latency_us.mean",
        ComparedFigure::ProbedP99 => "commit_path.latency_us.p99",
        ComparedFigure::LoadP50 => "load.latency_us.p50",
        ComparedFigure::LoadP99 => "load.latency_us.p99",
        ComparedFigure::Writers => "commits.active_writers",
        ComparedFigure::BytesPerTransaction => "binlog_bytes_per_transaction",
    }
}
