//! The metrics of the verdict, the account, the stalls and the replica.

use std::collections::{BTreeMap, BTreeSet};

use strum::VariantArray;

use super::page::{MetricsPage, Series};
use crate::{
    analysis,
    analysis::{Verdict, VerdictSmoother, Wait},
    model::{Cause, ChannelState, Report, Signal, Stall},
};

#[derive(Default)]
pub struct VerdictMetrics {
    judge: VerdictSmoother,
    stalls: Ended,
    pauses: Ended,
    /// The sessions in each, times the seconds.
    waits: BTreeMap<Wait, f64>,
}

/// The count and the seconds, by the cause's name.
#[derive(Default)]
struct Ended(BTreeMap<&'static str, (u32, f64)>);

impl Ended {
    fn add<'a>(&mut self, stalls: impl IntoIterator<Item = &'a Stall>) {
        for stall in stalls.into_iter().filter(|stall| stall.is_over) {
            let (count, seconds) = self.0.entry(stall.finding.cause.name()).or_default();
            (*count, *seconds) = (*count + 1, *seconds + stall.seconds);
        }
    }

    /// Each cause has a series from the start, so that the first stall is an increase.
    fn series(&self) -> [Vec<Series>; 2] {
        let all = || {
            names().into_iter().map(|name| (name, self.0.get(name).copied().unwrap_or_default()))
        };
        [
            all().map(|(name, (count, _))| of(name, count)).collect(),
            all().map(|(name, (_, seconds))| of(name, seconds)).collect(),
        ]
    }
}

fn names() -> BTreeSet<&'static str> {
    Cause::VARIANTS.iter().map(|cause| cause.name()).collect()
}

impl VerdictMetrics {
    pub fn add(&mut self, report: &Report) {
        let Report { interval, context } = report;
        // The start of a run has no figures.
        if interval.seconds == 0.0 {
            return;
        }
        self.judge.push(report);
        self.stalls.add(&interval.stalls);
        self.pauses.add(&interval.pauses);
        for row in analysis::account(interval, context).rows() {
            *self.waits.entry(row.wait).or_default() += row.sessions.0 * interval.seconds;
        }
    }

    pub fn write(&self, latest: &Report, page: &mut MetricsPage) {
        let Some(verdict) = self.judge.verdict() else { return };
        let causes = Verdict::OTHER_NAMES.into_iter().chain(names());
        page.gauge(
            "verdict",
            "1 for what holds commits back now.",
            causes.map(|name| of(name, name == verdict.name())),
        );
        if analysis::account(&latest.interval, &latest.context).is_complete {
            let waits = Wait::VARIANTS.iter().map(|wait| {
                Series::new(self.waits.get(wait).copied().unwrap_or(0.0)).label("wait", wait.into())
            });
            page.counter("wait_seconds_total", "Time that writers spent in each wait.", waits);
        }
        self.write_stalls(verdict, page);
        if latest.interval.signals.get(Signal::Pauses).is_some() {
            let [counts, lengths] = self.pauses.series();
            page.counter("pauses_total", "Pauses of commits that ended within a second.", counts);
            page.counter("pause_seconds_total", "How long they lasted.", lengths);
        }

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
        let ages = names().into_iter().map(|name| {
            let stall = verdict.ongoing_stall().filter(|stall| stall.finding.cause.name() == name);
            of(name, stall.map_or(0.0, |stall| stall.seconds))
        });
        page.gauge("stalled_seconds", "Age of the stall that goes on now, or 0.", ages);
        let [counts, lengths] = self.stalls.series();
        page.counter("stalls_total", "Stalls that have ended.", counts);
        page.counter("stall_seconds_total", "How long they lasted, at least.", lengths);
    }
}

fn of(cause: &str, value: impl Into<f64>) -> Series {
    Series::new(value).label("cause", cause)
}
