//! Asks what the server's writers wait for. Each answer is optional, and blanks only itself.

use super::{
    lock_holder,
    optional::{Answer, Deadline, OptionalQueries, Unanswered, Validity},
    sessions, signals,
    survey::Survey,
};
use crate::{
    model::{Flavor, Levels, LockHolder, Notice, ServerLock},
    mysql::{NamedValues, Profile, statements, statements::Statement},
};

/// The questions of one sample.
pub struct WaitQueries<'a> {
    pub queries: &'a mut OptionalQueries,
    pub profile: &'a Profile,
    pub deadline: Deadline,
}

pub struct Answers {
    pub levels: Levels,
    pub lock_holder: Option<LockHolder>,
    pub has_replicas: Option<bool>,
    /// Why some are missing.
    pub notices: Vec<Notice>,
    /// Only asked for where there is no probe.
    pub file_events: Result<NamedValues, Unanswered>,
}

impl WaitQueries<'_> {
    pub async fn ask(
        &mut self,
        status: &NamedValues,
        survey: &Survey,
        counts_syncs: bool,
    ) -> Answers {
        let (flavor, mut notices) = (self.profile.flavor(), Vec::new());
        let mut levels = signals::from_status(&self.profile.variables, status);
        let mut file_events = Err(Unanswered::Refused);
        if counts_syncs && survey.counts("wait/io/file/sql/") {
            file_events = self.named_values(statements::FILE_EVENTS).await;
        }
        let sessions = self.sessions(survey).await;
        let is_whole = flavor == Flavor::MariaDB
            || sessions.as_ref().ok().is_none_or(|rows| sessions::are_all_listed(rows, status));
        match &sessions {
            Ok(rows) if is_whole => sessions::add_levels(rows, self.profile, &mut levels),
            Ok(_) => notices.push(Notice::ThreadsUntracked),
            Err(Unanswered::Refused) => notices.push(Notice::WritersUnknown(flavor)),
            Err(Unanswered::Late) => {}
        }
        if is_whole && survey.counts("statement/") {
            let times = self.named_values(statements::STATEMENT_TIMES).await;
            levels.extend(signals::from_statement_times(&times.unwrap_or_default()));
        }
        // MariaDB counts the binlog's bytes itself, and does not time its log's syncs.
        if is_whole && survey.counts("wait/") && flavor != Flavor::MariaDB {
            let files = self.of_performance_schema(statements::FILE_TIMES).await;
            levels.extend(signals::from_file_times(&files.unwrap_or_default()));
        }
        if !survey.switched_off.is_empty() {
            notices.push(Notice::SwitchedOff(survey.switched_off.join(", ")));
        }
        let lock_holder = self.lock_holder(&levels).await;
        let file_events = if is_whole { file_events } else { Err(Unanswered::Refused) };
        let has_replicas =
            sessions.ok().filter(|_| is_whole).map(|rows| sessions::has_replicas(&rows));
        Answers { levels, lock_holder, has_replicas, notices, file_events }
    }

    /// For a statement on `performance_schema` that gives names and values.
    async fn named_values(&mut self, statement: Statement) -> Result<NamedValues, Unanswered> {
        Ok(NamedValues::from_rows(&self.of_performance_schema(statement).await?))
    }

    async fn sessions(&mut self, survey: &Survey) -> Answer {
        if self.profile.flavor() != Flavor::MariaDB {
            return self.of_performance_schema(statements::MYSQL_SESSIONS).await;
        }
        // Without PROCESS, the list would hold the account's own sessions, and not say so.
        survey.has_commit_metric.clone()?;
        self.queries.ask(statements::MARIADB_SESSIONS, Validity::Moment, self.deadline).await
    }

    /// Only MySQL 8 and later keep track of metadata locks by default.
    async fn lock_holder(&mut self, levels: &Levels) -> Option<LockHolder> {
        let lock = ServerLock::most_awaited(|signal| levels.get(&signal).copied().unwrap_or(0.0))?;
        if self.profile.flavor() == Flavor::MariaDB || self.profile.version < (8, 0, 0) {
            return None;
        }
        lock_holder::find(&self.of_performance_schema(statements::LOCK_HOLDERS).await.ok()?, lock)
    }

    async fn of_performance_schema(&mut self, statement: Statement) -> Answer {
        // When it is off, its tables are there but stay empty.
        if !self.profile.variables.is_on("performance_schema") {
            return Err(Unanswered::Refused);
        }
        self.queries.ask(statement, Validity::Moment, self.deadline).await
    }
}
