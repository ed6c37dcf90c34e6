//! Running totals for Prometheus. Metric names are a promise: add, never rename.
//!
//! Labels come only from fixed sets, apart from the server's version. A figure that is unknown has
//! no sample.

mod deep;
mod histogram;
mod page;
mod signals;
mod verdict;

use std::collections::BTreeMap;

use deep::CommitMetrics;
use histogram::durations;
pub use page::CONTENT_TYPE;
use page::{MetricsPage, Series};
use strum::VariantArray;
use verdict::VerdictMetrics;

use super::json::mode_name;
use crate::{
    model::{Mode, Notice, Report, Role, Signals, SyncStats, Waits},
    wording,
};

#[derive(Default)]
pub struct Metrics {
    /// `None` when no recording was asked for.
    pub is_recording: Option<bool>,
    transactions: u64,
    lost: u64,
    gap_seconds: f64,
    roles: BTreeMap<Role, SyncStats>,
    signals: Signals,
    commits: CommitMetrics,
    verdict: VerdictMetrics,
    /// Gives the gauges, and says which of the totals are known now.
    latest: Report,
}

impl Metrics {
    pub fn add(&mut self, report: &Report) {
        let interval = &report.interval;
        self.gap_seconds += interval.gap_seconds;
        if let Some(transactions) = &interval.transactions {
            self.transactions += transactions.count;
        }
        if interval.traced().is_some() {
            // Present from the start, so that a role's first error is an increase.
            for &role in Role::VARIANTS {
                self.roles.entry(role).or_default();
            }
        }
        if let Some(syncs) = &interval.syncs {
            self.lost += syncs.lost;
            for (role, stats) in syncs.by_role() {
                self.roles.entry(role).or_default().merge(&stats);
            }
        }
        self.commits.add(interval.commits.as_ref());
        self.signals.merge(&interval.signals);
        self.verdict.add(report);
        self.latest = report.clone();
    }

    pub fn render(&self) -> String {
        let mut page = MetricsPage::default();
        self.write_info(&mut page);
        self.write_state(&mut page);
        let recording = self.is_recording.map(Series::new);
        page.gauge("recording", "0 while the recording does not reach its disk.", recording);
        self.write_transactions(&mut page);
        self.write_sync_counts(&mut page);
        self.write_traced_syncs(&mut page);
        let gap = Series::new(self.gap_seconds);
        page.counter("gap_seconds_total", "Time for which some figure is unknown.", [gap]);
        self.commits.write(self.latest.interval.commits.as_ref(), &mut page);
        self.write_settings(&mut page);
        signals::write(&self.latest.interval.signals, &self.signals, &mut page);
        self.verdict.write(&self.latest, &mut page);
        page.0
    }

    fn write_info(&self, page: &mut MetricsPage) {
        let Report { interval, context } = &self.latest;
        let server = context.server.as_ref().map(wording::server::product);
        let source = interval.transactions.as_ref().map(|counted| counted.source.name());
        let info = Series::new(1)
            .label("mode", mode_name(context.mode))
            .label("server", &server.unwrap_or_default())
            .label("transactions_source", source.unwrap_or_default());
        page.gauge("info", "What is watched, and how.", [info]);
    }

    fn write_state(&self, page: &mut MetricsPage) {
        let Report { interval, context } = &self.latest;
        let has_notice = |is_it: fn(&Notice) -> bool| context.notices.iter().any(is_it);
        let is_up = match context.server {
            Some(_) => !context.settings_are_stale,
            // With --no-sql, the process is all that can be known of it.
            None => {
                context.pid.is_some()
                    && !has_notice(|notice| {
                        matches!(
                            notice,
                            Notice::NoConnection { .. }
                                | Notice::NotAnswering
                                | Notice::OtherServer { .. }
                        )
                    })
            }
        };
        page.gauge("up", "1 while the server answers.", [Series::new(is_up)]);
        let is_wanted = context.mode == Mode::Ebpf
            || has_notice(|notice| matches!(notice, Notice::CountersOnly { .. }));
        let is_tracing = interval.traced().is_some_and(|syncs| !syncs.missed_some);
        let tracing = (is_wanted && interval.seconds > 0.0).then(|| Series::new(is_tracing));
        page.gauge("tracing", "0 while the server's syncs should be traced, and are not.", tracing);
    }

    fn write_transactions(&self, page: &mut MetricsPage) {
        let Some(latest) = &self.latest.interval.transactions else { return };
        let (total, exact) = (Series::count(self.transactions), Series::new(latest.exact));
        page.counter("transactions_total", "Committed write transactions.", [total]);
        page.gauge("transactions_exact", "0 when transactions are approximate.", [exact]);
    }

    fn write_sync_counts(&self, page: &mut MetricsPage) {
        let Some(latest) = &self.latest.interval.syncs else { return };
        let counts = self.by_role(|stats| stats.count);
        page.counter("syncs_total", "Syncs, the failed ones included.", counts);
        let complete = Series::new(!latest.partial && !latest.is_lower_bound());
        page.gauge("syncs_complete", "0 when some syncs are missing from the counts.", [complete]);
    }

    fn write_traced_syncs(&self, page: &mut MetricsPage) {
        let interval = &self.latest.interval;
        if interval.traced().is_none() {
            return;
        }
        page.counter("sync_errors_total", "Syncs that failed.", self.by_role(|stats| stats.errors));
        page.histogram("sync_duration_seconds", "How long syncs took.", self.histograms());
        page.counter("sync_wait_seconds_total", "Time that syncs spent waiting.", self.waits());
        let oldest_ns = interval.in_flight.first().map_or(0, |call| call.age_ns);
        let (oldest, lost) = (Series::new(oldest_ns as f64 / 1e9), Series::count(self.lost));
        page.gauge("oldest_in_flight_seconds", "Age of the oldest unfinished sync.", [oldest]);
        page.counter("lost_events_total", "Syncs that happened but were not counted.", [lost]);
    }

    fn write_settings(&self, page: &mut MetricsPage) {
        let context = &self.latest.context;
        let Some(settings) = context.settings_in_force() else { return };
        let mut durable = Vec::new();
        if let Some(is_durable) = settings.redo_is_durable() {
            durable.push(Series::new(is_durable).label("log", "redo"));
        }
        if settings.log_bin {
            durable.push(Series::new(settings.binlog_is_durable()).label("log", "binlog"));
        }
        page.gauge("durable", "1 when each commit syncs this log.", durable);
        let delay = context.commit_delay_us().map(|micros| Series::new(micros as f64 / 1e6));
        page.gauge("commit_delay_seconds", "The group-commit delay in force.", delay);
    }

    fn by_role(&self, figure: fn(&SyncStats) -> u64) -> impl Iterator<Item = Series> {
        let roles = self.roles.iter();
        roles.map(move |(role, stats)| Series::count(figure(stats)).label("role", role.name()))
    }

    fn waits(&self) -> Vec<Series> {
        let mut all = Vec::new();
        for (role, stats) in self.roles.iter().filter(|(_, stats)| stats.time().is_some()) {
            let Waits { for_cpu_ns, for_storage_ns, .. } = stats.waits;
            for (awaited, nanos) in [("cpu", for_cpu_ns), ("storage", for_storage_ns)] {
                let seconds = Series::new(nanos as f64 / 1e9);
                all.push(seconds.label("role", role.name()).label("on", awaited));
            }
        }
        all
    }

    fn histograms(&self) -> Vec<Series> {
        let mut all = Vec::new();
        for (role, SyncStats { count, histogram, .. }) in &self.roles {
            if *count > 0 || Role::LOGS.contains(role) {
                all.extend(durations(histogram, |series| series.label("role", role.name())));
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_snapshot, recorded};

    fn page_after(recording: &str) -> String {
        let mut metrics = Metrics::default();
        for report in recorded(recording) {
            metrics.add(&report);
        }
        metrics.render()
    }

    #[test]
    fn the_page() {
        assert_snapshot!("metrics-traced", page_after("0.1.0/mariadb.fsr"));
        assert_snapshot!("metrics-counters", page_after("0.1.0/partial.fsr"));
    }

    #[test]
    fn every_released_metric_is_still_there_with_its_labels() {
        let page = page_after("0.1.0/mariadb.fsr");
        for released in include_str!("../../../../tests/fixtures/0.1.0/metrics.txt").lines() {
            let mut words = released.split(' ');
            let name = words.next();
            let sample = page.lines().find(|line| line.split(['{', ' ']).next() == name);
            let sample = sample.unwrap_or_else(|| panic!("{released} is gone"));
            assert!(words.all(|label| sample.contains(&format!("{label}=\""))), "{released}");
        }
    }

    #[test]
    fn unknown_figures_have_no_samples() {
        let page = Metrics::default().render();
        assert!(!page.contains("transactions_total") && !page.contains("syncs_total"), "{page}");
    }
}
