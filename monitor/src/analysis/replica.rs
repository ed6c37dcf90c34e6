//! How a replica keeps up with its source.

use crate::model::{Channel, ChannelState, Context, Interval, Role, Signal, ratio};

#[derive(Clone, Debug, PartialEq)]
pub struct Replica {
    pub channels: Vec<Channel>,
    /// Of the channel that is furthest behind, beyond its intended delay.
    pub lag_seconds: Option<u64>,
    /// Seconds of lag gained in each second, or lost if it is negative.
    pub lag_trend: Option<f64>,
    pub workers: Option<f64>,
    pub busy_workers: Option<f64>,
    pub relay_syncs_per_second: Option<f64>,
}

pub fn replica(interval: &Interval, context: &Context) -> Option<Replica> {
    let channels = &interval.sightings.channels;
    // Where every member of a group is a primary, each also applies.
    let is_in_a_group = channels.iter().any(|channel| channel.name == Channel::OF_A_GROUP);
    if context.server.as_ref()?.replica != Some(true) && !is_in_a_group {
        return None;
    }
    // Only some servers count the relay log's syncs by themselves.
    let syncs = interval
        .syncs
        .as_ref()
        .filter(|syncs| syncs.traced || syncs.files.keys().any(|file| file.role == Role::Relay));
    Some(Replica {
        channels: channels.clone(),
        lag_seconds: Channel::worst_lag_seconds(channels),
        lag_trend: interval.signals.rate(Signal::LagGrowth),
        workers: interval.signals.rate(Signal::Appliers),
        busy_workers: interval.signals.rate(Signal::BusyAppliers),
        relay_syncs_per_second: syncs
            .and_then(|syncs| ratio(syncs.of_roles(&[Role::Relay]).count as f64, syncs.seconds)),
    })
}

impl Replica {
    /// A member that keeps up has a few transactions in its queue.
    pub const LONG_QUEUE: u64 = 100;

    pub fn queued(&self) -> Option<u64> {
        self.channels.iter().filter_map(|channel| channel.queued).max()
    }

    /// One with an error comes first. A server that commits while all its channels are stopped
    /// without an error has most likely been promoted.
    pub fn broken_channel(&self, is_committing: bool) -> Option<&Channel> {
        let broken = self.channels.iter().filter(|channel| channel.is_broken());
        let all_rest = self.channels.iter().all(|channel| channel.state == ChannelState::Stopped);
        let worst = broken.max_by_key(|channel| channel.error.is_some());
        worst.filter(|channel| channel.error.is_some() || !(is_committing && all_rest))
    }

    pub fn is_behind(&self) -> bool {
        /// The server rounds its lag, so that one second may be a moment.
        const BEHIND_SECONDS: u64 = 2;

        self.lag_seconds >= Some(BEHIND_SECONDS)
    }

    /// It applies one transaction at a time, and that is not enough.
    pub(super) fn is_serial(&self) -> bool {
        /// Busy workers are a mean of samples, so one that never rests reads as anything in here.
        const ONE: std::ops::Range<f64> = 0.5..1.5;
        /// Where the lag is unknown, only an applier that is hardly ever seen resting is behind.
        const TIRELESS: f64 = 0.9;

        let Some(busy) = self.busy_workers.filter(|busy| ONE.contains(busy)) else { return false };
        // A member of a group has a queue in place of a lag.
        let may_be_behind = self.lag_seconds.is_none()
            && self.queued().is_none_or(|queued| queued >= Self::LONG_QUEUE);
        self.is_behind() || (may_be_behind && busy >= TIRELESS)
    }
}
