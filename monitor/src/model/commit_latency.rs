//! The server's own mean time for the statement that commits.
//!
//! The server times statements by kind, and does not say which of them committed a write. A mean
//! is therefore the commits' only when the counts leave no other reading.

use super::{Interval, Signal};

/// A kind of statement may be this much more or less frequent than transactions.
const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CommitLatency {
    pub mean_us: f64,
    /// The kind of statement that was timed.
    pub source: &'static str,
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

impl Interval {
    /// The latency, or why it is unknown.
    pub fn commit_latency(&self) -> Result<CommitLatency, &'static str> {
        let transactions = self.transactions_per_second().ok_or("txn/s is unknown")?;
        let timed = |count, micros| -> Result<Timed, &str> {
            let count = self.signals.rate(count).ok_or("no statement times")?;
            let micros = self.signals.rate(micros).ok_or("no statement times")?;
            Ok(Timed { per_transaction: count / transactions, mean_us: micros / count })
        };
        let commits = timed(Signal::Commits, Signal::CommitMicros)?;
        let writes = timed(Signal::Writes, Signal::WriteMicros)?;
        let executions = timed(Signal::Executions, Signal::ExecutionMicros)?;
        if transactions == 0.0 {
            return Err("no commits");
        }

        // Autocommit writes beside as many read-only transactions give the same counts as
        // transactions of one write. Only there do the writes take longer than the COMMITs.
        let may_autocommit = |kind: Timed| kind.is_one_each() && kind.mean_us > commits.mean_us;
        let latency = |kind: Timed, source| Ok(CommitLatency { mean_us: kind.mean_us, source });
        if commits.is_one_each() && !may_autocommit(writes) && !may_autocommit(executions) {
            latency(commits, "COMMIT")
        } else if commits.is_rare() && writes.is_one_each() {
            latency(writes, "autocommit writes")
        } else if commits.is_rare() && writes.is_rare() && executions.is_one_each() {
            latency(executions, "prepared statements")
        } else if [commits, writes, executions].iter().all(|kind| kind.is_rare()) {
            Err("no client commits")
        } else {
            Err("mixed statements")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{TransactionSource::GtidExecuted, Transactions};

    /// For 100 transactions, from the count and mean of COMMITs, writes and executions.
    fn latency(kinds: [(f64, f64); 3]) -> Result<f64, &'static str> {
        let transactions =
            Transactions { count: 100, seconds: 1.0, source: GtidExecuted, exact: true };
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
        interval.commit_latency().map(|latency| latency.mean_us)
    }

    #[test]
    fn a_mean_is_given_only_where_it_must_be_the_commits() {
        const NONE: (f64, f64) = (0.0, 0.0);
        assert_eq!(latency([(100.0, 500.0), (300.0, 90.0), NONE]), Ok(500.0));
        assert_eq!(latency([(100.0, 500.0), (100.0, 90.0), NONE]), Ok(500.0));
        assert_eq!(latency([NONE, (100.0, 600.0), (900.0, 50.0)]), Ok(600.0));
        assert_eq!(latency([NONE, NONE, (100.0, 700.0)]), Ok(700.0));
        assert_eq!(latency([(400.0, 150.0), (100.0, 120.0), NONE]), Err("mixed statements"));
        assert_eq!(latency([(100.0, 20.0), (100.0, 600.0), NONE]), Err("mixed statements"));
        assert_eq!(latency([NONE; 3]), Err("no client commits"));
    }
}
