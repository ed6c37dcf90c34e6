//! The tour's titles and captions. Every figure in a caption comes from the live run.

use super::{Words, figures, units};
use crate::model::{Chapter, Context, Interval, Role, ratio};

pub fn title(chapter: Chapter) -> &'static str {
    match chapter {
        Chapter::OneClient => "one client",
        Chapter::GroupCommit => "group commit",
        Chapter::WhereSyncsGo => "where the syncs go",
        Chapter::CommitDelay => "commit delay",
        Chapter::BiggerCommits => "bigger commits",
    }
}

/// `step` holds the figures since the chapter began. `None` until they are known.
pub fn caption(chapter: Chapter, step: &Interval, context: &Context) -> Option<String> {
    match chapter {
        Chapter::OneClient => one_client(step),
        Chapter::GroupCommit => group_commit(step, context),
        Chapter::WhereSyncsGo => where_syncs_go(step),
        Chapter::CommitDelay => commit_delay(step, context),
        Chapter::BiggerCommits => bigger_commits(step),
    }
}

fn one_client(step: &Interval) -> Option<String> {
    let (rate, each) = (figures::transaction_rate(step), 1.0 / step.transactions_per_sync()?);
    let Some(latency) = step.sync_latency_of(&Role::LOGS) else {
        return Some(format!("One client gets {rate} txn/s, and pays {each:.1} syncs for each."));
    };
    let (sync, napkin) = (units::micros(latency.mean), units::rate(1e6 / latency.mean));
    Some(format!(
        "A {sync} sync suggests {napkin} txn/s. At {each:.1} syncs a commit, we get {rate}."
    ))
}

fn group_commit(step: &Interval, context: &Context) -> Option<String> {
    let (rate, size) = (figures::transaction_rate(step), step.group_size(context)?.words());
    Some(format!(
        "16 clients commit in groups of {size}: {rate} txn/s on {} syncs/s.",
        figures::sync_rate(step)
    ))
}

fn where_syncs_go(step: &Interval) -> Option<String> {
    let syncs = step.syncs.as_ref()?;
    let percent = |role| ratio(100.0 * syncs.of_roles(&[role]).count as f64, syncs.count()? as f64);
    let (redo, binlog) = (percent(Role::Redo)?, percent(Role::Binlog)?);
    Some(match step.transactions_per(Role::Redo) {
        Some(_) => format!(
            "{redo:.0}% of syncs go to the redo log, {binlog:.0}% to the binlog, {:.0}% to all else.",
            100.0 - redo - binlog
        ),
        None => format!("{binlog:.0}% of syncs go to the binlog, and the rest to InnoDB."),
    })
}

fn commit_delay(step: &Interval, context: &Context) -> Option<String> {
    let (delay, size) =
        (units::micros(context.commit_delay_us()? as f64), step.group_size(context)?.words());
    let (rate, syncs) = (figures::transaction_rate(step), figures::sync_rate(step));
    Some(format!("Waiting up to {delay} makes groups of {size}: {rate} txn/s on {syncs} syncs/s."))
}

fn bigger_commits(step: &Interval) -> Option<String> {
    let load = step.load.as_ref()?;
    let size = ratio(load.rows as f64, load.transactions as f64)?;
    let rows = units::rate(ratio(load.rows as f64, step.seconds)?);
    Some(format!("{size:.0} rows a commit: {rows} rows/s on {} syncs/s.", figures::sync_rate(step)))
}
