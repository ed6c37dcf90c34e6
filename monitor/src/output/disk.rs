//! The report of `fsynctop disk`.

use serde::Serialize;

use super::{
    json::{LatencyJson, StorageJson, rounded},
    plot,
    plot::{PlotAxis, PlotPoint},
    table::{Table, left, right},
};
use crate::{
    lab::disk::{CommitFloor, DiskStep, DiskSummary, Pattern},
    model::Device,
    wording::{Words, lab, units},
};

const STEPS: Table = Table(&[
    left("pattern", 9),
    right("writers", 7),
    right("syncs/s", 9),
    right("mean", 7),
    right("p50", 7),
    right("p99", 7),
]);

pub fn heading() -> String {
    STEPS.heading()
}

pub fn row(step: &DiskStep) -> String {
    STEPS.row([
        step.pattern.name().into(),
        step.writers.to_string(),
        units::rate(step.syncs_per_second),
        units::micros(step.latency.mean),
        units::micros(step.latency.p50),
        units::micros(step.latency.p99),
    ])
}

pub fn conclusion(steps: &[DiskStep], device: Option<&Device>) -> String {
    let point = |step: &DiskStep| PlotPoint {
        letter: if step.pattern == Pattern::Overwrite { 'o' } else { 'a' },
        x: step.latency.mean,
        y: step.syncs_per_second,
    };
    let plot = plot::scatter(
        &Vec::from_iter(steps.iter().map(point)),
        PlotAxis { title: "mean latency (o overwrite, a append)", format: units::micros },
        PlotAxis { title: "syncs/s", format: units::rate },
    );
    let mut lines = vec![String::new(), plot, String::new()];
    let summaries = Pattern::ALL.map(|pattern| DiskSummary::of(pattern, steps));
    lines.extend(summaries.iter().flatten().map(Words::words));
    lines.push(String::new());
    lines.extend(summaries.iter().flatten().map(|summary| lab::lone_sync(summary, device)));
    lines.extend(CommitFloor::of(steps).map(|floor| format!("\n{}", floor.words())));
    lines.join("\n")
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "step")]
pub struct DiskStepLine {
    pattern: &'static str,
    value: u32,
    syncs_per_second: f64,
    latency_us: LatencyJson,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
pub struct DiskSummaryLine {
    overwrite: Option<PatternJson>,
    append: Option<PatternJson>,
    one_client: Option<OneClientJson>,
}

#[derive(Serialize)]
struct OneClientJson {
    without_binlog: CommitJson,
    with_binlog: CommitJson,
}

#[derive(Serialize)]
struct CommitJson {
    commit_us: f64,
    transactions_per_second: f64,
}

#[derive(Serialize)]
struct PatternJson {
    napkin_syncs_per_second: f64,
    best_syncs_per_second: f64,
    best_writers: u32,
    factor: f64,
    storage_us: Option<StorageJson>,
}

impl DiskStepLine {
    pub fn new(step: &DiskStep) -> Self {
        Self {
            pattern: step.pattern.name(),
            value: step.writers,
            syncs_per_second: rounded(step.syncs_per_second),
            latency_us: LatencyJson::new(step.latency),
        }
    }
}

impl DiskSummaryLine {
    pub fn new(steps: &[DiskStep]) -> Self {
        let summary_of = |pattern| {
            let summary = DiskSummary::of(pattern, steps)?;
            Some(PatternJson {
                napkin_syncs_per_second: rounded(summary.napkin_per_second()),
                best_syncs_per_second: rounded(summary.best_per_second),
                best_writers: summary.best_writers,
                factor: rounded(summary.factor()),
                storage_us: summary.parts.map(StorageJson::new),
            })
        };
        let commit = |micros: f64| CommitJson {
            commit_us: rounded(micros),
            transactions_per_second: rounded(1e6 / micros),
        };
        let one_client = CommitFloor::of(steps).map(|floor| OneClientJson {
            without_binlog: commit(floor.without_binlog_us),
            with_binlog: commit(floor.with_binlog_us),
        });
        let [overwrite, append] = Pattern::ALL.map(summary_of);
        Self { overwrite, append, one_client }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::{
        lab::disk::WRITERS,
        model::{Histogram, StorageParts},
        output::json::line,
        testing::assert_snapshot,
    };

    fn example() -> Vec<DiskStep> {
        let mut steps = Vec::new();
        for (pattern, alone_us, parts) in [
            (Pattern::Overwrite, 300, [60.0, 0.0, 210.0, 0.0]),
            (Pattern::Append, 1_100, [70.0, 980.0, 0.0, 5.0]),
        ] {
            for writers in WRITERS {
                let mut histogram = Histogram::default();
                histogram.record((alone_us + u64::from(writers * writers)) * 1_000);
                let latency = histogram.latency().unwrap();
                let syncs_per_second = f64::from(writers) * 1e6 / latency.mean;
                let parts = (writers == 1).then_some(StorageParts(parts));
                steps.push(DiskStep { pattern, writers, syncs_per_second, latency, parts });
            }
        }
        steps
    }

    pub fn example_json() -> String {
        let steps = example();
        let mut lines: Vec<_> = steps.iter().map(|step| line(&DiskStepLine::new(step))).collect();
        lines.push(line(&DiskSummaryLine::new(&steps)));
        lines.join("\n")
    }

    #[test]
    fn the_report() {
        let mut text = vec![heading()];
        text.extend(example().iter().map(row));
        text.push(conclusion(&example(), None));
        assert_snapshot!("disk-text", text.join("\n"));
        assert_snapshot!("disk-json", example_json());
    }
}
