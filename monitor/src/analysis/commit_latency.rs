//! The server's own mean time for the statement that commits.
//!
//! The server times statements by kind, and does not say which of them committed a write. A mean
//! is therefore the commits' only when the counts leave no other reading.

use crate::model::{Commits, Interval, Precision, Signal};

/// A kind of statement may be this much more or less frequent than transactions.
const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CommitLatency {
    pub mean_us: f64,
    pub source: CommitStatement,
}

/// The kind of statement whose time stands for the commits'.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommitStatement {
    Commit,
    AutocommitWrite,
    PreparedStatement,
}

/// Why the latency is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Untimed {
    TransactionsUnknown,
    NoStatementTimes,
    NoCommits,
    /// As on a replica, whose appliers run no statements.
    NoClientCommits,
    MixedStatements,
}

/// One kind of statement.
#[derive(Clone, Copy)]
struct Timed {
    per_transaction: f64,
    mean_us: f64,
}

impl Timed {
    fn is_one_each(self) -> bool {
        (self.per_transaction - 1.0).abs() <= TOLERANCE
    }

    fn is_rare(self) -> bool {
        self.per_transaction <= TOLERANCE
    }
}

/// Only commits that passed every check, and that cover most of the interval, are argued from.
pub fn trusted_commits(interval: &Interval) -> Option<&Commits> {
    interval.timed_commits().filter(|commits| {
        commits.precision() == Precision::Exact
            && commits.blurred.is_empty()
            && commits.seconds > interval.seconds / 2.0
    })
}

/// By the probes on the commit path, or else by the server.
pub fn mean_commit_us(interval: &Interval) -> Option<f64> {
    let probed = trusted_commits(interval).and_then(Commits::mean_us);
    probed.or(commit_latency(interval).ok().map(|latency| latency.mean_us))
}

pub fn commit_latency(interval: &Interval) -> Result<CommitLatency, Untimed> {
    let transactions = interval.commit_rate().ok_or(Untimed::TransactionsUnknown)?;
    let timed = |count, micros| -> Result<Timed, Untimed> {
        let count = interval.signals.rate(count).ok_or(Untimed::NoStatementTimes)?;
        let micros = interval.signals.rate(micros).ok_or(Untimed::NoStatementTimes)?;
        Ok(Timed { per_transaction: count / transactions, mean_us: micros / count })
    };
    let commits = timed(Signal::Commits, Signal::CommitMicros)?;
    let writes = timed(Signal::Writes, Signal::WriteMicros)?;
    let executions = timed(Signal::Executions, Signal::ExecutionMicros)?;
    if transactions == 0.0 {
        return Err(Untimed::NoCommits);
    }

    // Autocommit writes beside as many read-only transactions give the same counts as
    // transactions of one write. Only there do the writes take longer than the COMMITs.
    let may_autocommit = |kind: Timed| kind.is_one_each() && kind.mean_us > commits.mean_us;
    let latency = |kind: Timed, source| Ok(CommitLatency { mean_us: kind.mean_us, source });
    if commits.is_one_each() && !may_autocommit(writes) && !may_autocommit(executions) {
        latency(commits, CommitStatement::Commit)
    } else if commits.is_rare() && writes.is_one_each() {
        latency(writes, CommitStatement::AutocommitWrite)
    } else if commits.is_rare() && writes.is_rare() && executions.is_one_each() {
        latency(executions, CommitStatement::PreparedStatement)
    } else if [commits, writes, executions].iter().all(|kind| kind.is_rare()) {
        Err(Untimed::NoClientCommits)
    } else {
        Err(Untimed::MixedStatements)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{TransactionSource::GtidExecuted, Transactions};

    /// For 100 transactions, from the count and mean of COMMITs, writes and executions.
    fn latency(kinds: [(f64, f64); 3]) -> Result<f64, Untimed> {
        let transactions = Transactions {
            count: 100,
            seconds: 1.0,
            source: GtidExecuted,
            exact: true,
            missed_seconds: 0.0,
        };
        let mut interval = Interval { transactions: Some(transactions), ..Interval::default() };
        let signals = [
            (Signal::Commits, Signal::CommitMicros),
            (Signal::Writes, Signal::WriteMicros),
            (Signal::Executions, Signal::ExecutionMicros),
        ];
        for ((count_signal, micros_signal), (count, mean)) in signals.into_iter().zip(kinds) {
            interval.signals.add(count_signal, count, 1.0);
            interval.signals.add(micros_signal, count * mean, 1.0);
        }
        commit_latency(&interval).map(|latency| latency.mean_us)
    }

    #[test]
    fn a_mean_is_given_only_where_it_must_be_the_commits() {
        const NONE: (f64, f64) = (0.0, 0.0);
        assert_eq!(latency([(100.0, 500.0), (300.0, 90.0), NONE]), Ok(500.0));
        assert_eq!(latency([(100.0, 500.0), (100.0, 90.0), NONE]), Ok(500.0));
        assert_eq!(latency([NONE, (100.0, 600.0), (900.0, 50.0)]), Ok(600.0));
        assert_eq!(latency([NONE, NONE, (100.0, 700.0)]), Ok(700.0));
        assert_eq!(latency([(400.0, 150.0), (100.0, 120.0), NONE]), Err(Untimed::MixedStatements));
        assert_eq!(latency([(100.0, 20.0), (100.0, 600.0), NONE]), Err(Untimed::MixedStatements));
        assert_eq!(latency([NONE; 3]), Err(Untimed::NoClientCommits));
    }
}
