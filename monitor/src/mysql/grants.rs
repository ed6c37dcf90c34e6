//! The privileges that watching uses, found by trying them.

use mysql_async::Result;

use super::{Session, codes, read::optional::Unanswered, replication, sql, statements};
use crate::model::Flavor;

const ACCESS_DENIED: [u16; 3] =
    [codes::SCHEMA_ACCESS_DENIED, codes::TABLE_ACCESS_DENIED, codes::NEEDS_PRIVILEGE];

/// A `GRANT` for each privilege that the account lacks.
pub async fn missing(session: &mut Session) -> Result<Vec<String>> {
    let flavor = session.profile.flavor();
    let mut trials = vec![("PROCESS ON *.*", statements::COMMIT_METRIC)];
    if flavor != Flavor::MariaDB {
        trials.push(("SELECT ON performance_schema.*", statements::FILE_EVENTS));
    }
    let mut missing = Vec::new();
    for (privilege, statement) in trials {
        let code = statement.rows(&mut session.conn).await.err().as_ref().and_then(sql::error_code);
        if code.is_some_and(|code| ACCESS_DENIED.contains(&code)) {
            missing.push(privilege.to_owned());
        }
    }
    // Its trial can wait on a stalled log, so the session's own answer has to do.
    if session.survey.has_binlog_filters == Err(Unanswered::Refused) {
        missing.push(format!("{} ON *.*", replication::binlog_privilege(flavor)));
    }

    let account = sql::first_value(&statements::ACCOUNT.rows(&mut session.conn).await?);
    let account = account.unwrap_or_default();
    let (user, host) = account.rsplit_once('@').unwrap_or((&account, "%"));
    let [user, host] = [user, host].map(sql::quote_identifier);
    Ok(missing.iter().map(|privilege| format!("GRANT {privilege} TO {user}@{host}")).collect())
}
