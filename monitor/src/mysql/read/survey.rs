//! The facts that seldom change, and that decide which counters can be trusted.

use std::time::Duration;

use mysql_async::Row;

use super::{
    optional::{Deadline, OptionalQueries, Unanswered, Validity},
    replication,
};
use crate::{
    model::Flavor,
    mysql::{
        Profile,
        sql::{column, named_column},
        statements,
    },
};

/// How soon a newly enabled counter is noticed.
const RECENT: Validity = Validity::For(Duration::from_secs(10));

pub struct Survey {
    /// `None` when the account may not ask.
    pub replica: Option<bool>,
    pub has_binlog_filters: Result<bool, Unanswered>,
    /// It is refused to an account without PROCESS.
    pub has_commit_metric: Result<bool, Unanswered>,
    /// What keeps performance_schema from counting.
    pub switched_off: Vec<String>,
}

impl Survey {
    /// Sends only what is due, which is mostly nothing.
    pub async fn take(
        queries: &mut OptionalQueries,
        profile: &Profile,
        replica: Option<bool>,
        deadline: Deadline,
    ) -> Self {
        let mut has_commit_metric = Ok(false);
        let is_logged = binlog_has_every_commit(profile, replica == Some(true));
        if !is_logged || profile.flavor() == Flavor::MariaDB {
            let metric = queries.ask(statements::COMMIT_METRIC, RECENT, deadline).await;
            has_commit_metric = metric.map(|rows| metric_count(&rows).is_some());
        }

        let mut switched_off = Vec::new();
        if profile.variables.is_on("performance_schema") {
            let rows = queries.ask(statements::SWITCHED_OFF, RECENT, deadline).await;
            switched_off.extend(rows.unwrap_or_default().iter().filter_map(|row| column(row, 0)));
            // Its files' instruments are not read.
            if profile.flavor() == Flavor::MariaDB {
                switched_off.retain(|switch| !switch.starts_with("wait/"));
            }
        }

        // Last, since it uses up the deadline while the binlog is stalled.
        let mut has_binlog_filters = Ok(false);
        if profile.variables.is_on("log_bin") {
            let statement = replication::binlog_statement(profile);
            let status = queries.ask(statement, Validity::Session, deadline).await;
            has_binlog_filters = status.map(|rows| replication::has_filters(&rows));
        }
        Self { replica, has_binlog_filters, has_commit_metric, switched_off }
    }

    /// Whether nothing is switched off that the instruments whose names begin like this depend on.
    pub fn counts(&self, instruments: &str) -> bool {
        self.switched_off
            .iter()
            .all(|switch| switch.contains('/') && !switch.starts_with(instruments))
    }
}

pub fn binlog_has_every_commit(profile: &Profile, is_replica: bool) -> bool {
    let is_on = |name| profile.variables.is_on(name);
    let applies = is_replica || is_on("wsrep_on");
    is_on("log_bin") && (!applies || is_on("log_replica_updates") || is_on("log_slave_updates"))
}

/// `None` while the metric is switched off. MariaDB and MySQL say so in different columns.
pub fn metric_count(rows: &[Row]) -> Option<u64> {
    let row = rows.first()?;
    let is_enabled = named_column(row, "STATUS").is_some_and(|status| status == "enabled")
        || named_column(row, "ENABLED").is_some_and(|enabled| enabled == "1");
    if is_enabled { named_column(row, "COUNT")?.parse().ok() } else { None }
}
