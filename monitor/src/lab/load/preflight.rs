//! Reasons not to load a server.

use anyhow::{Result, bail, ensure};
use mysql_async::{Conn, Row, prelude::Queryable};

use super::{Destination, table};
use crate::{
    host::OrLog,
    lab::sql::scalar,
    model::Flavor,
    mysql::{Endpoint, Login, NamedValues, Profile, codes, replication, sql},
};

/// Left free for the monitor's two, the tuner's, and whoever logs in to see what is going on.
const SPARE_CONNECTIONS: u64 = 4;
const ACCESS_DENIED: [u16; 2] = [codes::SCHEMA_ACCESS_DENIED, codes::TABLE_ACCESS_DENIED];

/// What a load is about to do, for the user to agree to.
pub struct LoadPlan {
    pub schema: String,
    pub endpoint: Endpoint,
    /// The kind of cluster that the server is in.
    pub cluster: Option<&'static str>,
}

/// Checks all that can be checked by reading.
pub async fn check(destination: &Destination, clients: u32) -> Result<LoadPlan> {
    sql::patiently(async {
        let Login { mut conn, profile, .. } = Login::open(&destination.connector).await?;
        let outcome = async {
            check_writable(&mut conn, &profile).await?;
            table::state(&mut conn, &destination.schema).await?;
            check_connections(&mut conn, clients, 0).await
        };
        let outcome = outcome.await;
        conn.disconnect().await.or_log("log out");
        outcome?;
        Ok(LoadPlan {
            schema: destination.schema.clone(),
            endpoint: destination.connector.endpoint.clone(),
            cluster: profile.cluster(),
        })
    })
    .await
}

/// Refuses a replica or a `read_only` server, even where the account could write.
pub(super) async fn check_writable(conn: &mut Conn, profile: &Profile) -> Result<()> {
    let read_only = scalar(conn, "SELECT @@GLOBAL.read_only").await?;
    ensure!(
        matches!(read_only.as_deref(), Some("0" | "OFF")),
        "the server is read_only: load a writable one, or use `fsynctop demo`"
    );
    match is_replica(conn, profile).await? {
        Some(false) => Ok(()),
        Some(true) => bail!(
            "the server is a replica, where a load would create errant transactions: load its \
             source, or use `fsynctop demo`"
        ),
        None => {
            let privilege = replication::channel_privilege(profile.flavor());
            bail!(
                "cannot tell whether the server is a replica: GRANT {privilege} ON *.* to this account"
            )
        }
    }
}

/// `None` when the account may not ask.
async fn is_replica(conn: &mut Conn, profile: &Profile) -> mysql_async::Result<Option<bool>> {
    if profile.flavor() == Flavor::MariaDB {
        // Unlike watching, a load must know of a named connection that is stopped.
        let connections = sql::if_allowed(conn.query::<Row, _>("SHOW ALL SLAVES STATUS").await)?;
        return Ok(connections.map(|connections| !connections.is_empty()));
    }
    for statement in replication::channel_statements(profile) {
        if let Some(channels) = sql::if_allowed(statement.rows(conn).await)? {
            return Ok(Some(replication::has_source(&channels)));
        }
    }
    Ok(None)
}

/// `connected` of the clients are logged in already.
pub(super) async fn check_connections(conn: &mut Conn, clients: u32, connected: u32) -> Result<()> {
    let number = |text: Option<String>| text.and_then(|text| text.parse::<u64>().ok());
    let limit = number(scalar(conn, "SELECT @@max_connections").await?);
    let account_limit = number(scalar(conn, "SELECT @@max_user_connections").await?);
    let status = conn.query::<Row, _>("SHOW GLOBAL STATUS LIKE 'Threads_connected'").await?;
    let status = NamedValues::from_rows(&status);
    let others = status.number("threads_connected").unwrap_or(0).saturating_sub(connected.into());
    for (name, limit, taken) in [
        ("max_connections", limit, others + SPARE_CONNECTIONS),
        ("max_user_connections", account_limit.filter(|&limit| limit > 0), SPARE_CONNECTIONS),
    ] {
        if let Some(limit) = limit {
            let room = limit.saturating_sub(taken);
            ensure!(
                u64::from(clients) <= room,
                "{name} is {limit}, which leaves room for {room} clients, not {clients}: use \
                 fewer, or raise it"
            );
        }
    }
    Ok(())
}

/// Each statement is bound to fail, and its error tells whether it was allowed. That sees through
/// roles and wildcards, which parsing `SHOW GRANTS` would not. A cluster replicates DDL before it
/// fails, so this needs the user's consent.
pub(super) async fn check_grants(conn: &mut Conn, schema: &str) -> Result<()> {
    let schema = sql::quote_identifier(schema);
    let absent = format!("{schema}.fsynctop_absent_{:016x}", fastrand::u64(..));
    let mut missing = Vec::new();
    for (privilege, statement) in [
        ("CREATE", format!("CREATE TABLE {absent} (twice INT, twice INT)")),
        ("INSERT", format!("INSERT INTO {absent} VALUES ()")),
        ("DROP", format!("TRUNCATE TABLE {absent}")),
    ] {
        let Err(error) = conn.query_drop(statement).await else { continue };
        match sql::error_code(&error) {
            Some(code) if ACCESS_DENIED.contains(&code) => missing.push(privilege),
            Some(table::LOCK_WAIT_TIMEOUT) => return Err(table::explain(error)),
            _ => {}
        }
    }
    ensure!(
        missing.is_empty(),
        "the account lacks {}: GRANT CREATE, INSERT, DROP ON {schema}.* to it",
        missing.join(", ")
    );
    Ok(())
}
