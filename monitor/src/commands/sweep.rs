//! `fsynctop sweep`: the load at rising commit sizes or numbers of clients.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    lab::{
        load,
        load::{Load, Meter},
        sweep::{Axis, KNEE_SHARE, knee},
    },
    model::{Interval, LoadStats, Role, Shape, Signal, ratio, text, text::or_unknown},
    output::{json, plot, table::Table},
    runtime::{Format, Progress, Run, console},
    workflow::{ConnectionSettings, Experiment, LoadSettings, clean_up},
};

const STEPS: Table = Table(&[
    ("clients", 7),
    ("rows/txn", 8),
    ("rows/s", 9),
    ("txn/s", 8),
    ("syncs/s", 8),
    ("txn/sync", 8),
    ("p50", 7),
    ("p99", 7),
    ("", -1),
]);

struct SweepStep {
    value: u32,
    shape: Shape,
    load: LoadStats,
    interval: Interval,
}

pub struct SweepSettings {
    pub axis: Axis,
    /// In rising order.
    pub values: Vec<u32>,
    /// Both are for each step.
    pub duration: Duration,
    pub warmup: Duration,
    pub connection: ConnectionSettings,
    pub load: LoadSettings,
}

pub async fn run(settings: SweepSettings, run: Run) -> Result<()> {
    let base = settings.load.shape;
    let (subject, connector) = settings.connection.resolve()?;
    let destination = settings.load.destination(connector);
    let largest = settings.values.last().map_or(base, |&value| settings.axis.shape_at(value, base));
    run.obtain_consent(&load::check(&destination, largest.clients).await?)?;
    run.shutdown.catch_signals().await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = async {
        let mut experiment = Experiment::start(subject, Some(&load), meter, &run).await?;
        let outcome =
            sweep(&settings, base, &mut experiment, &load, run.format == Format::Json).await;
        experiment.monitor.close().await;
        outcome
    };
    clean_up::remove_load(&load, outcome.await).await
}

async fn sweep(
    settings: &SweepSettings,
    base: Shape,
    experiment: &mut Experiment,
    load: &Load,
    is_json: bool,
) -> Result<()> {
    if !is_json {
        console::print(&STEPS.heading())?;
    }
    let progress = Progress::new(settings.values.len() as u32);
    let mut steps = Vec::new();
    for &value in &settings.values {
        let shape = settings.axis.shape_at(value, base);
        progress.begin(&shape.to_string());
        // Each run goes on to its last commit, so that long transactions are counted whole.
        let mut interval = Interval::default();
        for duration in [settings.warmup, settings.duration] {
            load.prepare(shape).await?;
            experiment.cut().await?;
            load.run(shape, None).await?;
            experiment.wait(duration).await?;
            load.stop().await?;
            interval = experiment.cut().await?;
        }
        let step =
            SweepStep { value, shape, load: interval.load.clone().unwrap_or_default(), interval };
        progress.done(|| {
            if is_json { console::print_json(&step.json()) } else { console::print(&step.row()) }
        })?;
        steps.push(step);
    }
    drop(progress);
    console::print(&conclusion(settings.axis, &steps, is_json))
}

fn conclusion(axis: Axis, steps: &[SweepStep], is_json: bool) -> String {
    let curve: Vec<_> = steps.iter().map(|step| (step.value, step.rows_per_second())).collect();
    let knee = knee(&curve);
    let first_spill = steps.iter().find(|step| step.spills() > Some(0.0)).map(|step| step.value);
    if is_json {
        return json::line(
            &json!({ "type": "summary", "knee": knee, "binlog_cache_spills_from": first_spill }),
        );
    }
    let bar = |&(value, rate): &(u32, f64)| {
        (text::count(value.into()), rate, if Some(value) == knee { "← knee" } else { "" })
    };
    let name = |value: u32| match axis {
        Axis::CommitSize => format!("{} a commit", text::counted(value.into(), "row")),
        Axis::Clients => text::counted(value.into(), "client"),
    };
    let mut lines = vec![
        String::new(),
        plot::bars("rows/s", &curve.iter().map(bar).collect::<Vec<_>>()),
        String::new(),
    ];
    lines.push(match knee {
        Some(knee) => format!(
            "The knee is at {}: the first step with {:.0}% of the best.",
            name(knee),
            KNEE_SHARE * 100.0
        ),
        None => "There is no knee yet: the last step is well ahead. Try larger --values.".into(),
    });
    lines.extend(first_spill.map(|value| {
        format!("From {}, transactions outgrow binlog_cache_size and spill to a file.", name(value))
    }));
    lines.join("\n")
}

impl SweepStep {
    fn rows_per_second(&self) -> f64 {
        ratio(self.load.rows as f64, self.interval.seconds).unwrap_or(0.0)
    }

    fn spills(&self) -> Option<f64> {
        self.interval.signals.total(Signal::BinlogCacheSpills)
    }

    fn json(&self) -> Value {
        let interval = &self.interval;
        let [redo, binlog] =
            Role::LOGS.map(|role| interval.transactions_per(role).map(json::rounded));
        let step = json!({
            "type": "step",
            "value": self.value,
            "seconds": interval.seconds,
            "syncs_per_second": interval.syncs_per_second().map(json::rounded),
            "transactions_per_sync": interval.transactions_per_sync().map(json::rounded),
            "transactions_per_redo_sync": redo,
            "transactions_per_binlog_sync": binlog,
            "ratios_exact": !interval.ratios_are_approximate(),
            "binlog_cache_spills": self.spills().map(|count| count as u64),
        });
        json::joined(step, json::load(&self.load, interval.seconds))
    }

    fn row(&self) -> String {
        let latency = self.load.histogram.latency();
        let [overall, ..] = self.interval.ratio_texts();
        STEPS.row([
            text::count(self.shape.clients.into()),
            text::count(self.shape.commit_size.into()),
            text::rate(self.rows_per_second()),
            text::rate(self.rows_per_second() / f64::from(self.shape.commit_size)),
            self.interval.sync_rate_text(),
            overall,
            or_unknown(latency, |latency| text::micros(latency.p50)),
            or_unknown(latency, |latency| text::micros(latency.p99)),
            if self.spills() > Some(0.0) { " spills" } else { "" }.into(),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::Shape,
        testing::{assert_snapshot, recorded},
    };

    #[test]
    fn the_report() {
        let base =
            Shape { clients: 1, commit_size: 1, multi_row: false, row_bytes: 32, rate: None };
        for (name, axis, recording, picked) in [
            ("clients", Axis::Clients, "tour-v1.fsr", [2, 28, 40]),
            ("rows", Axis::CommitSize, "0.1.0/variants.fsr", [4, 8, 12]),
        ] {
            let reports = recorded(recording);
            let step = |(value, index): (u32, usize)| {
                let interval = reports[index].interval.clone();
                let load = interval.load.clone().unwrap();
                SweepStep { value, shape: axis.shape_at(value, base), load, interval }
            };
            let steps: Vec<_> = [1, 2, 16].into_iter().zip(picked).map(step).collect();
            let mut text = vec![STEPS.heading()];
            text.extend(steps.iter().map(SweepStep::row));
            text.push(conclusion(axis, &steps, false));
            assert_snapshot!(format!("sweep-{name}-text"), text.join("\n"));
            let mut lines: Vec<_> = steps.iter().map(|step| json::line(&step.json())).collect();
            lines.push(conclusion(axis, &steps, true));
            assert_snapshot!(format!("sweep-{name}-json"), lines.join("\n"));
        }
    }
}
