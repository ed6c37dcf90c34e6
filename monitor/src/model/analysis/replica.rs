//! How a replica keeps up with its source.

use crate::model::{Context, Interval, Role, Signal, ratio};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Replica {
    /// Of the channel that is furthest behind. It is unknown while replication is stopped.
    pub lag_seconds: Option<u64>,
    /// Seconds of lag gained in each second, or lost if it is negative.
    pub lag_trend: Option<f64>,
    pub workers: Option<f64>,
    pub busy_workers: Option<f64>,
    pub relay_syncs_per_second: Option<f64>,
}

impl Interval {
    pub fn replica(&self, context: &Context) -> Option<Replica> {
        if !context.server.as_ref()?.replica? {
            return None;
        }
        // Only some servers count the relay log's syncs by themselves.
        let syncs = self.syncs.as_ref().filter(|syncs| {
            syncs.traced || syncs.files.keys().any(|file| file.role == Role::Relay)
        });
        Some(Replica {
            lag_seconds: self.sightings.replica_lag_seconds,
            lag_trend: self.signals.rate(Signal::LagGrowth),
            workers: self.signals.rate(Signal::Appliers),
            busy_workers: self.signals.rate(Signal::BusyAppliers),
            relay_syncs_per_second: syncs.and_then(|syncs| {
                ratio(syncs.of_roles(&[Role::Relay]).count as f64, syncs.seconds)
            }),
        })
    }
}

impl Replica {
    pub fn is_behind(self) -> bool {
        /// The server rounds its lag, so that one second may be a moment.
        const BEHIND_SECONDS: u64 = 2;

        self.lag_seconds >= Some(BEHIND_SECONDS)
    }

    /// It applies one transaction at a time, and that is not enough.
    pub(super) fn is_serial(self) -> bool {
        /// Busy workers are a mean of samples, so one that never rests reads as anything in here.
        const ONE: std::ops::Range<f64> = 0.5..1.5;
        /// Where the lag is unknown, only an applier that is hardly ever seen resting is behind.
        const TIRELESS: f64 = 0.9;

        let Some(busy) = self.busy_workers.filter(|busy| ONE.contains(busy)) else { return false };
        self.is_behind() || (self.lag_seconds.is_none() && busy >= TIRELESS)
    }
}
