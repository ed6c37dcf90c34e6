//! Reads the replica of `tune --goal replica`. Nothing is set there.

use std::{
    cell::RefCell,
    convert::Infallible,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result, ensure};
use mysql_async::Row;

use crate::{
    host::{OrLog, clock},
    lab::{settings::dependency_tracking, tune::replica::Progress},
    model::Context,
    mysql::{Connector, Login, replication, replication::status_column, sql::patiently},
    wording,
};

const PERIOD: Duration = Duration::from_millis(150);
/// The status holds the replica's locks, so it is asked less often when it is slow to come.
const PAUSES_AN_ANSWER: u32 = 20;

pub struct Replica {
    login: Login,
    source_id: Option<String>,
    pub lag_seconds: u64,
    /// `None` if it applies one transaction at a time, whatever the source's groups.
    pub workers: Option<u64>,
    pub other_cure: Option<String>,
}

impl Replica {
    pub async fn open(source: &Connector, replica: &Connector) -> Result<Self> {
        let mut source = Login::open(source).await?;
        let tracking = dependency_tracking(&mut source).await;
        source.conn.disconnect().await.or_log("log out");
        let login = Login::open(replica).await.context("cannot reach the replica")?;
        let (server, settings) = (login.profile.server(Some(true)), login.profile.settings());
        let value = |name| settings.parallel(name);
        let threads = value("workers").and_then(|number| number.parse().ok()).unwrap_or(0);
        let is_serial =
            value("type") == Some("DATABASE") || matches!(value("mode"), Some("none" | "minimal"));
        let workers = Some(threads).filter(|&threads: &u64| threads > 1 && !is_serial);
        let goes_by_groups =
            tracking.as_deref() == Some("COMMIT_ORDER") || value("mode") == Some("conservative");
        let (server, settings) = (Some(server), Some(settings.clone()));
        let context = Context { server, settings, ..Context::default() };
        let has_another_cure = workers.is_none() || goes_by_groups;
        let other_cure = has_another_cure.then(|| wording::tuning::other_cure(threads, &context));
        let source_id = source.profile.variables.text("server_id").map(String::from);
        let mut replica = Self { login, source_id, lag_seconds: 0, workers, other_cure };
        replica.status().await?;
        Ok(replica)
    }

    async fn status(&mut self) -> Result<Row> {
        let Login { conn, profile, .. } = &mut self.login;
        let rows =
            patiently(async { Ok(replication::channel_statements(profile)[0].rows(conn).await?) });
        let privilege = replication::channel_privilege(profile.flavor());
        let rows = rows.await.with_context(|| {
            format!("cannot read the replica's status, which takes {privilege}")
        })?;
        let row =
            rows.into_iter().find(|row| status_column(row, "Source_Server_Id") == self.source_id);
        let row =
            row.context("--replica does not replicate from this one: connect to its source")?;
        let channel = replication::channel(&row);
        ensure!(channel.delay_seconds == 0, "the replica is delayed on purpose: name another");
        self.lag_seconds = channel
            .lag_seconds
            .context("the replica is not replicating: run fsynctop there to see why")?;
        Ok(row)
    }

    pub async fn follow(&mut self, progress: &RefCell<Progress>) -> Result<Infallible> {
        /// The server rounds its lag, and counts it from a statement's start.
        const SLACK_SECONDS: f64 = 10.0;

        loop {
            let asked = Instant::now();
            let positions = replication::positions(&self.status().await?);
            let behind = progress.borrow_mut().note(clock::unix_ms() as f64 / 1e3, positions);
            ensure!(
                behind.is_none_or(|behind| self.lag_seconds as f64 <= behind + SLACK_SECONDS),
                "the replica is behind in receiving: look at the network and its relay log's disk"
            );
            tokio::time::sleep(PERIOD.max(PAUSES_AN_ANSWER * asked.elapsed())).await;
        }
    }

    pub async fn close(self) {
        self.login.conn.disconnect().await.or_log("log out");
    }
}
