//! The verdict, the account, the stalls, and the state of the replica and the host.

use serde::Serialize;

use super::{
    accounts::WhoJson,
    rounded,
    signals::{SignalsJson, of_section},
};
use crate::{
    analysis,
    analysis::{Replica, Row, Verdict},
    model::{Channel, Context, Interval, Section, Signal, Stall},
    wording,
    wording::{Words, units},
};

#[derive(Serialize)]
pub struct VerdictJson {
    cause: &'static str,
    text: String,
    remedy: Option<String>,
    since: String,
    until: Option<String>,
    who: Option<WhoJson>,
}

#[derive(Serialize)]
pub struct StallJson {
    time: String,
    seconds: f64,
    seconds_exact: bool,
    ended: bool,
    cause: &'static str,
    text: String,
    who: Option<WhoJson>,
}

#[derive(Serialize)]
pub struct WaitJson {
    wait: &'static str,
    sessions: f64,
    basis: &'static str,
}

#[derive(Serialize)]
pub struct ReplicaJson {
    lag_seconds: Option<u64>,
    lag_trend: Option<f64>,
    workers: Option<f64>,
    busy_workers: Option<f64>,
    relay_syncs_per_second: Option<f64>,
    channels: Vec<ChannelJson>,
}

#[derive(Serialize)]
struct ChannelJson {
    name: String,
    state: &'static str,
    error: Option<u64>,
    delay_seconds: u64,
    lag_seconds: Option<u64>,
    queued_transactions: Option<u64>,
}

#[derive(Serialize)]
pub struct HostJson {
    #[serde(flatten)]
    signals: SignalsJson,
    throttled_ratio: Option<f64>,
    server_write_ratio: Option<f64>,
    free_bytes: Option<u64>,
}

impl VerdictJson {
    pub fn new(verdict: &Verdict, context: &Context) -> Self {
        Self {
            cause: verdict.name(),
            text: wording::verdict::text(verdict, context, &wording::Clock::UTC),
            remedy: wording::remedy(verdict, context),
            since: units::timestamp(verdict.since_unix_ms),
            until: verdict.until_unix_ms.map(units::timestamp),
            who: verdict.state.who().map(WhoJson::new),
        }
    }
}

impl WaitJson {
    pub fn new(Row { wait, sessions, basis }: Row) -> Self {
        Self { wait: wait.into(), sessions: rounded(sessions.0), basis: basis.into() }
    }
}

impl StallJson {
    pub fn new(stall: &Stall) -> Self {
        Self {
            time: units::timestamp(stall.start_unix_ms),
            seconds: rounded(stall.seconds),
            seconds_exact: stall.is_exact,
            ended: stall.is_over,
            cause: stall.finding.cause.name(),
            text: stall.words(),
            who: stall.finding.who.as_ref().map(WhoJson::new),
        }
    }
}

impl ReplicaJson {
    pub fn new(replica: Replica) -> Self {
        Self {
            lag_seconds: replica.lag_seconds,
            lag_trend: replica.lag_trend.map(rounded),
            workers: replica.workers.map(rounded),
            busy_workers: replica.busy_workers.map(rounded),
            relay_syncs_per_second: replica.relay_syncs_per_second.map(rounded),
            channels: replica.channels.into_iter().map(ChannelJson::new).collect(),
        }
    }
}

impl ChannelJson {
    fn new(Channel { name, state, error, delay_seconds, lag_seconds, queued }: Channel) -> Self {
        Self {
            name,
            state: state.name(),
            error,
            delay_seconds,
            lag_seconds,
            queued_transactions: queued,
        }
    }
}

impl HostJson {
    pub fn new(interval: &Interval) -> Self {
        let signals = &interval.signals;
        Self {
            signals: of_section(Section::Host, signals),
            throttled_ratio: signals
                .per(Signal::ThrottledPeriods, Signal::QuotaPeriods)
                .map(rounded),
            server_write_ratio: analysis::share_of_device_writes(interval).map(rounded),
            free_bytes: interval.sightings.free_bytes,
        }
    }
}
