//! Asks what is behind the waits for row locks, and only while there are some.

use std::time::Duration;

use super::{
    optional::{Deadline, OptionalQueries, Validity},
    survey::metric_count,
};
use crate::{
    model::{Flavor, Levels, LockHolder, Signal},
    mysql::{Profile, sql::column, statements},
};

/// MariaDB's answer stops all locking for a time that grows with the square of the waiters.
const MOST_WAITERS: f64 = 100.0;
const BLOCKER_VALIDITY: Validity = Validity::For(Duration::from_secs(2));

#[derive(Default)]
pub struct RowLocks {
    /// As of the last sample.
    waiters: Option<f64>,
    waits: Option<f64>,
    deadlocks: Option<u64>,
}

impl RowLocks {
    /// Adds MySQL's deadlocks to `levels`, and returns the blocker.
    pub async fn ask(
        &mut self,
        queries: &mut OptionalQueries,
        profile: &Profile,
        deadline: Deadline,
        levels: &mut Levels,
    ) -> Option<LockHolder> {
        let [waiters, waits] =
            [Signal::LockWaiters, Signal::LockWaits].map(|it| levels.get(&it).copied());
        let had_waiters = std::mem::replace(&mut self.waiters, waiters) > Some(0.0);
        let new_waits =
            waits.zip(std::mem::replace(&mut self.waits, waits)).map(|(now, then)| now - then);
        let is_mariadb = profile.flavor() == Flavor::MariaDB;
        if !is_mariadb {
            // There is no deadlock without a wait.
            if new_waits != Some(0.0) {
                let rows = queries.ask(statements::DEADLOCKS, Validity::Moment, deadline).await;
                self.deadlocks = rows.ok().and_then(|rows| metric_count(&rows));
            }
            levels.extend(self.deadlocks.map(|count| (Signal::Deadlocks, count as f64)));
        }

        // Where more waits begin than there are waiters, the queue moves.
        let waiters = waiters
            .filter(|&waiters| had_waiters && waiters > 0.0 && new_waits <= Some(waiters))?;
        let statement = match is_mariadb {
            true if waiters <= MOST_WAITERS => statements::BLOCKER,
            false
                if profile.version >= (8, 0, 0)
                    && profile.variables.is_on("performance_schema") =>
            {
                statements::IDLE_WRITER
            }
            _ => return None,
        };
        let rows = queries.ask(statement, BLOCKER_VALIDITY, deadline).await.ok()?;
        let number = |index| column(rows.first()?, index)?.parse().ok();
        // A transaction without a session, such as a prepared XA one, has 0.
        let session = number(0).filter(|&session| session != 0)?;
        Some(LockHolder {
            session,
            user: column(&rows[0], 1),
            open_seconds: number(2),
            ..LockHolder::default()
        })
    }
}
