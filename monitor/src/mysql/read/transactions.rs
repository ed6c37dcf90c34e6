//! Chooses and reads the best counter of committed write transactions that a server offers.

use mysql_async::{Conn, Result};

use super::{
    gtids,
    optional::Unanswered,
    replication,
    survey::{Survey, binlog_has_every_commit, metric_count},
};
use crate::{
    model::{
        CounterCaveat, Fallback, Flavor, Notice, TransactionCounter, TransactionSource,
        TransactionSource::*,
    },
    mysql::{
        NamedValues, Profile,
        sql::{column, if_allowed},
        statements,
    },
};

/// A counter, and how it may mislead.
pub struct Choice {
    pub source: Option<TransactionSource>,
    /// `None` when the counter is exact.
    pub caveat: Option<CounterCaveat>,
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
        Ok(false) if may_miss_applied => Some(CounterCaveat::AwaitsReplicaStatus),
        Ok(false) => None,
        Ok(true) => Some(CounterCaveat::BinlogIsFiltered),
        Err(Unanswered::Late) => Some(CounterCaveat::AwaitsBinlogStatus),
        Err(Unanswered::Refused) => Some(CounterCaveat::BinlogStatusRefused {
            privilege: replication::binlog_privilege(profile.flavor()),
        }),
    };
    Choice { source: Some(source), caveat }
}

fn choose_from_innodb(profile: &Profile, survey: &Survey, status: &NamedValues) -> Choice {
    let has_ids = status.has("innodb_max_trx_id");
    let (source, fallback) = match survey.has_commit_metric {
        _ if !profile.variables.has("innodb_flush_log_at_trx_commit") => (None, Fallback::NoInnoDb),
        Ok(true) => (Some(InsertUpdateCommits), Fallback::CommitMetric),
        _ if has_ids && profile.flavor() == Flavor::MariaDB => {
            (Some(MaxTrxId), Fallback::MariaDbTransactionIds)
        }
        _ if has_ids => (Some(PerconaMaxTrxId), Fallback::PerconaTransactionIds),
        // It is the only counter left, so the counters' own connection may as well try it.
        Err(Unanswered::Late) => (Some(InsertUpdateCommits), Fallback::UnconfirmedMetric),
        Err(Unanswered::Refused) => (None, Fallback::MetricRefused),
        Ok(false) => (None, Fallback::MetricOff),
    };
    let caveat = CounterCaveat::NotLogged {
        has_binlog: profile.variables.is_on("log_bin"),
        fallback,
        managed_settings: profile.managed_settings(),
    };
    Choice { source, caveat: Some(caveat) }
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
            metric_count(&rows)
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
pub fn disturbances(first: TransactionCounter, now: TransactionCounter) -> Vec<Notice> {
    let mut notices = Vec::new();
    if now.rollbacks != first.rollbacks {
        notices.push(Notice::RollbacksCounted);
    }
    if now.xa_steps != first.xa_steps {
        notices.push(Notice::XaStepsCounted);
    }
    notices
}
