//! The demo's story in five steps. Every figure in a caption comes from the live run.

use super::Page;
use crate::model::{Context, Interval, Role, ratio, text};

pub struct TourStep {
    /// Also the step's mark on the chart.
    pub title: &'static str,
    pub clients: u32,
    pub commit_size: u32,
    pub has_delay: bool,
    pub page: Page,
    pub caption: fn(&Interval, &Context) -> Option<String>,
}

const CROWD: TourStep = TourStep {
    title: "group commit",
    clients: 16,
    commit_size: 1,
    has_delay: false,
    page: Page::Stage,
    caption: group_commit,
};

pub const TOUR: [TourStep; 5] = [
    TourStep { title: "one client", clients: 1, caption: one_client, ..CROWD },
    CROWD,
    TourStep { title: "where the syncs go", page: Page::Files, caption: destinations, ..CROWD },
    TourStep { title: "commit delay", has_delay: true, caption: commit_delay, ..CROWD },
    TourStep { title: "bigger commits", commit_size: 32, caption: bigger_commits, ..CROWD },
];

fn one_client(step: &Interval, _: &Context) -> Option<String> {
    let (rate, each) = (step.transaction_rate_text(), 1.0 / step.transactions_per_sync()?);
    let Some(latency) = step.traced().and_then(|it| it.of_roles(&Role::LOGS).histogram.latency())
    else {
        return Some(format!("One client gets {rate} txn/s, and pays {each:.1} syncs for each."));
    };
    let (sync, napkin) = (text::micros(latency.mean), text::rate(1e6 / latency.mean));
    Some(format!(
        "A {sync} sync suggests {napkin} txn/s. At {each:.1} syncs a commit, we get {rate}."
    ))
}

fn group_commit(step: &Interval, context: &Context) -> Option<String> {
    let (rate, size) = (step.transaction_rate_text(), step.group_size(context)?.text());
    Some(format!(
        "16 clients commit in groups of {size}: {rate} txn/s on {} syncs/s.",
        step.sync_rate_text()
    ))
}

fn destinations(step: &Interval, _: &Context) -> Option<String> {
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
        (text::micros(context.commit_delay_us()? as f64), step.group_size(context)?.text());
    let (rate, syncs) = (step.transaction_rate_text(), step.sync_rate_text());
    Some(format!("Waiting up to {delay} makes groups of {size}: {rate} txn/s on {syncs} syncs/s."))
}

fn bigger_commits(step: &Interval, _: &Context) -> Option<String> {
    let load = step.load.as_ref()?;
    let size = ratio(load.rows as f64, load.transactions as f64)?;
    let rows = text::rate(ratio(load.rows as f64, step.seconds)?);
    Some(format!("{size:.0} rows a commit: {rows} rows/s on {} syncs/s.", step.sync_rate_text()))
}
