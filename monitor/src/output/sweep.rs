//! The report of `fsynctop sweep`.

use serde::Serialize;

use super::{
    json::{CommitPathJson, LoadJson, rounded},
    plot,
    plot::LabelledBar,
    table::{Table, left, right},
};
use crate::{
    lab::sweep::{Axis, SweepStep, first_spill, knee},
    model::{Precision, Role},
    wording,
    wording::{deep, figures, units, units::or_unknown},
};

const STEPS: Table = Table(&[
    right("clients", 7),
    right("rows/txn", 8),
    right("rows/s", 9),
    right("txn/s", 8),
    right("syncs/s", 8),
    right("txn/sync", 8),
    right("p50", 7),
    right("p99", 7),
    left("", 0),
]);

pub fn heading() -> String {
    STEPS.heading()
}

pub fn row(step: &SweepStep) -> String {
    let latency = step.load.histogram.latency();
    let row = STEPS.row([
        units::count(step.shape.clients.into()),
        units::count(step.shape.commit_size.into()),
        units::rate(step.rows_per_second()),
        units::rate(step.rows_per_second() / f64::from(step.shape.commit_size)),
        figures::sync_rate(&step.interval),
        figures::transactions_per_sync(&step.interval),
        or_unknown(latency, |latency| units::micros(latency.p50)),
        or_unknown(latency, |latency| units::micros(latency.p99)),
        if step.spills() > Some(0) { " spills" } else { "" }.into(),
    ]);
    let Some(commits) = step.interval.timed_commits() else { return row };
    let (mean, stages) = (deep::time(commits, commits.mean_us()), deep::stages(commits));
    format!("{row}\n{:9}a commit takes {mean}: {stages}\n{:9}{}", "", "", deep::groups(commits))
}

pub fn conclusion(axis: Axis, steps: &[SweepStep]) -> String {
    let knee = knee(steps);
    let bar = |step: &SweepStep| LabelledBar {
        label: units::count(step.value.into()),
        rate: step.rows_per_second(),
        remark: if Some(step.value) == knee { "← knee" } else { "" },
    };
    let plot = plot::bars("rows/s", &Vec::from_iter(steps.iter().map(bar)));
    let mut lines = vec![String::new(), plot, String::new(), wording::lab::knee(axis, knee)];
    if let Some(value) = first_spill(steps) {
        lines.push(wording::lab::first_spill(axis, value));
    }
    lines.join("\n")
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "step")]
pub struct SweepStepLine {
    value: u32,
    seconds: f64,
    syncs_per_second: Option<f64>,
    transactions_per_sync: Option<f64>,
    transactions_per_redo_sync: Option<f64>,
    transactions_per_binlog_sync: Option<f64>,
    ratios_exact: bool,
    binlog_cache_spills: Option<u64>,
    commit_path: Option<CommitPathJson>,
    #[serde(flatten)]
    load: LoadJson,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
pub struct SweepSummaryLine {
    knee: Option<u32>,
    binlog_cache_spills_from: Option<u32>,
}

impl SweepStepLine {
    pub fn new(step: &SweepStep) -> Self {
        let interval = &step.interval;
        Self {
            value: step.value,
            seconds: interval.seconds,
            syncs_per_second: interval.syncs_per_second().map(rounded),
            transactions_per_sync: interval.transactions_per_sync().map(rounded),
            transactions_per_redo_sync: interval.transactions_per(Role::Redo).map(rounded),
            transactions_per_binlog_sync: interval.transactions_per(Role::Binlog).map(rounded),
            ratios_exact: interval.ratio_precision() == Precision::Exact,
            binlog_cache_spills: step.spills(),
            commit_path: interval.commits.as_ref().map(CommitPathJson::new),
            load: LoadJson::new(&step.load, interval.seconds),
        }
    }
}

impl SweepSummaryLine {
    pub fn new(steps: &[SweepStep]) -> Self {
        Self { knee: knee(steps), binlog_cache_spills_from: first_spill(steps) }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::{
        model::Shape,
        output::json::line,
        testing::{assert_snapshot, recorded},
    };

    /// Three intervals of a recording stand in for the steps.
    fn example(axis: Axis) -> Vec<SweepStep> {
        let base =
            Shape { clients: 1, commit_size: 1, multi_row: false, row_bytes: 32, rate: None };
        let (reports, picked) = match axis {
            Axis::Clients => (recorded("tour-v1.fsr"), [2, 28, 40]),
            Axis::CommitSize => (recorded("0.1.0/variants.fsr"), [4, 8, 12]),
        };
        let step = |(value, index): (u32, usize)| {
            SweepStep::new(value, axis.shape_at(value, base), reports[index].interval.clone())
        };
        [1, 2, 16].into_iter().zip(picked).map(step).collect()
    }

    fn json_of(steps: &[SweepStep]) -> String {
        let mut lines: Vec<_> = steps.iter().map(|step| line(&SweepStepLine::new(step))).collect();
        lines.push(line(&SweepSummaryLine::new(steps)));
        lines.join("\n")
    }

    pub fn example_json() -> String {
        json_of(&example(Axis::Clients))
    }

    #[test]
    fn the_report() {
        for (name, axis) in [("clients", Axis::Clients), ("rows", Axis::CommitSize)] {
            let steps = example(axis);
            let mut text = vec![heading()];
            text.extend(steps.iter().map(row));
            text.push(conclusion(axis, &steps));
            assert_snapshot!(format!("sweep-{name}-text"), text.join("\n"));
            assert_snapshot!(format!("sweep-{name}-json"), json_of(&steps));
        }
    }
}
