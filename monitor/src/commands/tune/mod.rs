//! `fsynctop tune`: find a group-commit setting by experiment, and leave nothing changed.

mod bench;
mod measurement;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bench::ServerBench;

use crate::{
    app::{Format, Run, console},
    commands::shared::{ConnectionSettings, Experiment, LoadSettings, clean_up},
    host::suspension,
    lab::{
        load,
        load::{Load, Meter},
        settings,
        settings::{Guard, Journal},
        tune::{Aftermath, Baseline, Evidence, Goal, Halt, Reason, Search, Traffic, Tuning},
    },
    mysql::{Connector, Sample, Session, Wants},
    output::{json::RestoreLine, tuning, tuning::RecommendationLine},
    wording,
    wording::Words,
};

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
    let Some(sample) = sample_if_tunable(&settings, &connector, &run).await? else { return Ok(()) };
    let destination = settings.load.destination(connector.clone());
    let mut warning = wording::consent::tune(&connector.endpoint, settings.budget, settings.apply);
    let delay_us = sample
        .settings
        .group_commit
        .map(|setting| setting.effective_delay_us(sample.server.flavor));
    if let Some(first) = wording::tuning::delay_may_serve_replicas(sample.has_replicas)
        && delay_us > Some(0)
    {
        warning = format!("{first} {warning}");
    }
    if !settings.observe {
        let plan = load::check(&destination, settings.load.shape.clients).await?;
        warning += &format!(" {}", plan.words());
    }
    run.obtain_consent(&warning)?;
    run.shutdown.catch_signals().await?;
    // A stop would leave a trial's setting in force.
    suspension::forbid();

    let guard =
        Guard::acquire(connector, Journal::usual_directory()?, run.shutdown.subscribe()).await?;
    let meter = Meter::default();
    let load = Load::new(destination, meter.clone(), run.shutdown.subscribe())?;
    let mut tuning = settings.untried(&guard, sample.has_replicas);
    let outcome = async {
        let load = (!settings.observe).then_some(&load);
        let mut experiment = Experiment::start(subject, load, meter, &run).await?;
        let outcome = tune(&settings, &mut experiment, load, &guard, &run, &mut tuning).await;
        experiment.monitor.close().await;
        outcome
    };
    let outcome = conclude(outcome.await, tuning, guard, &run);
    clean_up::remove_load(&load, outcome).await
}

impl TuneSettings {
    fn untried(&self, guard: &Guard, has_replicas: Option<bool>) -> Tuning {
        let traffic = match self.observe {
            true => Traffic::Observed,
            false => Traffic::Load { clients: self.load.shape.clients },
        };
        let baseline = Baseline { flavor: guard.flavor, current: guard.original, traffic };
        let (evidence, aftermath) = (Evidence::new(baseline), Aftermath::Restored);
        Tuning { evidence, goal: self.goal, seconds: 0.0, halt: None, aftermath, has_replicas }
    }
}

async fn restore(connector: Connector, run: &Run) -> Result<()> {
    let (report, elsewhere) = settings::restore(connector.clone()).await?;
    if let Some(notice) = connector.tls_fallback() {
        console::say_notice(&notice);
    }
    let text = if report.is_empty() {
        format!("nothing to restore{}", if elsewhere.is_ok() { "" } else { " on this server" })
    } else {
        wording::each(&report).join("\n")
    };
    run.print(&RestoreLine::new(&report), &text).and(elsewhere)
}

/// Explains itself when there is nothing to tune.
async fn sample_if_tunable(
    wanted: &TuneSettings,
    connector: &Connector,
    run: &Run,
) -> Result<Option<Sample>> {
    let mut session = Session::open(connector.clone(), None).await?;
    let sample = session.sample(Wants::unhurried(false)).await?;
    session.close().await;
    let setting =
        sample.settings.group_commit.context("this server has no group-commit settings")?;
    if let Some(changed) = settings::still_changed(&sample.server, sample.started, setting) {
        anyhow::bail!(changed.words());
    }
    ensure!(
        wanted.observe || sample.server.replica != Some(true),
        "the server is a replica, where a load would create errant transactions: `fsynctop tune \
         --observe --goal throughput` writes nothing, and seeks a lagging replica's apply rate"
    );
    if sample.settings.log_bin {
        return Ok(Some(sample));
    }
    let line = RecommendationLine::untried(setting, sample.server.flavor, Reason::NoBinlog);
    run.report(&line, &tuning::untried(Reason::NoBinlog))?;
    Ok(None)
}

/// Fills in `tuning` as it goes, so that an error loses nothing that was measured.
async fn tune(
    settings: &TuneSettings,
    experiment: &mut Experiment,
    load: Option<&Load>,
    guard: &Guard,
    run: &Run,
    tuning: &mut Tuning,
) -> Result<()> {
    let (started, shape) = (Instant::now(), settings.load.shape);
    // Fails now, rather than in a trial, if the account or the journal will not do.
    guard.set_group_commit(guard.original).await?;
    if let Some(load) = load {
        load.run(shape, None).await?;
        load.stop_after(settings.budget * 2)?;
    }
    let load = load.map(|load| (load, shape));
    let budget = settings.budget.saturating_sub(started.elapsed());
    let mut bench = ServerBench::new(experiment, guard, load, budget, run.format == Format::Json);
    let search = Search::new(&mut bench, &mut tuning.evidence, settings.goal, fastrand::u64(..));
    let outcome = search.run().await;
    tuning.seconds = started.elapsed().as_secs_f64();
    tuning.halt = bench.halt.take();
    if tuning.halt == Some(Halt::NoTraffic) {
        return Ok(());
    }
    outcome?;
    if let Some(winner) = tuning.winner(tuning.advice()).filter(|_| settings.apply) {
        if let Some(warning) = wording::tuning::warning(tuning, tuning.advice()) {
            console::say(&warning);
        }
        guard.set_group_commit(winner.setting).await?;
        guard.keep().await?;
        tuning.aftermath = Aftermath::Applied;
    }
    Ok(())
}

/// Restores the settings, and only then reports, so that the report can say how that went.
fn conclude(outcome: Result<()>, mut tuning: Tuning, guard: Guard, run: &Run) -> Result<()> {
    let released = clean_up::release(guard);
    let baseline = tuning.evidence.baseline;
    let expected = match tuning.aftermath {
        Aftermath::Applied => tuning.setting(tuning.advice()),
        _ => baseline.current,
    };
    match released {
        Ok(Some(found)) if found == expected => {}
        Ok(Some(found)) => {
            tuning.aftermath = Aftermath::Changed;
            let found = wording::server::assignments(&found.assignments(baseline.flavor));
            console::say(&format!("the server now has {found}"));
        }
        _ => tuning.aftermath = Aftermath::Unknown,
    }
    if outcome.is_err() && tuning.halt.is_none() {
        let is_interrupted = *run.shutdown.subscribe().borrow();
        tuning.halt = Some(if is_interrupted { Halt::Interrupted } else { Halt::Failed });
    }
    let is_refused = tuning.halt == Some(Halt::Failed) && tuning.evidence.candidates.is_empty();
    let printed = match is_refused {
        true => Ok(()),
        false => run.report(&RecommendationLine::new(&tuning), &tuning::report(&tuning)),
    };
    clean_up::both(outcome.and(printed), released.map(drop))
}
