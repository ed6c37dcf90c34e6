//! A new connection, and what the server at its other end says it is.

use mysql_async::{Conn, Result};

use super::{ConnectError, Connector};
use crate::{
    host::OrLog,
    model::{Flavor, GroupCommit, ServerInfo, Settings},
    mysql::{NamedValues, sql, statements},
};

/// A server that has the second name warns at each read of the first.
const REPLACED: [(&str, &str); 5] = [
    ("innodb_log_file_size", "innodb_redo_log_capacity"),
    ("log_slave_updates", "log_replica_updates"),
    ("slave_parallel_workers", "replica_parallel_workers"),
    ("slave_parallel_type", "replica_parallel_type"),
    ("slave_preserve_commit_order", "replica_preserve_commit_order"),
];

/// When the server started, in seconds by its own clock. Its uptime and its clock are read by two
/// statements, so the moment is known only to within the time that they take.
#[derive(Clone, Copy, Debug)]
pub struct StartTime {
    pub earliest_unix: u64,
    pub latest_unix: u64,
}

impl StartTime {
    /// Two readings of one server's start can differ by the rounding of its uptime.
    pub const TOLERANCE_SECONDS: u64 = 2;
}

/// The server's variables, and what follows from them.
#[derive(Clone)]
pub struct Profile {
    pub variables: NamedValues,
    pub version: (u16, u16, u16),
}

/// What tells a server from others that the same address may lead to.
#[derive(Clone)]
pub struct Identity {
    names: [String; 4],
    started: StartTime,
    uptime: u64,
    pub server: ServerInfo,
}

/// A new connection has reached another server than the one before.
#[derive(Debug, thiserror::Error)]
#[error("the connection now reaches {found}, and no longer {expected}")]
pub struct OtherServer {
    found: String,
    expected: String,
}

impl Identity {
    /// A restart passes. A clone under the same names gives itself away by having run all along.
    pub fn expect_in(&self, login: &Login) -> std::result::Result<(), OtherServer> {
        let (now, start, slack) = (login.identity(), self.started, StartTime::TOLERANCE_SECONDS);
        let has_run_since = now.started.earliest_unix <= start.latest_unix.saturating_add(slack)
            && start.earliest_unix <= now.started.latest_unix.saturating_add(slack);
        let has_restarted =
            now.started.latest_unix.saturating_add(slack) >= start.earliest_unix + self.uptime;
        if (&now.names, &now.server.uuid) == (&self.names, &self.server.uuid)
            && (has_run_since || has_restarted)
        {
            return Ok(());
        }
        let [found, expected] = [&now.server, &self.server].map(ServerInfo::place);
        Err(OtherServer { found, expected })
    }
}

pub struct Login {
    pub conn: Conn,
    pub profile: Profile,
    pub started: StartTime,
    pub status: NamedValues,
}

impl Login {
    pub async fn open(connector: &Connector) -> std::result::Result<Self, ConnectError> {
        let mut conn = connector.connect().await?;
        let failed = |error| connector.explain(&error);
        let version = conn.server_version();
        let variables = match show_takes_the_binlogs_lock(version) {
            true => NamedValues::select_each(&mut conn, statements::VARIABLES).await,
            false => NamedValues::read(&mut conn, statements::VARIABLES).await,
        };
        let mut profile = Profile { variables: variables.map_err(failed)?, version };
        for (old, new) in REPLACED {
            if profile.variables.has(new) {
                profile.variables.forget(old);
            }
        }
        if profile.variables.has("wsrep_on") && !connector.knows_of_galera() {
            connector.stop_waiting_for_galera(&mut conn).await?;
        }
        // Proxies most often send SHOW to the writer, and SELECT to a reader.
        if !profile.refresh(&mut conn).await.map_err(failed)? {
            conn.disconnect().await.or_log("log out");
            return Err(connector.reaches_several_servers());
        }
        for selection in [statements::PATHS, statements::OTHER_SETTINGS] {
            profile.variables.refresh(&mut conn, selection).await.map_err(failed)?;
        }
        let (started, status) = start_time(&mut conn).await.map_err(failed)?;
        Ok(Self { conn, profile, started, status })
    }

    pub fn identity(&self) -> Identity {
        Identity {
            names: self.profile.fingerprint(),
            started: self.started,
            uptime: self.status.number("uptime").unwrap_or(0),
            server: self.profile.server(None),
        }
    }
}

/// There it works out `binlog_transaction_dependency_tracking` under `LOCK_log`, which can deadlock
/// with a commit and another monitor (MySQL Bug #92108).
fn show_takes_the_binlogs_lock(version: (u16, u16, u16)) -> bool {
    matches!(version, (5, 7, 22..=24) | (8, 0, ..=13))
}

/// Also returns the status, from which it has the uptime.
async fn start_time(conn: &mut Conn) -> Result<(StartTime, NamedValues)> {
    let before = clock(conn).await?;
    let status = NamedValues::read(conn, statements::STATUS).await?;
    let after = clock(conn).await?;
    let start = |now: Option<u64>| now?.checked_sub(status.number("uptime")?);
    let started = StartTime {
        earliest_unix: start(before).unwrap_or(0),
        latest_unix: start(after).unwrap_or(u64::MAX),
    };
    Ok((started, status))
}

async fn clock(conn: &mut Conn) -> Result<Option<u64>> {
    let rows = statements::CLOCK.rows(conn).await?;
    Ok(sql::first_value(&rows).and_then(|seconds| seconds.parse().ok()))
}

impl Profile {
    /// Reads the settings again. Returns false if another server has answered.
    pub async fn refresh(&mut self, conn: &mut Conn) -> Result<bool> {
        let expected = self.fingerprint();
        self.variables.refresh(conn, statements::SETTINGS).await?;
        Ok(self.fingerprint() == expected)
    }

    /// Tells one server from another behind the same address.
    fn fingerprint(&self) -> [String; 4] {
        // `SHOW` and `SELECT` agree on a name only up to its first byte that is not ASCII.
        let plain_start = |name| {
            let bytes = self.variables.bytes(name).unwrap_or_default().iter();
            let plain = bytes.take_while(|&&byte| byte.is_ascii() && byte != b'?');
            plain.map(|&byte| char::from(byte)).collect()
        };
        ["hostname", "port", "socket", "server_id"].map(plain_start)
    }

    pub fn flavor(&self) -> Flavor {
        self.variables.flavor()
    }

    pub fn server(&self, replica: Option<bool>) -> ServerInfo {
        let variables = &self.variables;
        let port = variables.number("port").and_then(|port| u16::try_from(port).ok());
        ServerInfo {
            flavor: self.flavor(),
            version: variables.spelled_out("version"),
            hostname: variables.spelled_out("hostname"),
            port: port.filter(|&port| port != 0 && !variables.is_on("skip_networking")),
            socket: variables.spelled_out("socket"),
            datadir: variables.spelled_out("datadir"),
            replica,
            uuid: variables.text("server_uuid").map(Into::into),
            managed_settings: self.managed_settings().map(Into::into),
        }
    }

    pub fn settings(&self) -> Settings {
        let variables = &self.variables;
        let [delay, count] =
            GroupCommit::variables(self.flavor()).map(|name| variables.number(name));
        let other = |&name| Some((name, variables.text(name)?.into()));
        Settings {
            innodb_flush_log_at_trx_commit: variables.number("innodb_flush_log_at_trx_commit"),
            log_bin: variables.is_on("log_bin"),
            binlog_is_in_engine: variables.bytes("binlog_storage_engine").is_some(),
            sync_binlog: variables.number("sync_binlog"),
            innodb_flush_method: variables.text("innodb_flush_method").map(Into::into),
            group_commit: delay.zip(count).map(|(delay_us, count)| GroupCommit { delay_us, count }),
            log_writer_threads: variables
                .has(Settings::WRITER_THREADS)
                .then(|| variables.is_on(Settings::WRITER_THREADS)),
            others: Settings::OTHERS.iter().filter_map(other).collect(),
            ..Settings::default()
        }
    }

    pub fn is_aurora(&self) -> bool {
        self.variables.has("aurora_version")
    }

    /// What its provider calls the place for settings, where nobody may `SET GLOBAL`.
    pub fn managed_settings(&self) -> Option<&'static str> {
        let text = |name| self.variables.text(name).unwrap_or_default();
        if self.is_aurora() || text("basedir").starts_with("/rdsdbbin/") {
            Some("parameter group")
        } else if text("version").contains("-google") {
            Some("database flags")
        } else if text("version").contains("-azure") {
            Some("server parameters")
        } else {
            None
        }
    }

    pub fn cluster(&self) -> Option<&'static str> {
        if self.variables.is_on("wsrep_on") {
            Some("Galera")
        } else if self.variables.bytes("group_replication_group_name").is_some() {
            Some("Group Replication")
        } else {
            None
        }
    }
}
