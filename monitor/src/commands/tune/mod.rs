//! `fsynctop tune`: find a better setting by experiment, and leave nothing changed.

mod bench;
mod measurement;
mod replica;

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bench::ServerBench;
use replica::Replica;

use crate::{
    analysis::predict::{Effort, Model},
    app::{Format, Run, console},
    commands::shared::{ConnectionSettings, Experiment, LoadSettings, clean_up},
    host::suspension,
    lab::{
        load,
        load::{Load, Meter},
        settings,
        settings::{Guard, Journal},
        tune::{Aftermath, Baseline, Evidence, Goal, Halt, Reason, Search, Tuning, plan::Planner},
    },
    model::Report,
    mysql::{Connector, Endpoint, Session, Wants},
    output::{json::RestoreLine, tuning},
    wording,
    wording::Words,
};

pub struct TuneSettings {
    pub goal: Goal,
    /// Trials run on the server's own traffic, with no load of ours.
    pub observe: bool,
    pub replica: Option<Endpoint>,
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
    let (mut tuning, mut replica) = prepare(&settings, &connector).await?;
    if tuning.halt.is_some() {
        return report(&tuning, &run);
    }
    let destination = settings.load.destination(connector.clone());
    let TuneSettings { budget, apply, .. } = settings;
    let mut warning = wording::consent::tune(&connector.endpoint, budget, apply, &tuning);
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
    let outcome = async {
        let load = (!settings.observe).then_some(&load);
        let mut experiment = Experiment::start(subject, load, meter, &run).await?;
        let others = (load, replica.as_mut());
        let outcome = tune(&settings, &mut experiment, others, &guard, &run, &mut tuning).await;
        experiment.monitor.close().await;
        outcome
    };
    let outcome = conclude(outcome.await, tuning, guard, &run);
    if let Some(replica) = replica {
        replica.close().await;
    }
    clean_up::remove_load(&load, outcome).await
}

fn report(tuning: &Tuning, run: &Run) -> Result<()> {
    run.report(&tuning::recommendation_line(tuning), &tuning::report(tuning))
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

/// Only reads. The tuning is halted already where there is nothing to try.
async fn prepare(wanted: &TuneSettings, source: &Connector) -> Result<(Tuning, Option<Replica>)> {
    let mut session = Session::open(source.clone(), None).await?;
    let sample = session.sample(Wants::unhurried(false)).await?;
    session.close().await;
    let current =
        sample.settings.group_commit.context("this server has no group-commit settings")?;
    let in_force = sample.settings.variables(sample.server.flavor);
    if let Some(changed) = settings::still_changed(&sample.server, sample.started, &in_force) {
        anyhow::bail!(changed.words());
    }
    ensure!(
        wanted.observe || sample.server.replica != Some(true),
        "the server is a replica, where a load would create errant transactions: `fsynctop tune \
         --observe --goal throughput` writes nothing, and seeks a lagging replica's apply rate"
    );
    let mut replica = None;
    if let Some(endpoint) = wanted.replica.clone() {
        let found = Replica::open(source, &source.to(endpoint)?).await?;
        let lag = found.lag_seconds;
        ensure!(
            found.workers.is_none() || lag < wanted.budget.as_secs(),
            "the replica is {lag}s behind, and would meet no trial: raise --budget well above that"
        );
        replica = Some(found);
    }
    let has_nothing = !sample.settings.log_bin;
    let is_serial = replica.as_ref().is_some_and(|replica| replica.workers.is_none());
    let needless = is_serial.then_some(Reason::ReplicaIsSerial);
    let clients = (!wanted.observe).then_some(wanted.load.shape.clients);
    let tuning = Tuning {
        evidence: Evidence::new(Baseline { flavor: sample.server.flavor, current, clients }),
        goal: wanted.goal,
        seconds: 0.0,
        halt: needless.or(has_nothing.then_some(Reason::NoBinlog)).map(Halt::Needless),
        aftermath: Aftermath::Restored,
        has_replicas: sample.has_replicas,
        other_cure: replica.as_ref().and_then(|replica| replica.other_cure.clone()),
    };
    Ok((tuning, replica))
}

/// Fills in `tuning` as it goes, so that an error loses nothing that was measured.
async fn tune(
    settings: &TuneSettings,
    experiment: &mut Experiment,
    (load, replica): (Option<&Load>, Option<&mut Replica>),
    guard: &Guard,
    run: &Run,
    tuning: &mut Tuning,
) -> Result<()> {
    let (started, shape) = (Instant::now(), settings.load.shape);
    // They may have changed while the question was open.
    tuning.evidence.baseline.current = guard.original;
    let baseline = tuning.evidence.baseline;
    // Fails now, rather than in a trial, if the account or the journal will not do.
    guard.set(baseline.current).await?;
    if let Some(load) = load {
        load.run(shape, None).await?;
        load.stop_after(settings.budget * 2)?;
    }
    let (load, progress) = (load.map(|load| (load, shape)), RefCell::default());
    let budget = settings.budget.saturating_sub(started.elapsed());
    let mut bench = ServerBench::new(experiment, guard, load, budget, run.format == Format::Json);
    let workers = replica.as_ref().and_then(|replica| replica.workers);
    bench.replica = workers.map(|_| &progress);
    let mut search = Search::new(&mut bench, &mut tuning.evidence, tuning.goal, fastrand::u64(..));
    let searched = async {
        search.survey().await?;
        let Report { interval, context } = &search.bench.surveyed;
        let model = Model::rough(interval, context, Effort::PLANNING).ok();
        let planner = Planner { baseline, model: model.as_ref() };
        let candidates = workers.map_or_else(|| planner.candidates(), |it| planner.ladder(it));
        search.run(candidates, planner.worst_case(baseline.current)).await
    };
    let outcome = tokio::select! {
        outcome = searched => outcome,
        Some(Err(error)) = async { Some(replica?.follow(&progress).await) } => Err(error),
    };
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
        guard.set(winner.setting).await?;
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
    let is_refused = tuning.halt == Some(Halt::Failed) && tuning.evidence.candidates.is_none();
    let printed = if is_refused { Ok(()) } else { report(&tuning, run) };
    clean_up::both(outcome.and(printed), released.map(drop))
}
