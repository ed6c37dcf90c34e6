//! Asks what is behind the waits for InnoDB's locks, and only while there are some.

use std::time::{Duration, Instant};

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
const GUESS_VALIDITY: Validity = Validity::For(Duration::from_millis(900));
/// Writers queue for latches too. After three wrong guesses, one more is made in this time.
const BETWEEN_WRONG_GUESSES: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct RowLocks {
    /// As of the last sample.
    waiters: Option<f64>,
    waits: Option<f64>,
    deadlocks: Option<u64>,
    /// When the wrong guesses at an AUTO-INC lock will have been forgotten.
    forgotten_at: Option<Instant>,
}

impl RowLocks {
    /// Adds MySQL's deadlocks and MariaDB's AUTO-INC waits to `levels`, and returns the blocker.
    pub async fn ask(
        &mut self,
        queries: &mut OptionalQueries,
        profile: &Profile,
        deadline: Deadline,
        snapshot: &Levels,
        levels: &mut Levels,
    ) -> Option<LockHolder> {
        let [waiters, waits] =
            [Signal::LockWaiters, Signal::LockWaits].map(|it| levels.get(&it).copied());
        let had_waiters = std::mem::replace(&mut self.waiters, waiters) > Some(0.0);
        let new_waits =
            waits.zip(std::mem::replace(&mut self.waits, waits)).map(|(now, then)| now - then);
        let is_mariadb = profile.flavor() == Flavor::MariaDB;
        if !counts_all_deadlocks(profile) {
            levels.remove(&Signal::Deadlocks);
        } else if !is_mariadb {
            // There is no deadlock without a wait.
            if new_waits != Some(0.0) {
                let rows = queries.ask(statements::DEADLOCKS, Validity::Moment, deadline).await;
                self.deadlocks = rows.ok().and_then(|rows| metric_count(&rows));
            }
            levels.extend(self.deadlocks.map(|count| (Signal::Deadlocks, count as f64)));
        }

        // Where more waits begin than there are waiters, the queue moves.
        let at_rows =
            waiters.filter(|&waiters| had_waiters && waiters > 0.0 && new_waits <= Some(waiters));
        let unnamed = unnamed_queue(snapshot).filter(|_| is_mariadb && self.may_guess());
        let waiters = [at_rows, unnamed].into_iter().flatten().reduce(|rows, more| rows + more)?;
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
        let validity = if at_rows.is_some() { BLOCKER_VALIDITY } else { GUESS_VALIDITY };
        let rows = queries.ask(statement, validity, deadline).await.ok()?;
        let number = |index| column(rows.first()?, index)?.parse().ok();
        if unnamed.is_some() && number(3) <= Some(0) {
            self.note_a_wrong_guess();
        }
        // One of the locks is the holder's.
        levels.extend(
            number(3)
                .map(|locks: u64| (Signal::AutoIncrementWaiters, locks.saturating_sub(1) as f64)),
        );
        // A transaction without a session, such as a prepared XA one, has 0.
        let session = number(0).filter(|&session| session != 0)?;
        Some(LockHolder {
            session,
            user: column(&rows[0], 1),
            open_seconds: number(2),
            ..LockHolder::default()
        })
    }

    fn may_guess(&self) -> bool {
        self.forgotten_at <= Some(Instant::now() + 2 * BETWEEN_WRONG_GUESSES)
    }

    fn note_a_wrong_guess(&mut self) {
        self.forgotten_at =
            self.forgotten_at.max(Some(Instant::now())).map(|at| at + BETWEEN_WRONG_GUESSES);
    }
}

/// The writers that stay asleep in their statements and wait for no row, if most of them do.
fn unnamed_queue(snapshot: &Levels) -> Option<f64> {
    const SEVERAL: f64 = 4.0;

    let level = |signal| snapshot.get(&signal).copied().unwrap_or(0.0);
    let asleep = level(Signal::StatementsInside) - level(Signal::LockWaiters);
    let queue = asleep.min(level(Signal::RepeatWriters));
    (queue >= SEVERAL.max(level(Signal::ActiveWriters) / 2.0)).then_some(asleep)
}

/// InnoDB's earlier detector misses those whose victim asked last (MySQL Bug #21278148).
fn counts_all_deadlocks(profile: &Profile) -> bool {
    profile.version >= if profile.flavor() == Flavor::MariaDB { (10, 6, 0) } else { (8, 0, 18) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_wrong_guesses_stop_the_guessing() {
        let mut locks = RowLocks::default();
        let allowed = [(); 4].map(|()| {
            let may = locks.may_guess();
            locks.note_a_wrong_guess();
            may
        });
        assert_eq!(allowed, [true, true, true, false]);
    }
}
