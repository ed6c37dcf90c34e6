//! A replica, and its channels.

use super::{
    Words,
    units::{count, counted, length},
};
use crate::{
    analysis::Replica,
    model::{Channel, ChannelState},
};

impl Words for Channel {
    fn words(&self) -> String {
        let name = match &*self.name {
            "" => "replication".into(),
            Self::OF_A_GROUP => "group replication".into(),
            Self::OF_MARIADB_NAMED => "a named connection".into(),
            name => format!("replication of the channel {name}"),
        };
        let state = match self.state {
            ChannelState::Running => "runs",
            ChannelState::Connecting => "cannot reach its source",
            ChannelState::Stopped => "has stopped",
            ChannelState::Unknown => "is in an unknown state",
        };
        let error = self.error.map(|code| format!(" (error {code})"));
        format!("{name} {state}{}", error.unwrap_or_default())
    }
}

impl Replica {
    pub(super) fn lag_words(&self) -> Option<String> {
        /// The lag is in whole seconds, so that a smaller trend may be its rounding.
        const STEADY: f64 = 0.25;

        let trend = match self.lag_trend {
            Some(trend) if trend >= STEADY => " and falling back",
            Some(trend) if trend <= -STEADY => " and catching up",
            _ => "",
        };
        Some(format!("{}s behind{trend}", self.lag_seconds?))
    }
}

impl Words for Replica {
    fn words(&self) -> String {
        let mut parts = Vec::from_iter(self.broken_channel(false).map(Words::words));
        parts.extend(match (self.lag_seconds, self.queued()) {
            (Some(0), _) => Some("up to date".into()),
            (Some(_), _) => self.lag_words(),
            (None, Some(queued)) => Some(format!("{} in its queue", count(queued))),
            (None, None) => parts.is_empty().then(|| "lag unknown".into()),
        });
        let delay = self.channels.iter().map(|channel| channel.delay_seconds).max();
        let delay = delay.filter(|&seconds| seconds > 0);
        parts.extend(
            delay.map(|seconds| format!("not counting a set delay of {}", length(seconds as f64))),
        );
        parts.extend(self.workers.zip(self.busy_workers).map(|(workers, busy)| {
            format!("{busy:.1} of {} busy", counted(workers.round() as u64, "worker"))
        }));
        parts.join(", ")
    }
}
