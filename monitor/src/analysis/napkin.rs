//! The napkin estimate: if each transaction paid for one log sync, a second would hold one over the
//! sync's latency of them. Group commit is what lets the measured rate exceed that.

use super::GroupSize;
use crate::model::{Context, Interval, Precision, Risk, Role};

#[derive(Debug, PartialEq)]
pub enum Napkin {
    /// These let commits return without a sync, so there is no ceiling.
    NoWait(Vec<Risk>),
    Untraced(Option<Grouping>),
    NoLogSyncs,
    Estimate {
        log_sync_us: f64,
        per_second: f64,
        measured: Option<Measured>,
    },
}

#[derive(Debug, PartialEq)]
pub struct Measured {
    /// The measured rate over the estimate.
    pub factor: f64,
    pub precision: Precision,
    pub grouping: Grouping,
}

/// What parts the measured rate from the estimate.
#[derive(Debug, PartialEq)]
pub struct Grouping {
    pub size: GroupSize,
    pub log_syncs_each: Option<f64>,
}

pub fn napkin(interval: &Interval, context: &Context) -> Napkin {
    if let Some(settings) = &context.settings
        && !settings.commits_wait_for_syncs()
    {
        return Napkin::NoWait(settings.durability_risks());
    }
    let grouping = grouping(interval, context);
    if interval.traced().is_none() {
        return Napkin::Untraced(grouping);
    }
    let Some(latency) = interval.sync_latency_of(&Role::LOGS) else { return Napkin::NoLogSyncs };
    let per_second = 1e6 / latency.mean;
    let measured = interval.transactions_per_second().zip(grouping).map(|(rate, grouping)| {
        Measured { factor: rate / per_second, precision: interval.ratio_precision(), grouping }
    });
    Napkin::Estimate { log_sync_us: latency.mean, per_second, measured }
}

fn grouping(interval: &Interval, context: &Context) -> Option<Grouping> {
    let size = super::groups::group_size(interval, context)?;
    let groups = interval.paired.transactions as f64 / size.mean;
    let syncs_of = |role| interval.paired.syncs.get(&role).map(|&count| count as f64);
    let binlog = syncs_of(Role::Binlog).unwrap_or(0.0);
    // Some servers' counters cannot tell redo syncs from others.
    let log_syncs_each = syncs_of(Role::Redo).map(|redo| (redo + binlog) / groups);
    Some(Grouping { size, log_syncs_each })
}
