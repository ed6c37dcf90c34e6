//! What the tuner needs to know of one trial's interval.

use anyhow::{Context, Result};

use crate::{
    analysis,
    lab::tune::Measurement,
    model::{Interval, Report, Role, Signal, Stage, Syncs, ratio},
};

pub fn measurement(Report { interval, context }: &Report) -> Result<Measurement> {
    let load = interval.load.as_ref();
    let counted = interval.transactions.as_ref().map(|transactions| transactions.count);
    let transactions = load.map(|load| load.transactions).or(counted);
    let transactions = transactions.context("the server's transactions are unknown")? as f64;
    let syncs = interval.syncs.as_ref().filter(|syncs| !syncs.has_holes()).and_then(Syncs::count);
    let probed = analysis::trusted_commits(interval);
    let own_commits = probed.filter(|_| load.is_none());
    let latencies = load.map(|load| &load.histogram).or(own_commits.map(|own| &own.histogram));
    let group_size = probed.and_then(|commits| commits.mean_group_size());
    Ok(Measurement {
        seconds: interval.seconds,
        per_second: ratio(transactions, interval.seconds).context("a trial took no time")?,
        p99_us: latencies.and_then(|histogram| histogram.latency()).map(|latency| latency.p99),
        syncs_per_transaction: syncs.and_then(|syncs| ratio(syncs as f64, transactions)),
        commit_us: own_commits.and_then(|commits| commits.mean_us()),
        writers: interval.signals.rate(Signal::ActiveWriters),
        group_size: group_size.or(analysis::group_size(interval, context).map(|size| size.mean)),
        sync_us: longest_shared_step_us(interval),
        is_lagging: analysis::replica(interval, context).is_some_and(|replica| replica.is_behind()),
    })
}

fn longest_shared_step_us(interval: &Interval) -> Option<f64> {
    let Some(commits) = analysis::trusted_commits(interval) else {
        return interval.sync_latency_of(&Role::LOGS).map(|latency| latency.mean);
    };
    let stages = [Stage::RedoSync, Stage::BinlogSync, Stage::ReplicaAck];
    stages.into_iter().filter_map(|stage| commits.micros_in(stage)).reduce(f64::max)
}
