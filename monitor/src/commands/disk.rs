//! `fsynctop disk`: what a disk can sync, alone and in parallel.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::{
    host,
    lab::disk::{MAX_BYTES, Pattern, Scratch, WRITERS},
    model::{Latency, text},
    output::{json, plot, table::Table},
    runtime::{Format, Progress, Run, console},
};

const STEPS: Table =
    Table(&[("pattern", -9), ("writers", 7), ("syncs/s", 9), ("mean", 7), ("p50", 7), ("p99", 7)]);

struct DiskStep {
    pattern: Pattern,
    writers: u32,
    syncs_per_second: f64,
    latency: Latency,
}

pub struct DiskSettings {
    pub directory: PathBuf,
    /// For each step.
    pub duration: Duration,
    pub direct: bool,
}

pub async fn run(settings: DiskSettings, run: Run) -> Result<()> {
    let name = settings.directory.display();
    ensure!(
        settings.directory.is_dir(),
        "{name} is not a directory: name one on the disk to measure"
    );
    if host::is_in_memory(&settings.directory) {
        console::say(&format!(
            "{name} is on tmpfs, where a sync does nothing: these figures describe no disk"
        ));
    }
    let steps = 2 * WRITERS.len() as u32;
    let warning = format!(
        "For about {:.0}s, this syncs as fast as it can in {name}, on up to {} MiB of scratch files that it then removes. Anything else on that disk will slow down.",
        (settings.duration * steps).as_secs_f64(),
        MAX_BYTES >> 20
    );
    run.obtain_consent(&warning)?;
    run.shutdown.catch_signals().await?;

    let is_json = run.format == Format::Json;
    let scratch = Scratch::new(&settings.directory, settings.direct)?;
    if !is_json {
        console::print(&STEPS.heading())?;
    }
    let (progress, interrupted) = (Progress::new(steps), run.shutdown.subscribe());
    let mut steps = Vec::new();
    for (pattern, writers) in
        PATTERNS.into_iter().flat_map(|it| WRITERS.map(|writers| (it, writers)))
    {
        progress.begin(&format!("{}, {}", pattern.name(), text::counted(writers.into(), "writer")));
        let measured = scratch.measure(pattern, writers, settings.duration, &interrupted)?;
        ensure!(!*interrupted.borrow(), "interrupted");
        let latency = measured.histogram.latency().context("no sync was made")?;
        let step =
            DiskStep { pattern, writers, syncs_per_second: measured.syncs_per_second, latency };
        let line = step.json(&measured.histogram);
        progress.done(|| {
            if is_json { console::print_json(&line) } else { console::print(&step.row()) }
        })?;
        steps.push(step);
    }
    drop(progress);
    console::print(&conclusion(&steps, is_json))
}

const PATTERNS: [Pattern; 2] = [Pattern::Overwrite, Pattern::Append];

fn conclusion(steps: &[DiskStep], is_json: bool) -> String {
    let point = |step: &DiskStep| {
        (
            step.pattern.name().chars().next().unwrap_or('?'),
            step.latency.mean,
            step.syncs_per_second,
        )
    };
    let points: Vec<_> = steps.iter().map(point).collect();
    let plot = plot::scatter(
        &points,
        ("mean latency (o overwrite, a append)", text::micros),
        ("syncs/s", text::rate),
    );
    let (mut summary, mut lines) =
        (json!({ "type": "summary" }), vec![String::new(), plot, String::new()]);
    for steps in steps.chunks(WRITERS.len()) {
        let alone = &steps[0];
        let best = steps.iter().fold(alone, |best, it| {
            if it.syncs_per_second > best.syncs_per_second { it } else { best }
        });
        let napkin = 1e6 / alone.latency.mean;
        let factor = best.syncs_per_second / napkin;
        summary[alone.pattern.name()] = json!({
            "napkin_syncs_per_second": json::rounded(napkin),
            "best_syncs_per_second": json::rounded(best.syncs_per_second),
            "best_writers": best.writers,
            "factor": json::rounded(factor),
        });
        lines.push(format!(
            "{}: 1 / {} suggests {} syncs/s; {} reached {}, {}× that.",
            alone.pattern.name(),
            text::micros(alone.latency.mean),
            text::rate(napkin),
            text::counted(best.writers.into(), "writer"),
            text::rate(best.syncs_per_second),
            text::factor(factor)
        ));
    }
    if is_json { json::line(&summary) } else { lines.join("\n") }
}

impl DiskStep {
    fn json(&self, histogram: &crate::model::Histogram) -> serde_json::Value {
        json!({
            "type": "step",
            "pattern": self.pattern.name(),
            "value": self.writers,
            "syncs_per_second": json::rounded(self.syncs_per_second),
            "latency_us": json::latency(histogram),
        })
    }

    fn row(&self) -> String {
        let start = [
            self.pattern.name().into(),
            self.writers.to_string(),
            text::rate(self.syncs_per_second),
        ];
        let Latency { mean, p50, p99, .. } = self.latency;
        STEPS.row(start.into_iter().chain([mean, p50, p99].map(text::micros)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::Histogram, testing::assert_snapshot};

    #[test]
    fn the_report() {
        let (mut steps, mut text, mut lines) = (Vec::new(), vec![STEPS.heading()], Vec::new());
        for (pattern, alone_us) in [(Pattern::Overwrite, 300), (Pattern::Append, 1_100)] {
            for writers in WRITERS {
                let mut histogram = Histogram::default();
                histogram.record((alone_us + u64::from(writers * writers)) * 1_000);
                let latency = histogram.latency().unwrap();
                let syncs_per_second = f64::from(writers) * 1e6 / latency.mean;
                let step = DiskStep { pattern, writers, syncs_per_second, latency };
                text.push(step.row());
                lines.push(json::line(&step.json(&histogram)));
                steps.push(step);
            }
        }
        text.push(conclusion(&steps, false));
        lines.push(conclusion(&steps, true));
        assert_snapshot!("disk-text", text.join("\n"));
        assert_snapshot!("disk-json", lines.join("\n"));
    }
}
