//! One monitoring connection: what the server is, and its counters.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use mysql_async::{Conn, Result};

use super::{
    ConnectError, Connector, NamedValues, counted_syncs, identity::Candidates, layout, signals,
    sql, transactions,
};
use crate::{
    host::{Process, clock},
    model::{Epoch, GroupCommit, Layout, Reading, ServerInfo, Settings, TransactionCounter},
};

/// How soon a newly enabled counter, or a new role as replica, is noticed.
const SURVEY_PERIOD: Duration = Duration::from_secs(10);

const VARIABLES: &[&str] = &[
    "version",
    "version_comment",
    "hostname",
    "port",
    "socket",
    "skip_networking",
    "datadir",
    "log_bin",
    "log_replica_updates",
    "log_slave_updates",
    "binlog_storage_engine",
    "gtid_mode",
    "wsrep_on",
    "performance_schema",
    "innodb_flush_method",
    "innodb_use_native_aio",
];

/// Read with every sample.
const SETTINGS: &[&str] = &[
    "innodb_flush_log_at_trx_commit",
    "sync_binlog",
    "innodb_log_file_write_through",
    "binlog_group_commit_sync_delay",
    "binlog_group_commit_sync_no_delay_count",
    "binlog_commit_wait_usec",
    "binlog_commit_wait_count",
];

const UPTIMES: &[&str] = &["uptime", "uptime_since_flush_status"];

#[derive(Clone, Debug, Default)]
pub struct Wants {
    /// Sync counts too, since nothing traces them.
    pub counted_syncs: bool,
    /// A process that may be the server although it is not named like one.
    pub process: Option<Process>,
}

pub struct Sample {
    /// When the transaction counter was read, on the probe's clock.
    pub at_ns: u64,
    pub reading: Reading,
    pub server: ServerInfo,
    pub started_unix: u64,
    pub settings: Settings,
    /// The local process that is proven to be this server.
    pub process: Option<Process>,
    pub layout: Arc<Layout>,
    /// Data files are written through AIO or io_uring, which pass no write tracepoint.
    pub writes_asynchronously: bool,
    pub log_writes_are_syncs: bool,
    pub notices: Vec<String>,
}

pub struct Session {
    pub(super) conn: Conn,
    opened_ns: u64,
    /// By the server's clock.
    pub started_unix: u64,
    pub wants: Wants,
    pub process: Option<Process>,
    variables: NamedValues,
    layout: Arc<Layout>,
    replica: Option<bool>,
    counter: transactions::Choice,
    first_counter: Option<TransactionCounter>,
    surveyed: Instant,
}

impl Session {
    pub async fn open(
        connector: Connector,
        wants: Wants,
    ) -> std::result::Result<Self, ConnectError> {
        let candidates = Candidates::before_connecting(wants.process.as_ref());
        let mut session = Self {
            conn: connector.connect().await?,
            opened_ns: clock::kernel_ns(),
            started_unix: 0,
            wants,
            process: None,
            variables: NamedValues::default(),
            layout: Arc::default(),
            replica: None,
            counter: transactions::Choice::default(),
            first_counter: None,
            surveyed: Instant::now(),
        };
        let introduced = session.introduce(&connector, candidates).await;
        introduced.map(|()| session).map_err(|error| {
            let (endpoint, cause) = (&connector.endpoint, sql::describe(&error));
            ConnectError::Unreachable(format!("cannot read the state of {endpoint}: {cause}"))
        })
    }

    async fn introduce(&mut self, connector: &Connector, candidates: Candidates) -> Result<()> {
        self.survey().await?;
        let uptime = NamedValues::status(&mut self.conn, UPTIMES).await?.number("uptime");
        let now = NamedValues::query(&mut self.conn, "SELECT 'now', UNIX_TIMESTAMP()")
            .await?
            .number("now");
        self.started_unix = now.unwrap_or(0).saturating_sub(uptime.unwrap_or(0));
        let datadir = self.variables.text("datadir").unwrap_or_default();
        self.process = candidates.identify(&mut self.conn, &connector.endpoint, datadir).await?;
        if let Some(process) = self.process.clone() {
            // Looking up paths can hang on a stalled disk.
            let variables = self.variables.clone();
            let layout = tokio::task::spawn_blocking(move || layout::resolve(&variables, &process));
            self.layout = Arc::new(layout.await.unwrap_or_default());
        }
        Ok(())
    }

    async fn survey(&mut self) -> Result<()> {
        let conn = &mut self.conn;
        let names = [VARIABLES, SETTINGS, layout::VARIABLES, signals::VARIABLES].concat();
        self.variables = NamedValues::variables(conn, &names).await?;
        self.replica = sql::is_replica(conn).await?;
        let status = NamedValues::status(conn, transactions::STATUS).await?;
        self.counter = transactions::choose(conn, &self.variables, &status, self.replica).await?;
        self.surveyed = Instant::now();
        Ok(())
    }

    /// Kept out of `sample`, since it asks things that can wait on a stalled log.
    pub async fn survey_if_due(&mut self) -> Result<()> {
        if self.surveyed.elapsed() > SURVEY_PERIOD { self.survey().await } else { Ok(()) }
    }

    pub async fn sample(&mut self) -> Result<Sample> {
        let conn = &mut self.conn;
        self.variables.refresh(conn, SETTINGS).await?;

        let mut before_ns = clock::kernel_ns();
        let queried = transactions::query(conn, &self.counter).await?;
        let mut after_ns = clock::kernel_ns();
        let names =
            [UPTIMES, transactions::STATUS, counted_syncs::STATUS, &signals::status_names()]
                .concat();
        let status = NamedValues::status(conn, &names).await?;
        if queried.is_none() {
            (before_ns, after_ns) = (after_ns, clock::kernel_ns());
        }
        let at_ns = before_ns.midpoint(after_ns);
        let counter = transactions::counter(&self.counter, queried, &status);

        let uptime = |name| status.number(name).unwrap_or(0);
        let flushed_at = uptime("uptime").saturating_sub(uptime("uptime_since_flush_status"));
        let log_writes_are_syncs = counted_syncs::log_writes_are_syncs(&self.variables);
        let counts_syncs = self.wants.counted_syncs;
        let mut reading = Reading {
            epoch: Epoch {
                opened_ns: self.opened_ns,
                flushed_at,
                resets: status.number("com_reset").unwrap_or(0),
                seconds_asleep: clock::seconds_asleep(),
                sync_binlog: self.variables.number("sync_binlog").filter(|_| counts_syncs),
                counts_log_writes: counts_syncs && log_writes_are_syncs,
            },
            transactions: counter,
            syncs: None,
            levels: signals::read(conn, &self.variables, &status).await?,
        };
        let mut notices = Vec::from_iter(self.counter.caveat.clone());
        if let Some(now) = counter {
            self.first_counter.take_if(|first| first.source != now.source);
            notices.extend(transactions::disturbances(*self.first_counter.get_or_insert(now), now));
        }
        if counts_syncs {
            let (syncs, caveat) = counted_syncs::read(conn, &self.variables, &status).await?;
            reading.syncs = Some(syncs);
            notices.extend(caveat.map(String::from));
        }
        Ok(Sample {
            at_ns,
            reading,
            server: self.server(),
            started_unix: self.started_unix,
            settings: self.settings(),
            process: self.process.clone(),
            layout: self.layout.clone(),
            writes_asynchronously: self.variables.is_on("innodb_use_native_aio"),
            log_writes_are_syncs,
            notices,
        })
    }

    pub fn server(&self) -> ServerInfo {
        let text = |name| self.variables.text(name).unwrap_or_default().to_owned();
        let port = self.variables.number("port").and_then(|port| u16::try_from(port).ok());
        ServerInfo {
            flavor: self.variables.flavor(),
            version: text("version"),
            hostname: text("hostname"),
            port: port.filter(|&port| port != 0 && !self.variables.is_on("skip_networking")),
            socket: text("socket"),
            datadir: text("datadir"),
            replica: self.replica,
        }
    }

    fn settings(&self) -> Settings {
        let variables = &self.variables;
        let [delay, count] =
            GroupCommit::variables(variables.flavor()).map(|it| variables.number(it));
        Settings {
            innodb_flush_log_at_trx_commit: variables.number("innodb_flush_log_at_trx_commit"),
            log_bin: variables.is_on("log_bin"),
            binlog_is_in_engine: variables.text("binlog_storage_engine").is_some(),
            sync_binlog: variables.number("sync_binlog"),
            innodb_flush_method: variables.text("innodb_flush_method").map(Into::into),
            group_commit: delay.zip(count).map(|(delay_us, count)| GroupCommit { delay_us, count }),
        }
    }

    pub fn into_connection(self) -> Conn {
        self.conn
    }

    /// Says goodbye, so that the server logs no aborted connection.
    pub async fn close(self) {
        let _ = self.conn.disconnect().await;
    }
}
