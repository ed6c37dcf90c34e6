//! `fsynctop sweep`: the load at rising commit sizes or numbers of clients.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Run,
    connect::Subject,
    console,
    experiment::Experiment,
    load::{clean_up, obtain_consent},
    progress::Progress,
};
use crate::{
    cli::{self, Format, SweepArgs},
    export::{json, plot, table::Table},
    lab::{
        load::{Load, Meter, Shape},
        sweep::{Axis, KNEE_SHARE, knee},
    },
    model::{
        Interval, LoadStats, Role, Signal, ratio,
        text::{self, or_unknown},
    },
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

struct Step {
    value: u32,
    shape: Shape,
    load: LoadStats,
    interval: Interval,
}

pub async fn run(mut args: SweepArgs, run: Run) -> Result<()> {
    if args.values.is_empty() {
        args.values = args.axis.default_values();
    }
    args.values.sort_unstable();
    args.values.dedup();
    let largest = args.values[args.values.len() - 1];
    if largest > args.axis.limit() {
        cli::usage_error(&format!("--values go up to {}", args.axis.limit()));
    }
    let base = Shape { clients: args.load.clients.unwrap_or(1), ..args.load.shape() };
    let (subject, connector) = Subject::from_flags(&args.connection)?;
    let destination = args.load.destination(connector);
    obtain_consent(&destination, args.axis.shape_at(largest, base), &run).await?;
    run.shutdown.catch_signals().await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = async {
        let mut experiment = Experiment::start(subject, Some(&load), meter, &run).await?;
        let outcome = sweep(&args, base, &mut experiment, &load, run.format == Format::Json).await;
        experiment.monitor.close().await;
        outcome
    };
    clean_up(&load, outcome.await).await
}

async fn sweep(
    args: &SweepArgs,
    base: Shape,
    experiment: &mut Experiment,
    load: &Load,
    is_json: bool,
) -> Result<()> {
    if !is_json {
        console::print(&STEPS.heading())?;
    }
    let progress = Progress::new(args.values.len() as u32);
    let mut steps = Vec::new();
    for &value in &args.values {
        let shape = args.axis.shape_at(value, base);
        progress.begin(&shape.to_string());
        // Each run goes on to its last commit, so that long transactions are counted whole.
        let mut interval = Interval::default();
        for duration in [args.warmup.unwrap_or(args.duration / 5), args.duration] {
            load.prepare(shape).await?;
            experiment.cut().await?;
            load.run(shape, None).await?;
            experiment.wait(duration).await?;
            load.stop().await?;
            interval = experiment.cut().await?;
        }
        let step = Step { value, shape, load: interval.load.clone().unwrap_or_default(), interval };
        progress.done(|| {
            if is_json { console::print_json(&step.json()) } else { console::print(&step.row()) }
        })?;
        steps.push(step);
    }
    drop(progress);
    console::print(&conclusion(args.axis, &steps, is_json))
}

fn conclusion(axis: Axis, steps: &[Step], is_json: bool) -> String {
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

impl Step {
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
    use crate::testing::{assert_snapshot, recorded};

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
                Step { value, shape: axis.shape_at(value, base), load, interval }
            };
            let steps: Vec<_> = [1, 2, 16].into_iter().zip(picked).map(step).collect();
            let mut text = vec![STEPS.heading()];
            text.extend(steps.iter().map(Step::row));
            text.push(conclusion(axis, &steps, false));
            assert_snapshot!(format!("sweep-{name}-text"), text.join("\n"));
            let mut lines: Vec<_> = steps.iter().map(|step| json::line(&step.json())).collect();
            lines.push(conclusion(axis, &steps, true));
            assert_snapshot!(format!("sweep-{name}-json"), lines.join("\n"));
        }
    }
}
