//! Keeps track of a replica's channels, and asks about them as seldom as will do.
//!
//! The question waits for a stalled applier while it holds the receiver's lock. The receiver then
//! stops too, and with it the acknowledgements for which a semi-sync source waits.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    named_connections::NamedConnections,
    optional::{Deadline, OptionalQueries, Unanswered, Validity},
    replication,
};
use crate::{
    host::Process,
    model::{Channel, Flavor, ratio},
    mysql::{NamedValues, Profile, statements},
};

const ON_A_REPLICA: Validity = Validity::For(Duration::from_secs(5));
const ELSEWHERE: Validity = Validity::For(Duration::from_secs(10));
/// An older lag is no longer the present one.
const STALE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct ChannelWatch {
    /// `None` when the account may not ask.
    pub is_replica: Option<bool>,
    /// Seconds of lag gained in a second, between the last two answers.
    lag_trend: Option<f64>,
    named: NamedConnections,
    of_sources: Vec<Channel>,
    of_the_group: Option<Channel>,
    answered_at: Option<Instant>,
    group_answered_at: Option<Instant>,
}

impl ChannelWatch {
    /// `process` is the server's, if that is local.
    pub fn new(profile: &Profile, process: Option<&Process>) -> Self {
        let process = process.filter(|_| profile.flavor() == Flavor::MariaDB).cloned();
        Self { named: NamedConnections::of(process), ..Self::default() }
    }

    /// Sends only what is due. Do not call it while the appliers are stuck.
    pub async fn update(
        &mut self,
        queries: &mut OptionalQueries,
        profile: &Profile,
        status: &NamedValues,
        deadline: Deadline,
    ) {
        let is_applying = status.is_on("slaves_running");
        let validity =
            if is_applying || self.is_replica == Some(true) { ON_A_REPLICA } else { ELSEWHERE };
        let mut has_source = None;
        for &statement in replication::channel_statements(profile) {
            match queries.ask(statement, validity, deadline).await {
                Ok(rows) => {
                    let answered_at = queries.answered_at(statement);
                    if answered_at != self.answered_at {
                        let mut channels = replication::channels(&rows);
                        channels
                            .extend(self.named.channels(&rows, profile, status, deadline).await);
                        self.adopt(channels, answered_at);
                    }
                    has_source = Some(!self.of_sources.is_empty());
                }
                Err(Unanswered::Late) => has_source = self.is_replica,
                Err(Unanswered::Refused) => continue,
            }
            break;
        }

        let mut is_secondary = false;
        if profile.variables.has("group_replication_group_name") && profile.version >= (8, 0, 0) {
            let rows = queries.ask(statements::GROUP_MEMBER, ON_A_REPLICA, deadline).await;
            let unseen =
                || (Channel { name: Channel::OF_A_GROUP.into(), ..Channel::default() }, false);
            let member = match rows {
                Ok(rows) => replication::group_channel(&rows, profile),
                Err(_) => profile.cluster().map(|_| unseen()),
            };
            self.group_answered_at = queries.answered_at(statements::GROUP_MEMBER);
            is_secondary = member.as_ref().is_some_and(|&(_, is_secondary)| is_secondary);
            self.of_the_group = member.map(|(channel, _)| channel);
        }
        self.is_replica = if is_applying || is_secondary { Some(true) } else { has_source };
    }

    fn adopt(&mut self, channels: Vec<Channel>, answered_at: Option<Instant>) {
        let trend = || {
            let [before, now] =
                [&self.of_sources, &channels].map(|all| Channel::worst_lag_seconds(all));
            ratio(now? as f64 - before? as f64, (answered_at? - self.answered_at?).as_secs_f64())
        };
        // The first two answers may come within a moment, in which a lag is only rounded.
        let is_apart = answered_at
            .zip(self.answered_at)
            .is_some_and(|(now, then)| (now - then).as_secs() >= 1);
        self.lag_trend = trend().filter(|_| is_apart);
        (self.of_sources, self.answered_at) = (channels, answered_at);
    }

    pub fn lag_trend(&self) -> Option<f64> {
        self.lag_trend.filter(|_| !is_stale(self.answered_at))
    }

    pub fn channels(&self) -> Vec<Channel> {
        let of_sources =
            self.of_sources.iter().map(|channel| at_present(channel, self.answered_at));
        of_sources
            .chain(
                self.of_the_group.iter().map(|channel| at_present(channel, self.group_answered_at)),
            )
            .collect()
    }
}

fn is_stale(answered_at: Option<Instant>) -> bool {
    answered_at.is_none_or(|then| then.elapsed() > STALE)
}

fn at_present(channel: &Channel, answered_at: Option<Instant>) -> Channel {
    match is_stale(answered_at) {
        true => Channel {
            name: channel.name.clone(),
            delay_seconds: channel.delay_seconds,
            ..Channel::default()
        },
        false => channel.clone(),
    }
}
