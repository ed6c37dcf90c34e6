//! What is wrong with the disk or the figures right now.

use crate::model::{FileKey, InFlight, Interval};

/// Even a spinning disk takes a tenth of this for a sync.
const LONG_IN_FLIGHT_NS: u64 = 100_000_000;

#[derive(Debug, PartialEq)]
pub enum Alert {
    LongInFlight(InFlight),
    FailedSyncs { count: u64, most_on: FileKey },
    LostEvents { count: u64 },
    LostHits { count: u64 },
}

/// Worst first.
pub fn alerts(interval: &Interval) -> Vec<Alert> {
    let mut alerts = Vec::new();
    if let Some(oldest) = interval.in_flight.first()
        && oldest.age_ns >= LONG_IN_FLIGHT_NS
    {
        alerts.push(Alert::LongInFlight(oldest.clone()));
    }
    let Some(syncs) = interval.traced() else { return alerts };
    let worst = syncs.files.iter().max_by_key(|(_, stats)| stats.errors);
    if let Some((file, stats)) = worst
        && stats.errors > 0
    {
        let count = syncs.files.values().map(|stats| stats.errors).sum();
        alerts.push(Alert::FailedSyncs { count, most_on: file.clone() });
    }
    if syncs.lost > 0 {
        alerts.push(Alert::LostEvents { count: syncs.lost });
    }
    if let Some(commits) = interval.commits.as_ref().filter(|commits| commits.lost > 0) {
        alerts.push(Alert::LostHits { count: commits.lost });
    }
    alerts
}
