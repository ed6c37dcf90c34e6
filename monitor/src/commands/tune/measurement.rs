//! What the tuner needs to know of one trial's interval.

use anyhow::{Context, Result};

use crate::{
    analysis,
    lab::tune::Measurement,
    model::{Report, Role, Signal, Syncs, ratio},
};

pub fn measurement(Report { interval, context }: &Report) -> Result<Measurement> {
    let load = interval.load.as_ref();
    let counted = interval.transactions.as_ref().map(|transactions| transactions.count);
    let transactions = load.map(|load| load.transactions).or(counted);
    let transactions = transactions.context("the server's transactions are unknown")? as f64;
    let syncs = interval.syncs.as_ref().filter(|syncs| !syncs.has_holes()).and_then(Syncs::count);
    let of_a_log = |role| {
        let counted = interval.syncs.as_ref().filter(|syncs| !syncs.has_holes())?.of_roles(&[role]);
        ratio(counted.count as f64, transactions)
            .filter(|_| counted.count > 0 || interval.traced().is_some())
    };
    let own_commits = analysis::trusted_commits(interval).map(|commits| &commits.histogram);
    let latencies = load.map(|load| &load.histogram).or(own_commits);
    Ok(Measurement {
        end_unix_ms: interval.end_unix_ms,
        seconds: interval.seconds,
        per_second: ratio(transactions, interval.seconds).context("a trial took no time")?,
        p99_us: latencies.and_then(|histogram| histogram.latency()).map(|latency| latency.p99),
        syncs_per_transaction: syncs.and_then(|syncs| ratio(syncs as f64, transactions)),
        log_syncs: Role::LOGS.map(of_a_log),
        commit_us: analysis::mean_commit_us(interval).filter(|_| load.is_none()),
        writers: interval.signals.rate(Signal::ActiveWriters),
        is_lagging: analysis::replica(interval, context).is_some_and(|replica| replica.is_behind()),
    })
}
