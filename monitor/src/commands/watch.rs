//! `fsynctop`: watch a server, with or without the built-in load.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::{
    app::{Format, Run, console},
    commands::shared::{ConnectionSettings, LoadSettings, ViewSettings, Watching},
    lab::load,
    pipeline::Sinks,
    wording::Words,
};

const LOOKING_PERIOD: Duration = Duration::from_millis(500);

pub struct WatchSettings {
    pub connection: ConnectionSettings,
    pub no_sql: bool,
    pub view: ViewSettings,
    pub starts_load: bool,
    pub load: LoadSettings,
}

pub async fn run(settings: WatchSettings, run: Run) -> Result<()> {
    let WatchSettings { connection, no_sql, mut view, starts_load, load } = settings;
    let is_unattended = view.sinks.metrics_listen.is_some();
    let absence = is_unattended.then(|| connection.absence(no_sql)).transpose()?;
    // The metrics say meanwhile that the server is down.
    let mut early_sinks = None;
    if let Some(absence) = absence.filter(|absence| !starts_load && absence().is_some()) {
        early_sinks = Some(open_sinks(&mut view, &run).await?);
        let waiting = await_the_server(absence, view.duration);
        let Some(outcome) = run.shutdown.unless_requested(waiting).await else { return Ok(()) };
        let waited = outcome?;
        view.duration = view.duration.map(|all| all.saturating_sub(waited).max(LOOKING_PERIOD));
    }
    let mut subject = if no_sql {
        connection.resolve_without_sql()?
    } else {
        connection.resolve_once_started()?.0
    };
    subject.is_unattended = is_unattended;
    // Programs count the commits, and a recording must not miss the one that is asked for later.
    subject.deep.may_sample = run.format != Format::Json && !view.sinks.are_wanted();
    if starts_load && let Some(connector) = &subject.connector {
        let destination = load.destination(connector.clone());
        run.obtain_consent(&load::check(&destination, load.shape.clients).await?.words())?;
    }
    let sinks = match early_sinks {
        Some(sinks) => sinks,
        None => open_sinks(&mut view, &run).await?,
    };
    let watching =
        Watching { subject, view, load, starts_load, demo_directory: None, tour: None, sinks };
    watching.run(run).await
}

async fn open_sinks(view: &mut ViewSettings, run: &Run) -> Result<Sinks> {
    view.confirm_limits(run)?;
    run.shutdown.catch_signals().await?;
    view.open_sinks()
}

/// Returns how long that took.
async fn await_the_server(
    absence: impl Fn() -> Option<String>,
    patience: Option<Duration>,
) -> Result<Duration> {
    let (started, mut said) = (Instant::now(), None);
    while let Some(reason) = absence() {
        ensure!(
            patience.is_none_or(|it| started.elapsed() < it),
            "{reason}, and --duration is over"
        );
        if said.as_ref() != Some(&reason) {
            console::say(&format!("{reason}: waiting for the server"));
        }
        said = Some(reason);
        sleep(LOOKING_PERIOD).await;
    }
    Ok(started.elapsed())
}
