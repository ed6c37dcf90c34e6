//! The load's table: made, recognised and removed without touching anything else.

use anyhow::{Result, anyhow, bail, ensure};
use mysql_async::{Conn, Error, prelude::Queryable};

use crate::{
    lab::sql::try_lock,
    mysql::{
        Connector,
        sql::{error_code, quote_identifier},
    },
};

pub const LOCK_WAIT_TIMEOUT: u16 = 1205;
const MARK: &str = "made by the fsynctop load generator; safe to drop";

pub const DEFAULT_SCHEMA: &str = "fsynctop_load";

/// Where the rows go.
#[derive(Clone)]
pub struct Destination {
    pub connector: Connector,
    pub schema: String,
    /// A run that is not limited to a number of transactions empties the table at this size.
    pub max_rows: u64,
}

pub fn name(schema: &str) -> String {
    format!("{}.products", quote_identifier(schema))
}

/// For each thing in the schema, whether it is the marked table.
async fn contents(conn: &mut Conn, schema: &str) -> Result<Vec<bool>> {
    let query = "SELECT COALESCE(TABLE_NAME = 'products' AND TABLE_COMMENT = ?, 0) \
                 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? \
                 UNION ALL SELECT 0 FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? \
                 UNION ALL SELECT 0 FROM information_schema.EVENTS WHERE EVENT_SCHEMA = ?";
    let marks: Vec<i64> = conn.exec(query, (MARK, schema, schema, schema)).await?;
    Ok(marks.into_iter().map(|mark| mark == 1).collect())
}

/// What an earlier run has left.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftovers {
    Nothing,
    EmptySchema,
    Table,
}

/// Any other existing schema is an error.
pub async fn state(conn: &mut Conn, schema: &str) -> Result<Leftovers> {
    let query = "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?";
    if conn.exec_first::<i64, _, _>(query, (schema,)).await?.is_none() {
        return Ok(Leftovers::Nothing);
    }
    match contents(conn, schema).await?[..] {
        [true] => Ok(Leftovers::Table),
        // An empty schema bears no mark, so only its name can show that it is ours.
        [] if schema == DEFAULT_SCHEMA => Ok(Leftovers::EmptySchema),
        _ => bail!(
            "the schema {schema} exists and is not the load's own: name a new one with --schema"
        ),
    }
}

/// Keeps a second load away for as long as `conn` lives.
async fn lock(conn: &mut Conn, schema: &str) -> Result<()> {
    // Lock names are limited to 64 characters.
    let name = format!("fsynctop.load.{:08x}", crc32fast::hash(schema.as_bytes()));
    ensure!(
        try_lock(conn, &name, 1).await?,
        "another load is using the schema {schema}: wait for it, or pass --schema"
    );
    Ok(())
}

/// Takes the right to the schema.
pub async fn claim(conn: &mut Conn, schema: &str) -> Result<Leftovers> {
    lock(conn, schema).await?;
    state(conn, schema).await
}

/// Leads from `state` to an empty table.
pub async fn set_up(conn: &mut Conn, schema: &str, state: Leftovers) -> Result<()> {
    match state {
        Leftovers::Table => return empty(conn, schema).await,
        Leftovers::Nothing => {
            define(conn, format!("CREATE DATABASE {}", quote_identifier(schema))).await?
        }
        Leftovers::EmptySchema => {}
    }
    let definition = format!(
        "CREATE TABLE {} (id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, \
         shop_id INT NOT NULL, title MEDIUMTEXT NOT NULL) ENGINE = InnoDB COMMENT '{MARK}'",
        name(schema)
    );
    define(conn, definition).await
}

pub async fn empty(conn: &mut Conn, schema: &str) -> Result<()> {
    define(conn, format!("TRUNCATE TABLE {}", name(schema))).await
}

pub async fn remove(conn: &mut Conn, schema: &str) -> Result<()> {
    lock(conn, schema).await?;
    let contents = contents(conn, schema).await?;
    if contents.contains(&false) {
        if contents.contains(&true) {
            define(conn, format!("DROP TABLE {}", name(schema))).await?;
        }
        bail!("someone else has put something in it");
    }
    // In one statement, so that a failure leaves the marked table for the next run to recognise.
    define(conn, format!("DROP DATABASE IF EXISTS {}", quote_identifier(schema))).await
}

/// The session's short `lock_wait_timeout` makes the server itself give up, so nothing stays
/// queued.
async fn define(conn: &mut Conn, statement: String) -> Result<()> {
    conn.query_drop(statement).await.map_err(explain)
}

#[derive(Debug, thiserror::Error)]
#[error(
    "gave up waiting for another session's lock: an open transaction that has used the load's \
     table, or a global read lock or backup lock"
)]
pub struct Locked;

pub fn explain(error: Error) -> anyhow::Error {
    if error_code(&error) == Some(LOCK_WAIT_TIMEOUT) { anyhow!(Locked) } else { anyhow!(error) }
}
