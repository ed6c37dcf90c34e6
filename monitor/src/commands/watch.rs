//! `fsynctop`: watch a server, with or without the built-in load.

use anyhow::Result;

use crate::{
    app::Run,
    commands::shared::{ConnectionSettings, LoadSettings, ViewSettings, Watching},
    lab::load,
    wording::Words,
};

pub struct WatchSettings {
    pub connection: ConnectionSettings,
    pub no_sql: bool,
    pub view: ViewSettings,
    pub starts_load: bool,
    pub load: LoadSettings,
}

pub async fn run(settings: WatchSettings, run: Run) -> Result<()> {
    let WatchSettings { connection, no_sql, mut view, starts_load, load } = settings;
    let mut subject = if no_sql {
        connection.resolve_without_sql()?
    } else {
        connection.resolve_once_started()?.0
    };
    subject.is_unattended = view.sinks.metrics_listen.is_some();
    if starts_load && let Some(connector) = &subject.connector {
        let destination = load.destination(connector.clone());
        run.obtain_consent(&load::check(&destination, load.shape.clients).await?.words())?;
    }
    view.confirm_limits(&run)?;
    run.shutdown.catch_signals().await?;
    let sinks = view.open_sinks()?;
    let watching =
        Watching { subject, view, load, starts_load, demo_directory: None, tour: None, sinks };
    watching.run(run).await
}
