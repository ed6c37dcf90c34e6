//! The facts that seldom change, and that decide which counters can be trusted.

use std::time::Duration;

use mysql_async::Row;

use super::{
    errands::{Allowance, Errands, Unanswered, Validity},
    replication,
};
use crate::{
    model::Flavor,
    mysql::{NamedValues, Profile, sql::named_column, statements},
};

/// How soon a newly enabled counter, or a new role as replica, is noticed.
const RECENT: Validity = Validity::For(Duration::from_secs(10));

pub struct Survey {
    /// `None` when the account may not ask.
    pub replica: Option<bool>,
    pub has_binlog_filters: Result<bool, Unanswered>,
    /// It is refused to an account without PROCESS.
    pub has_commit_metric: Result<bool, Unanswered>,
}

impl Survey {
    /// Sends only what is due, which is mostly nothing.
    pub async fn take(
        errands: &mut Errands,
        profile: &Profile,
        status: &NamedValues,
        allowance: Allowance,
    ) -> Self {
        let replica = match status.is_on("slaves_running") {
            true => Some(true),
            false => has_source(errands, profile, allowance).await,
        };

        let mut has_commit_metric = Ok(false);
        let is_logged = binlog_has_every_commit(profile, replica == Some(true));
        if !is_logged || profile.flavor() == Flavor::MariaDB {
            let metric = errands.ask(statements::COMMIT_METRIC, RECENT, allowance).await;
            has_commit_metric = metric.map(|rows| commit_metric(&rows).is_some());
        }

        // Last, since it uses up the allowance while the binlog is stalled.
        let mut has_binlog_filters = Ok(false);
        if profile.variables.is_on("log_bin") {
            let statement = replication::binlog_statement(profile);
            let status = errands.ask(statement, Validity::Session, allowance).await;
            has_binlog_filters = status.map(|rows| replication::has_filters(&rows));
        }
        Self { replica, has_binlog_filters, has_commit_metric }
    }
}

async fn has_source(
    errands: &mut Errands,
    profile: &Profile,
    allowance: Allowance,
) -> Option<bool> {
    for &statement in replication::channel_statements(profile) {
        match errands.ask(statement, RECENT, allowance).await {
            Ok(channels) => return Some(replication::has_source(&channels)),
            Err(Unanswered::Late) => return None,
            Err(Unanswered::Refused) => {}
        }
    }
    None
}

pub fn binlog_has_every_commit(profile: &Profile, is_replica: bool) -> bool {
    let is_on = |name| profile.variables.is_on(name);
    let applies = is_replica || is_on("wsrep_on");
    is_on("log_bin") && (!applies || is_on("log_replica_updates") || is_on("log_slave_updates"))
}

/// `None` while the metric is switched off. MariaDB and MySQL say so in different columns.
pub fn commit_metric(rows: &[Row]) -> Option<u64> {
    let row = rows.first()?;
    let is_enabled = named_column(row, "STATUS").is_some_and(|status| status == "enabled")
        || named_column(row, "ENABLED").is_some_and(|enabled| enabled == "1");
    if is_enabled { named_column(row, "COUNT")?.parse().ok() } else { None }
}
