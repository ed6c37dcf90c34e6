//! Chooses and reads the best counter of committed write transactions that a server offers.

use mysql_async::{Conn, Result, Row, prelude::Queryable};

use super::{
    NamedValues, gtids,
    sql::{column, if_allowed},
};
use crate::model::{
    Flavor, TransactionCounter,
    TransactionSource::{self, *},
};

pub const STATUS: &[&str] = &[
    "binlog_commits",
    "binlog_cache_use",
    "binlog_stmt_cache_use",
    "handler_rollback",
    "com_xa_prepare",
    "com_xa_rollback",
    "com_reset",
    "innodb_max_trx_id",
    "slaves_running",
];

const ENABLE_METRIC: &str = "SET GLOBAL innodb_monitor_enable = 'trx_commits_insert_update'";

/// A counter, and how it may mislead.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub source: Option<TransactionSource>,
    /// `None` when the counter is exact.
    pub caveat: Option<String>,
}

pub async fn choose(
    conn: &mut Conn,
    variables: &NamedValues,
    status: &NamedValues,
    replica: Option<bool>,
) -> Result<Choice> {
    let choice = |source, caveat: Option<String>| Ok(Choice { source: Some(source), caveat });
    let is_applying = replica == Some(true) || status.is_on("slaves_running");
    let logs_applied =
        variables.is_on("log_replica_updates") || variables.is_on("log_slave_updates");
    let misses_applied = !logs_applied && (is_applying || variables.is_on("wsrep_on"));

    if variables.is_on("log_bin") && !misses_applied {
        let caveat = match is_filtered(conn).await? {
            Some(false) => None,
            Some(true) => {
                Some("txn/s counts only the schemas that the binlog's filters let through".into())
            }
            None => Some(format!(
                "txn/s may miss what the binlog filters out or a replica applies: to rule that out, GRANT {} ON *.*",
                if status.has("binlog_commits") { "BINLOG MONITOR" } else { "REPLICATION CLIENT" }
            )),
        };
        if status.has("binlog_commits") {
            return choice(BinlogCommits, caveat);
        }
        let has_gtids = variables.text("gtid_mode") == Some("ON");
        return choice(if has_gtids { GtidExecuted } else { BinlogCacheUse }, caveat);
    }

    let why = if variables.is_on("log_bin") { "applied work is not logged" } else { "no binlog" };
    if commit_metric(conn).await?.is_some() {
        let caveat = format!("{why}: txn/s also counts rolled-back writes and InnoDB's own");
        return choice(InsertUpdateCommits, Some(caveat));
    }
    let estimate =
        |error| Some(format!("{why}: txn/s is an estimate that {error}. Better: {ENABLE_METRIC}"));
    if status.has("innodb_max_trx_id") && variables.flavor() == Flavor::MariaDB {
        return choice(MaxTrxId, estimate("counts each rollback too"));
    }
    if status.has("innodb_max_trx_id") {
        return choice(PerconaMaxTrxId, estimate("counts rollbacks, and UPDATEs up to 2×"));
    }
    let caveat =
        format!("{why}: txn/s is unknown. For an estimate, have PROCESS, and {ENABLE_METRIC}");
    Ok(Choice { source: None, caveat: Some(caveat) })
}

/// Reads a counter that is not in the status. Call it first: the status then includes every XA
/// step that the counter does.
pub async fn query(conn: &mut Conn, choice: &Choice) -> Result<Option<TransactionCounter>> {
    let is_exact = choice.caveat.is_none();
    Ok(match choice.source {
        Some(GtidExecuted) => {
            let query = "SELECT @@GLOBAL.gtid_executed, @@GLOBAL.gtid_purged";
            let rows: Vec<Row> = conn.query(query).await?;
            let size = |index| gtids::count(&column(rows.first()?, index)?);
            size(0).zip(size(1)).map(|(executed, purged)| TransactionCounter {
                purged,
                ..TransactionCounter::new(GtidExecuted, executed, is_exact)
            })
        }
        Some(InsertUpdateCommits) => commit_metric(conn)
            .await?
            .map(|count| TransactionCounter::new(InsertUpdateCommits, count, false)),
        _ => None,
    })
}

/// The chosen counter, from `query` or from the status, with what else has moved it.
pub fn counter(
    choice: &Choice,
    queried: Option<TransactionCounter>,
    status: &NamedValues,
) -> Option<TransactionCounter> {
    let source = choice.source?;
    let sum = |names: &[&str]| names.iter().map(|name| status.number(name)).sum::<Option<u64>>();
    let from_status =
        |names| Some(TransactionCounter::new(source, sum(names)?, choice.caveat.is_none()));
    let mut counter = match source {
        BinlogCommits => from_status(&["binlog_commits"])?,
        BinlogCacheUse => from_status(&["binlog_cache_use", "binlog_stmt_cache_use"])?,
        MaxTrxId | PerconaMaxTrxId => from_status(&["innodb_max_trx_id"])?,
        _ => queried?,
    };
    if matches!(source, BinlogCommits | GtidExecuted | BinlogCacheUse) {
        counter.xa_steps = sum(&["com_xa_prepare", "com_xa_rollback"])?;
    }
    if source == BinlogCacheUse {
        counter.rollbacks = status.number("handler_rollback")?;
    }
    Some(counter)
}

/// Why some intervals since `first` are marked, although the counter is exact in the others.
pub fn disturbances(first: TransactionCounter, now: TransactionCounter) -> Vec<String> {
    let mut notices = Vec::new();
    if now.rollbacks != first.rollbacks {
        notices.push(
            "txn/s is marked while transactions roll back, since it then counts the rolled-back \
             writes too; with gtid_mode=ON it is exact"
                .into(),
        );
    }
    if now.xa_steps != first.xa_steps {
        notices.push("txn/s is marked while XA transactions are prepared or rolled back".into());
    }
    notices
}

/// `None` while the metric is switched off. MariaDB and MySQL say so in different columns.
async fn commit_metric(conn: &mut Conn) -> Result<Option<u64>> {
    let query = "SELECT * FROM information_schema.INNODB_METRICS \
                 WHERE NAME = 'trx_commits_insert_update'";
    let Some(row) = first_row(conn, query).await? else { return Ok(None) };
    let is_enabled = named(&row, "STATUS").is_some_and(|status| status == "enabled")
        || named(&row, "ENABLED").is_some_and(|enabled| enabled == "1");
    Ok(named(&row, "COUNT").filter(|_| is_enabled).and_then(|count| count.parse().ok()))
}

/// `None` when the account may not ask.
async fn is_filtered(conn: &mut Conn) -> Result<Option<bool>> {
    let mut spellings = ["SHOW MASTER STATUS", "SHOW BINARY LOG STATUS"];
    if ((8, 2, 0)..(10, 0, 0)).contains(&conn.server_version()) {
        spellings.reverse();
    }
    for query in spellings {
        if let Some(row) = first_row(conn, query).await? {
            let is_set = |name| named(&row, name).is_some_and(|list| !list.is_empty());
            return Ok(Some(is_set("Binlog_Do_DB") || is_set("Binlog_Ignore_DB")));
        }
    }
    Ok(None)
}

async fn first_row(conn: &mut Conn, query: &str) -> Result<Option<Row>> {
    Ok(if_allowed(conn.query_first(query).await)?.flatten())
}

fn named(row: &Row, name: &str) -> Option<String> {
    column(row, row.columns_ref().iter().position(|column| column.name_str() == name)?)
}
