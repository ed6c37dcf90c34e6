//! The metrics of the verdict, the stalls and the replica.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::page::{MetricsPage, Series};
use crate::{
    analysis,
    analysis::{Verdict, VerdictSmoother},
    model::{Cause, ChannelState, Report},
};

/// A series for each of these is there from the start, so that the first stall is an increase.
const STALL_CAUSES: [Cause; 7] = [
    Cause::Stall,
    Cause::RowLocks,
    Cause::ServerLock,
    Cause::Checkpoint,
    Cause::ReplicaAck,
    Cause::LargeTransaction,
    Cause::Rotation,
];

#[derive(Default)]
pub struct VerdictMetrics {
    judge: VerdictSmoother,
    ended: BTreeMap<Cause, EndedStalls>,
}

#[derive(Clone, Copy, Default)]
struct EndedStalls {
    count: u32,
    seconds: f64,
}

impl VerdictMetrics {
    pub fn add(&mut self, report: &Report) {
        // The start of a run has no figures.
        if report.interval.seconds == 0.0 {
            return;
        }
        self.judge.push(report);
        for cause in STALL_CAUSES {
            self.ended.entry(cause).or_default();
        }
        for stall in report.interval.stalls.iter().filter(|stall| stall.is_over) {
            let ended = self.ended.entry(stall.hold.cause()).or_default();
            ended.count += 1;
            ended.seconds += stall.seconds;
        }
    }

    pub fn write(&self, latest: &Report, page: &mut MetricsPage) {
        let Some(verdict) = self.judge.verdict() else { return };
        let causes = Cause::VARIANTS.iter().map(|&cause| of(cause, cause == verdict.cause()));
        page.gauge("verdict", "1 for what holds commits back now.", causes);
        self.write_stalls(verdict, page);

        let free = latest.interval.sightings.free_bytes.map(Series::count);
        page.gauge("free_bytes", "Free space where the data or the logs have least.", free);
        let Some(replica) = analysis::replica(&latest.interval, &latest.context) else { return };
        let lag = replica.lag_seconds.map(Series::count);
        page.gauge("replica_lag_seconds", "How far the replica is behind.", lag);
        let channels = ChannelState::VARIANTS.iter().map(|&state| {
            let count = replica.channels.iter().filter(|channel| channel.state == state).count();
            Series::count(count as u64).label("state", state.name())
        });
        page.gauge("replica_channels", "Its channels in each state.", channels);
        let queued = replica.queued().map(Series::count);
        page.gauge(
            "replica_queued_transactions",
            "What a member of a group has yet to apply.",
            queued,
        );
        page.gauge("replica_workers", "Its appliers.", replica.workers.map(Series::new));
        let busy = replica.busy_workers.map(Series::new);
        page.gauge("replica_busy_workers", "Those that are applying.", busy);
    }

    fn write_stalls(&self, verdict: &Verdict, page: &mut MetricsPage) {
        let ongoing = verdict.ongoing_stall();
        let ages = self.ended.keys().map(|&cause| {
            let stall = ongoing.filter(|stall| stall.hold.cause() == cause);
            of(cause, stall.map_or(0.0, |stall| stall.seconds))
        });
        page.gauge("stalled_seconds", "Age of the stall that goes on now, or 0.", ages);
        let counts = self.ended.iter().map(|(&cause, ended)| of(cause, ended.count));
        page.counter("stalls_total", "Stalls that have ended.", counts);
        let lengths = self.ended.iter().map(|(&cause, ended)| of(cause, ended.seconds));
        page.counter("stall_seconds_total", "How long they lasted, at least.", lengths);
    }
}

fn of(cause: Cause, value: impl Into<f64>) -> Series {
    Series::new(value).label("cause", cause.name())
}
