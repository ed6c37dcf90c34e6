//! `fsynctop sweep`: the load at rising commit sizes or numbers of clients.

use std::time::Duration;

use anyhow::Result;

use crate::{
    app::{Format, Progress, Run, console},
    commands::shared::{ConnectionSettings, Experiment, LoadSettings, clean_up},
    lab::{
        load,
        load::{Load, Meter},
        sweep::{Axis, SweepStep},
    },
    model::Interval,
    output::{
        sweep,
        sweep::{SweepStepLine, SweepSummaryLine},
    },
    wording::Words,
};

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
    run.obtain_consent(&load::check(&destination, largest.clients).await?.words())?;
    run.shutdown.catch_signals().await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = async {
        let mut experiment = Experiment::start(subject, Some(&load), meter, &run).await?;
        let outcome = measure(&settings, &mut experiment, &load, &run).await;
        experiment.monitor.close().await;
        outcome
    };
    clean_up::remove_load(&load, outcome.await).await
}

async fn measure(
    settings: &SweepSettings,
    experiment: &mut Experiment,
    load: &Load,
    run: &Run,
) -> Result<()> {
    if run.format != Format::Json {
        console::print(&sweep::heading())?;
    }
    let progress = Progress::new(settings.values.len() as u32);
    let mut steps = Vec::new();
    for &value in &settings.values {
        let shape = settings.axis.shape_at(value, settings.load.shape);
        progress.begin(&shape.words());
        // Each run goes on to its last commit, so that long transactions are counted whole.
        let mut interval = Interval::default();
        for duration in [settings.warmup, settings.duration] {
            load.prepare(shape).await?;
            experiment.cut().await?;
            load.run(shape, None).await?;
            experiment.wait(duration).await?;
            load.stop().await?;
            interval = experiment.cut().await?.interval;
        }
        let step = SweepStep::new(value, shape, interval);
        progress.done(|| run.print(&SweepStepLine::new(&step), &sweep::row(&step)))?;
        steps.push(step);
    }
    drop(progress);
    run.print(&SweepSummaryLine::new(&steps), &sweep::conclusion(settings.axis, &steps))
}
