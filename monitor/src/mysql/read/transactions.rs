//! Chooses and reads the best counter of committed write transactions that a server offers.

use mysql_async::{Conn, Result};

use super::{
    errands::Unanswered,
    gtids, replication,
    survey::{Survey, binlog_has_every_commit, commit_metric},
};
use crate::{
    model::{Flavor, TransactionCounter, TransactionSource, TransactionSource::*},
    mysql::{
        NamedValues, Profile,
        sql::{column, if_allowed},
        statements,
    },
};

const METRIC: &str = "trx_commits_insert_update";

/// A counter, and how it may mislead.
pub struct Choice {
    pub source: Option<TransactionSource>,
    /// `None` when the counter is exact.
    pub caveat: Option<String>,
}

/// `status` only has to be recent.
pub fn choose(profile: &Profile, survey: &Survey, status: &NamedValues) -> Choice {
    if !binlog_has_every_commit(profile, survey.replica == Some(true)) {
        return choose_from_innodb(profile, survey, status);
    }
    let source = if status.has("binlog_commits") {
        BinlogCommits
    } else if profile.variables.text("gtid_mode") == Some("ON") {
        GtidExecuted
    } else {
        BinlogCacheUse
    };
    // MariaDB's status shows whether it applies.
    let may_miss_applied = survey.replica.is_none()
        && profile.flavor() != Flavor::MariaDB
        && !binlog_has_every_commit(profile, true);
    let caveat = match survey.has_binlog_filters {
        Ok(false) if may_miss_applied => {
            Some("txn/s is marked until the server has said whether it is a replica".into())
        }
        Ok(false) => None,
        Ok(true) => {
            Some("txn/s counts only the schemas that the binlog's filters let through".into())
        }
        Err(Unanswered::Late) => {
            Some("txn/s is marked until the server has said whether its binlog has filters".into())
        }
        Err(Unanswered::Refused) => Some(format!(
            "txn/s may miss what the binlog filters out or a replica applies: to rule that out, \
             GRANT {} ON *.*",
            replication::binlog_privilege(profile.flavor())
        )),
    };
    Choice { source: Some(source), caveat }
}

fn choose_from_innodb(profile: &Profile, survey: &Survey, status: &NamedValues) -> Choice {
    let has_binlog = profile.variables.is_on("log_bin");
    let why = if has_binlog { "applied work is not logged" } else { "no binlog" };
    let enable = match profile.managed_settings() {
        Some(place) => format!("set innodb_monitor_enable to {METRIC} in the {place}"),
        None => format!("SET GLOBAL innodb_monitor_enable = '{METRIC}'"),
    };
    let estimate = "txn/s is an estimate for InnoDB tables only";
    let (source, caveat) = if survey.has_commit_metric == Ok(true) {
        (
            Some(InsertUpdateCommits),
            format!("{estimate}, and counts rollbacks and InnoDB's own work"),
        )
    } else if status.has("innodb_max_trx_id") && profile.flavor() == Flavor::MariaDB {
        (Some(MaxTrxId), format!("{estimate}, and counts each rollback too. Better: {enable}"))
    } else if status.has("innodb_max_trx_id") {
        let errors = "counts rollbacks, and UPDATEs up to 2×";
        (Some(PerconaMaxTrxId), format!("{estimate}, and {errors}. Better: {enable}"))
    } else if survey.has_commit_metric == Err(Unanswered::Late) {
        // It is the only counter left, so the counters' own connection may as well try it.
        (Some(InsertUpdateCommits), format!("{estimate}. If it is unknown: {enable}"))
    } else if survey.has_commit_metric == Err(Unanswered::Refused) {
        (None, format!("txn/s is unknown. For an estimate, GRANT PROCESS ON *.*, and {enable}"))
    } else {
        (None, format!("txn/s is unknown. For an estimate: {enable}"))
    };
    Choice { source, caveat: Some(format!("{why}: {caveat}")) }
}

/// Reads a counter that is not in the status. Call it first: the status then includes every XA
/// step that the counter does.
pub async fn query(conn: &mut Conn, choice: &Choice) -> Result<Option<TransactionCounter>> {
    let is_exact = choice.caveat.is_none();
    Ok(match choice.source {
        Some(GtidExecuted) => {
            let rows = statements::GTIDS.rows(conn).await?;
            let size = |index| gtids::count(&column(rows.first()?, index)?);
            size(0).zip(size(1)).map(|(executed, purged)| TransactionCounter {
                purged,
                ..TransactionCounter::new(GtidExecuted, executed, is_exact)
            })
        }
        Some(InsertUpdateCommits) => {
            let rows = if_allowed(statements::COMMIT_METRIC.rows(conn).await)?.unwrap_or_default();
            commit_metric(&rows)
                .map(|count| TransactionCounter::new(InsertUpdateCommits, count, false))
        }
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
