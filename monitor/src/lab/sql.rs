//! The statements that the load and the settings share.

use anyhow::{Result, bail};
use mysql_async::{Conn, Row, prelude::Queryable};

use crate::mysql::sql::{describe, error_code, first_value};

/// The first column of the first row.
pub async fn scalar(conn: &mut Conn, query: &str) -> mysql_async::Result<Option<String>> {
    Ok(first_value(&conn.query::<Row, _>(query).await?))
}

/// Takes a named lock for as long as `conn` lives, unless another session holds it for too long.
/// `name` is one of our own.
pub async fn try_lock(conn: &mut Conn, name: &str, wait_seconds: u32) -> Result<bool> {
    // XtraDB Cluster answers with the first, and some MariaDB Galera versions with the second.
    const UNKNOWN_ERROR: u16 = 1105;
    const NOT_SUPPORTED_YET: u16 = 1235;
    match scalar(conn, &format!("SELECT GET_LOCK('{name}', {wait_seconds})")).await {
        Err(error) if matches!(error_code(&error), Some(UNKNOWN_ERROR | NOT_SUPPORTED_YET)) => {
            bail!(
                "this server refuses GET_LOCK, without which two runs of fsynctop could undo each \
             other's work: {}. Watching needs no lock. XtraDB Cluster allows it with \
             pxc_strict_mode=PERMISSIVE",
                describe(&error)
            )
        }
        locked => Ok(locked?.as_deref() == Some("1")),
    }
}
