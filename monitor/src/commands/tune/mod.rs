//! `fsynctop tune`: find a group-commit setting by experiment, and leave nothing changed.

mod bench;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bench::ServerBench;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    lab::{
        load,
        load::{Load, Meter},
        settings,
        settings::{Guard, Journal},
        tune,
        tune::{Baseline, Goal, OBSERVE_TRIALS, Reason, SEARCH_TRIALS, Tuning},
    },
    model::{Interval, Role, Signal},
    mysql::{Connector, Session, Wants},
    output::{json::RestoreLine, tuning, tuning::RecommendationLine},
    runtime::{Format, Progress, Run, console},
    wording,
    wording::{Words, units},
    workflow::{ConnectionSettings, Experiment, LoadSettings, clean_up},
};

/// Real traffic thinner than this, in a second, cannot tell settings apart.
const MIN_OBSERVED_RATE: f64 = 10.0;

pub struct TuneSettings {
    pub goal: Goal,
    /// Trials run on the server's own traffic, with no load of ours.
    pub observe: bool,
    pub apply: bool,
    pub budget: Duration,
    /// Only what a killed run has left is put back.
    pub restore: bool,
    pub connection: ConnectionSettings,
    pub load: LoadSettings,
}

pub async fn run(settings: TuneSettings, run: Run) -> Result<()> {
    let (subject, connector) = settings.connection.resolve()?;
    if settings.restore {
        return restore(connector, &run).await;
    }
    if !has_settings_to_tune(&connector, &run).await? {
        return Ok(());
    }
    let destination = settings.load.destination(connector.clone());
    let mut warning = wording::consent::tune(&connector.endpoint, settings.budget, settings.apply);
    if !settings.observe {
        let plan = load::check(&destination, settings.load.shape.clients).await?;
        warning += &format!(" {}", plan.words());
    }
    run.obtain_consent(&warning)?;
    run.shutdown.catch_signals().await?;
    // Ctrl-Z would leave a trial's setting in force.
    let _no_suspending = signal(SignalKind::from_raw(libc::SIGTSTP))?;

    let guard =
        Guard::acquire(connector, Journal::usual_directory()?, run.shutdown.subscribe()).await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let outcome = async {
        let load = (!settings.observe).then_some(&load);
        let mut experiment = Experiment::start(subject, load, meter, &run).await?;
        let outcome = tune(&settings, &mut experiment, load, &guard, &run).await;
        experiment.monitor.close().await;
        outcome
    };
    let outcome = outcome.await;
    clean_up::remove_load(&load, clean_up::restore_settings(guard, outcome)).await
}

async fn restore(connector: Connector, run: &Run) -> Result<()> {
    let report = settings::restore(connector.clone()).await?;
    if let Some(notice) = connector.tls_fallback() {
        console::say_notice(&notice);
    }
    let text = if report.is_empty() {
        "nothing to restore".into()
    } else {
        wording::each(&report).join("\n")
    };
    run.print(&RestoreLine::new(&report), &text)
}

/// Explains itself when there are none.
async fn has_settings_to_tune(connector: &Connector, run: &Run) -> Result<bool> {
    let mut session = Session::open(connector.clone(), None).await?;
    let sample = session.sample(Wants::unhurried(false)).await?;
    session.close().await;
    let setting =
        sample.settings.group_commit.context("this server has no group-commit settings")?;
    if let Some(changed) = settings::still_changed(&sample.server, sample.started, setting) {
        anyhow::bail!(changed.words());
    }
    if sample.settings.log_bin {
        return Ok(true);
    }
    let line = RecommendationLine::untried(setting, sample.server.flavor, Reason::NoBinlog);
    run.print(&line, &wording::tuning::no_change(Reason::NoBinlog))?;
    Ok(false)
}

async fn tune(
    settings: &TuneSettings,
    experiment: &mut Experiment,
    load: Option<&Load>,
    guard: &Guard,
    run: &Run,
) -> Result<()> {
    let deadline = Instant::now() + settings.budget;
    let trials = if settings.observe { OBSERVE_TRIALS } else { SEARCH_TRIALS };
    let (trial_time, shape) = (settings.budget / (trials + 3), settings.load.shape);
    let goal = settings.goal;
    let progress = Progress::new(trials);
    progress.begin("measuring the current setting");
    // Fails now, rather than in a trial, if the account or the journal will not do.
    guard.set_group_commit(guard.original).await?;
    if let Some(load) = load {
        load.run(shape, None).await?;
        load.stop_after(settings.budget * 2)?;
    }
    experiment.cut().await?;
    let mut first = Interval::default();
    for _ in 0..4 {
        experiment.wait(trial_time / 2).await?;
        first.merge(&experiment.cut().await?);
    }
    ensure!(
        goal != Goal::Syncs || first.syncs_per_second().is_some(),
        "the server's syncs are unknown, so they cannot be the goal: see `fsynctop doctor`"
    );
    let writers = if settings.observe { observed_writers(&first)? } else { shape.clients };
    let baseline = Baseline {
        flavor: guard.flavor,
        current: guard.original,
        writers,
        log_sync_us: log_sync_us(&first, writers),
    };

    let is_json = run.format == Format::Json;
    let load = load.map(|load| (load, shape));
    let mut bench = ServerBench {
        experiment,
        guard,
        load,
        trial_time,
        started: Instant::now(),
        deadline,
        is_json,
        progress,
        trials: Vec::new(),
    };
    let recommendation = match settings.observe {
        true => tune::observe(&mut bench, baseline, goal).await?,
        false => tune::search(&mut bench, baseline, goal).await?,
    };
    let ServerBench { trials, progress, .. } = bench;
    drop(progress);
    let is_applied = settings.apply && recommendation.setting != guard.original;
    if is_applied {
        guard.set_group_commit(recommendation.setting).await?;
        guard.keep().await?;
    }
    let is_observed = settings.observe;
    let outcome = Tuning { baseline, goal, is_observed, is_applied, trials, recommendation };
    run.print(&RecommendationLine::new(&outcome), &tuning::report(&outcome))
}

fn observed_writers(interval: &Interval) -> Result<u32> {
    let rate = interval.transactions_per_second();
    ensure!(
        rate.is_some_and(|rate| rate >= MIN_OBSERVED_RATE),
        "{} txn/s is too little traffic to observe: try when the server is busy, or leave out --observe",
        units::or_unknown(rate, units::rate)
    );
    let writers = interval.signals.rate(Signal::ActiveWriters).unwrap_or(1.0);
    Ok(writers.max(interval.transactions_per(Role::Binlog).unwrap_or(1.0)).round() as u32)
}

/// Untraced, it is judged from a transaction's length, which spans two to four log syncs.
fn log_sync_us(interval: &Interval, writers: u32) -> f64 {
    /// Keeps a lock wait or a slow query from passing for a very slow disk.
    const LONGEST_GUESS_US: f64 = 5_000.0;
    if let Some(latency) = interval.sync_latency_of(&Role::LOGS) {
        return latency.mean;
    }
    let per_second = interval.transactions_per_second().unwrap_or(0.0).max(1.0);
    let transaction_us = f64::from(writers) * 1e6 / per_second;
    (transaction_us / 4.0).min(LONGEST_GUESS_US)
}
