//! Running totals in Prometheus's text format. Metric names are a promise: add, never rename.
//!
//! Labels come only from fixed sets, apart from the server's version. A figure that is unknown has
//! no sample. The format is 0.0.4, which every Prometheus and promtool reads; prometheus-client
//! writes only OpenMetrics.

use std::{collections::BTreeMap, fmt::Write};

use strum::VariantArray;

use crate::model::{Histogram, Mode, Report, Role, SyncStats, text};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Bucket edges are every √2 from 2^14 ns (16 µs) to 2^34 ns (17 s), which are edges of ours too.
const EDGE_DOUBLINGS: std::ops::RangeInclusive<u16> = 14..=34;

#[derive(Default)]
pub struct Metrics {
    transactions: u64,
    lost: u64,
    gap_seconds: f64,
    roles: BTreeMap<Role, SyncStats>,
    latest: Report,
}

/// A metric's samples: each one's suffix and labels, and its value.
type Samples = Vec<(String, f64)>;

impl Metrics {
    pub fn add(&mut self, report: &Report) {
        let interval = &report.interval;
        self.transactions += interval.transactions.as_ref().map_or(0, |it| it.count);
        self.gap_seconds += interval.gap_seconds;
        if let Some(syncs) = &interval.syncs {
            self.lost += syncs.lost;
            // Present from the start, so that a role's first error is an increase.
            for role in Role::VARIANTS.iter().copied().filter(|_| syncs.traced) {
                self.roles.entry(role).or_default();
            }
            for (role, stats) in syncs.by_role() {
                self.roles.entry(role).or_default().merge(&stats);
            }
        }
        self.latest = report.clone();
    }

    pub fn render(&self) -> String {
        let Report { interval, context } = &self.latest;
        let (transactions, traced) = (interval.transactions.as_ref(), interval.traced());
        let settings = context.settings_in_force();
        let one =
            |value: Option<f64>| Samples::from_iter(value.map(|value| (String::new(), value)));
        let by_role = |is_known: bool, figure: fn(&SyncStats) -> u64| -> Samples {
            let roles = self.roles.iter().filter(|_| is_known);
            roles
                .map(|(role, stats)| {
                    (format!("{{role=\"{}\"}}", role.name()), figure(stats) as f64)
                })
                .collect()
        };
        let redo = settings.and_then(|it| it.redo_is_durable()).map(|it| ("redo", it));
        let binlog = settings.filter(|it| it.log_bin).map(|it| ("binlog", it.binlog_is_durable()));
        let durable = redo
            .into_iter()
            .chain(binlog)
            .map(|(log, it)| (format!("{{log=\"{log}\"}}"), f64::from(it)));
        let oldest = interval.in_flight.first().map_or(0.0, |call| call.age_ns as f64 / 1e9);
        let info = format!(
            "{{mode=\"{}\",server=\"{}\",transactions_source=\"{}\"}}",
            if context.mode == Mode::Ebpf { "ebpf" } else { "counters" },
            escape(&context.server.as_ref().map(|server| server.product()).unwrap_or_default()),
            transactions.map_or("", |it| it.source.name())
        );

        let mut page = String::new();
        let mut family = |name: &str, kind: &str, help: &str, samples: Samples| {
            if !samples.is_empty() {
                let _ =
                    writeln!(page, "# HELP fsynctop_{name} {help}\n# TYPE fsynctop_{name} {kind}");
            }
            for (labels, value) in samples {
                let _ = writeln!(page, "fsynctop_{name}{labels} {value}");
            }
        };
        family("info", "gauge", "What is watched, and how.", vec![(info, 1.0)]);
        family(
            "transactions_total",
            "counter",
            "Committed write transactions.",
            one(transactions.map(|_| self.transactions as f64)),
        );
        family(
            "transactions_exact",
            "gauge",
            "0 when transactions are approximate.",
            one(transactions.map(|it| f64::from(it.exact))),
        );
        family(
            "syncs_total",
            "counter",
            "Syncs, the failed ones included.",
            by_role(interval.syncs.is_some(), |it| it.count),
        );
        family(
            "syncs_complete",
            "gauge",
            "0 when some syncs are missing from the counts.",
            one(interval.syncs.as_ref().map(|it| f64::from(!it.partial && !it.is_lower_bound()))),
        );
        family(
            "sync_errors_total",
            "counter",
            "Syncs that failed.",
            by_role(traced.is_some(), |it| it.errors),
        );
        family(
            "sync_duration_seconds",
            "histogram",
            "How long syncs took.",
            traced.map(|_| self.histograms()).unwrap_or_default(),
        );
        family(
            "oldest_in_flight_seconds",
            "gauge",
            "Age of the oldest unfinished sync.",
            one(traced.map(|_| oldest)),
        );
        family(
            "lost_events_total",
            "counter",
            "Syncs that happened but were not counted.",
            one(traced.map(|_| self.lost as f64)),
        );
        family(
            "gap_seconds_total",
            "counter",
            "Time for which some figure is unknown.",
            one(Some(self.gap_seconds)),
        );
        family("durable", "gauge", "1 when each commit syncs this log.", durable.collect());
        family(
            "commit_delay_seconds",
            "gauge",
            "The group-commit delay in force.",
            one(settings.and(context.commit_delay_us()).map(|it| it as f64 / 1e6)),
        );
        page
    }

    fn histograms(&self) -> Samples {
        let step = Histogram::BUCKETS_PER_DOUBLING;
        let edges = (EDGE_DOUBLINGS.start() * step..=EDGE_DOUBLINGS.end() * step)
            .step_by(usize::from(step / 2));
        let mut samples = Samples::new();
        for (role, stats) in
            self.roles.iter().filter(|(role, it)| it.count > 0 || Role::LOGS.contains(role))
        {
            let (histogram, role) = (&stats.histogram, format!("role=\"{}\"", role.name()));
            for edge in edges.clone() {
                let below = histogram
                    .buckets()
                    .iter()
                    .filter(|bucket| bucket.number < edge)
                    .map(|bucket| bucket.count)
                    .sum::<u64>();
                let seconds = Histogram::micros_at(edge.into()) / 1e6;
                samples.push((format!("_bucket{{{role},le=\"{seconds:.9}\"}}"), below as f64));
            }
            samples.push((format!("_bucket{{{role},le=\"+Inf\"}}"), histogram.count() as f64));
            samples.push((format!("_sum{{{role}}}"), histogram.sum_seconds()));
            samples.push((format!("_count{{{role}}}"), histogram.count() as f64));
        }
        samples
    }
}

fn escape(label: &str) -> String {
    text::printable(label).replace('\\', r"\\").replace('"', "\\\"")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_snapshot, recorded};

    #[test]
    fn a_servers_text_stays_inside_its_label() {
        assert_eq!(escape("8\"} 1\nevil{a=\"\\"), r#"8\"} 1\\nevil{a=\"\\"#);
    }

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
        for released in include_str!("../../../tests/fixtures/0.1.0/metrics.txt").lines() {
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
