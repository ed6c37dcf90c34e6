//! Finds whether writes can have been committed past the binlog, however many others it has.
//!
//! Such a write is a statement that the binlog did not prepare, changes a row and commits in one
//! phase. A trigger's statement, a statement of many rows and a read each leave one of these signs
//! too, so it takes all three.

use crate::model::Work;

#[derive(Default)]
pub struct UnloggedWrites {
    /// Of each sign, what is not accounted for yet. Its statements may still be running.
    signs: [u64; 3],
    were_running: u64,
}

impl UnloggedWrites {
    /// `logged` is the count of the transactions in the binlog, over the same time as `done`.
    pub fn are_possible(&mut self, done: Work, logged: u64) -> bool {
        // Each logged statement and each logged COMMIT is prepared by the binlog and by its engine.
        let statements =
            logged.max((done.prepares / 2).saturating_sub(done.commit_statements.min(logged)));
        let seen_and_explained = [
            (done.write_statements, statements),
            (done.changed_rows, statements),
            (done.engine_commits, done.prepares),
        ];
        let under_way = done.running + std::mem::replace(&mut self.were_running, done.running);
        let mut are_possible = true;
        for (sign, (seen, explained)) in self.signs.iter_mut().zip(seen_and_explained) {
            let unexplained = (*sign + seen).saturating_sub(explained);
            are_possible &= unexplained > under_way && seen > explained;
            *sign = unexplained.min(under_way);
        }
        are_possible
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 100 logged inserts, with what the servers were measured to count for `unlogged` others.
    fn inserts(unlogged: u64) -> Work {
        Work {
            write_statements: 100 + unlogged,
            changed_rows: 100 + unlogged,
            prepares: 200,
            engine_commits: 200 + unlogged,
            running: 8,
            ..Work::default()
        }
    }

    #[test]
    fn a_trickle_adds_up_until_running_statements_cannot_explain_it() {
        let mut writes = UnloggedWrites::default();
        assert!(!writes.are_possible(inserts(0), 100));
        let found = [5, 5, 5, 5, 1, 0].map(|unlogged| writes.are_possible(inserts(unlogged), 100));
        assert_eq!(found, [false, false, false, true, true, false]);
    }
}
