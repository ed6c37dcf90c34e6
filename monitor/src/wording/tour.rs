//! The tour's titles and captions. Every figure in a caption comes from the live run.

use super::{Words, deep, figures, units};
use crate::{
    analysis,
    model::{Chapter, Context, Interval, Stage, ratio},
};

pub fn title(chapter: Chapter) -> &'static str {
    match chapter {
        Chapter::OneClient => "one client",
        Chapter::GroupCommit => "group commit",
        Chapter::CommitDelay => "commit delay",
        Chapter::CostOfWaiting => "what waiting costs",
        Chapter::BiggerCommits => "bigger commits",
    }
}

/// `step` holds the figures since the chapter began. `None` until they are known.
pub fn caption(chapter: Chapter, step: &Interval, context: &Context) -> Option<String> {
    match chapter {
        Chapter::OneClient => one_client(step),
        Chapter::GroupCommit => group_commit(step, context),
        Chapter::CommitDelay => commit_delay(step, context),
        Chapter::CostOfWaiting => cost_of_waiting(step, context),
        Chapter::BiggerCommits => bigger_commits(step),
    }
}

/// By the probes, or else as the load's clients see it, which includes the insert.
fn commit_time(step: &Interval) -> Option<String> {
    match step.timed_commits() {
        Some(commits) => Some(deep::time(commits, commits.mean_us())),
        None => Some(units::micros(step.load.as_ref()?.histogram.latency()?.mean)),
    }
}

fn one_client(step: &Interval) -> Option<String> {
    let (rate, each) = (figures::transaction_rate(step), commit_time(step)?);
    Some(format!("One client pays for both logs' syncs alone: {each} a commit, {rate} txn/s."))
}

fn group_commit(step: &Interval, context: &Context) -> Option<String> {
    let (rate, size) =
        (figures::transaction_rate(step), analysis::group_size(step, context)?.words());
    let each = commit_time(step)?;
    Some(format!("16 clients share them, in groups of {size}: {each} a commit, {rate} txn/s."))
}

fn commit_delay(step: &Interval, context: &Context) -> Option<String> {
    let (delay, size) = (
        units::micros(context.commit_delay_us()? as f64),
        analysis::group_size(step, context)?.words(),
    );
    let (rate, syncs) = (figures::transaction_rate(step), figures::sync_rate(step));
    Some(format!("Waiting {delay} gathers groups of {size}: {rate} txn/s on {syncs} syncs/s."))
}

fn cost_of_waiting(step: &Interval, context: &Context) -> Option<String> {
    let each = commit_time(step)?;
    let delay = match step.timed_commits() {
        Some(commits) => deep::time(commits, commits.micros_in(Stage::Delay)),
        None => format!("up to {}", units::micros(context.commit_delay_us()? as f64)),
    };
    Some(format!("Every commit pays for that: it now takes {each}, and {delay} is the delay."))
}

fn bigger_commits(step: &Interval) -> Option<String> {
    let load = step.load.as_ref()?;
    let size = ratio(load.rows as f64, load.transactions as f64)?;
    let rows = units::rate(ratio(load.rows as f64, step.seconds)?);
    Some(format!("{size:.0} rows a commit: {rows} rows/s on {} syncs/s.", figures::sync_rate(step)))
}
