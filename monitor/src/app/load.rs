//! `fsynctop load`: run a load, and print what it cost in syncs.

use std::time::Duration;

use anyhow::Result;

use super::{
    Run, connect::Subject, console, engine::Schedule, monitor::Monitor, watch::print_until_done,
};
use crate::{
    cli::{Format, LoadCommandArgs},
    export::json,
    lab::load::{self, Destination, Load, Meter, Shape},
    model::{Report, ratio, text},
};

const DEFAULT_DURATION: Duration = Duration::from_secs(10);
/// Less of the requested rate than this is worth a message.
const RATE_KEPT: f64 = 0.98;

pub async fn run(args: LoadCommandArgs, run: Run) -> Result<()> {
    let (subject, connector) = Subject::from_flags(&args.connection)?;
    let destination = args.load.load.destination(connector);
    obtain_consent(&destination, args.load.load.shape(), &run).await?;
    run.shutdown.catch_signals().await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = measure(&args, subject, &load, meter, &run).await;
    clean_up(&load, outcome).await
}

/// Checks first, so that nobody is asked about a load that cannot run.
pub async fn obtain_consent(destination: &Destination, shape: Shape, run: &Run) -> Result<()> {
    console::obtain_consent(&load::check(destination, shape.clients).await?, run)
}

/// Removes the load's table whatever the outcome.
pub async fn clean_up<T>(load: &Load, outcome: Result<T>) -> Result<T> {
    console::both(outcome, load.remove().await)
}

async fn measure(
    args: &LoadCommandArgs,
    subject: Subject,
    load: &Load,
    meter: Meter,
    run: &Run,
) -> Result<()> {
    let (shape, limit) = (args.load.load.shape(), args.load.transactions);
    load.prepare(shape).await?;
    if let Some(warmup) = args.warmup {
        load.run(shape, None).await?;
        run.shutdown.unless_requested(tokio::time::sleep(warmup)).await;
        load.stop().await?;
    }
    let duration = limit.is_none().then(|| args.duration.unwrap_or(DEFAULT_DURATION));
    let mut monitor = Monitor::start(
        subject,
        Schedule { interval: args.interval, duration },
        meter,
        Default::default(),
    )
    .await?;
    load.run(shape, limit).await?;
    let printer = print_until_done(&mut monitor, Some(load), duration, run).await?;
    let Some(target) = shape.rate else { return printer.summary() };

    let shortfall = shortfall(&printer.total, target);
    if shortfall > 1.0 - RATE_KEPT {
        console::say(&format!(
            "the load fell {:.0}% short of {} txn/s; its latency counts from each transaction's intended start",
            shortfall * 100.0,
            text::rate(target)
        ));
    }
    if run.format != Format::Json {
        return printer.summary();
    }
    let mut summary = json::summary(&printer.total);
    summary["load"]["target_per_second"] = target.into();
    summary["load"]["shortfall"] = json::rounded(shortfall).into();
    console::print_json(&summary)
}

/// The share of the requested transactions that did not happen.
fn shortfall(Report { interval, .. }: &Report, target: f64) -> f64 {
    let done = interval.load.as_ref().map_or(0, |load| load.transactions);
    (1.0 - ratio(done as f64, target * interval.seconds).unwrap_or(1.0)).max(0.0)
}
