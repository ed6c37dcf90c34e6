//! `fsynctop load`: run a load, and print what it cost in syncs.

use std::time::Duration;

use anyhow::Result;

use crate::{
    app::{Run, console},
    commands::shared::{ConnectionSettings, LoadSettings, clean_up, print_until_done},
    lab::{
        load,
        load::{Load, Meter},
    },
    model::{Report, ratio},
    output::json::SummaryLine,
    pipeline::{Monitor, Schedule, Subject},
    wording,
    wording::Words,
};

/// Less of the requested rate than this is worth a message.
const RATE_KEPT: f64 = 0.98;

pub struct LoadRunSettings {
    pub connection: ConnectionSettings,
    pub load: LoadSettings,
    /// `None` when a number of transactions ends the run.
    pub duration: Option<Duration>,
    pub warmup: Option<Duration>,
    pub interval: Duration,
}

pub async fn run(settings: LoadRunSettings, run: Run) -> Result<()> {
    let (subject, connector) = settings.connection.resolve()?;
    let destination = settings.load.destination(connector);
    run.obtain_consent(&load::check(&destination, settings.load.shape.clients).await?.words())?;
    run.shutdown.catch_signals().await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = measure(&settings, subject, &load, meter, &run).await;
    clean_up::remove_load(&load, outcome).await
}

async fn measure(
    settings: &LoadRunSettings,
    subject: Subject,
    load: &Load,
    meter: Meter,
    run: &Run,
) -> Result<()> {
    let (shape, limit) = (settings.load.shape, settings.load.transactions);
    load.prepare(shape).await?;
    if let Some(warmup) = settings.warmup {
        load.run(shape, None).await?;
        run.shutdown.unless_requested(tokio::time::sleep(warmup)).await;
        load.stop().await?;
    }
    let duration = settings.duration;
    let mut monitor = Monitor::start(
        subject,
        Schedule::new(settings.interval, duration),
        meter,
        Default::default(),
    )
    .await?;
    load.run(shape, limit).await?;
    let printer = print_until_done(&mut monitor, Some(load), duration, run).await?;
    let Some(target) = shape.rate else { return printer.summary() };

    let shortfall = shortfall(&printer.total, target);
    if shortfall > 1.0 - RATE_KEPT {
        console::say(&wording::lab::shortfall(shortfall, target));
    }
    let line = SummaryLine::new(&printer.total, &printer.verdict()).with_pace(target, shortfall);
    printer.summary_as(&line)
}

/// The share of the requested transactions that did not happen.
fn shortfall(Report { interval, .. }: &Report, target: f64) -> f64 {
    let done = interval.load.as_ref().map_or(0, |load| load.transactions);
    (1.0 - ratio(done as f64, target * interval.seconds).unwrap_or(1.0)).max(0.0)
}
