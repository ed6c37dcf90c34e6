//! The metrics of the probes on the commit path.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{
    histogram::durations,
    page::{MetricsPage, Series},
};
use crate::model::{Commits, Precision, Stage};

/// Group sizes are counted up to each power of two, as far as this one.
const LARGEST_POWER: u32 = 10;

#[derive(Default)]
pub struct CommitMetrics {
    total: Commits,
    /// Summed apart from `total`, where a stage that was blurred once is so for good.
    stage_seconds: BTreeMap<Stage, f64>,
}

impl CommitMetrics {
    pub fn add(&mut self, commits: Option<&Commits>) {
        let Some(commits) = commits else { return };
        self.total.merge(commits);
        for &stage in Stage::VARIANTS {
            let nanos = commits.nanos_in(stage).unwrap_or(0);
            *self.stage_seconds.entry(stage).or_default() += nanos as f64 / 1e9;
        }
    }

    pub fn write(&self, latest: Option<&Commits>, page: &mut MetricsPage) {
        let Some(latest) = latest else { return };
        let exact = Series::new(latest.precision() == Precision::Exact);
        page.gauge("commit_path_exact", "0 when the commit probes fail a check.", [exact]);
        let (hits, lost) = (Series::count(self.total.hits), Series::count(self.total.lost));
        page.counter("commit_probe_hits_total", "Hits of the commit probes.", [hits]);
        page.counter("commit_probe_lost_total", "Hits that were lost.", [lost]);
        // Without a binlog, commits are only counted.
        if self.total.count > 0 && self.total.groups() == 0 {
            return;
        }
        let latency = durations(&self.total.histogram, |series| series);
        page.histogram("commit_duration_seconds", "How long commits took.", latency);
        let known = self.stage_seconds.iter().filter(|(stage, _)| !latest.blurred.contains(stage));
        let stages =
            known.map(|(stage, &seconds)| Series::new(seconds).label("stage", stage.name()));
        page.counter(
            "commit_stage_seconds_total",
            "Time that commits spent in each stage.",
            stages,
        );
        page.histogram("commit_group_size", "Commits that shared a binlog sync.", self.sizes());
    }

    fn sizes(&self) -> Vec<Series> {
        let bucket = |edge: &str, groups| Series::count(groups).suffix("_bucket").label("le", edge);
        let mut all = Vec::new();
        for edge in (0..=LARGEST_POWER).map(|power| 1 << power) {
            let groups = self.total.group_sizes.range(..=edge).map(|(_, groups)| groups).sum();
            all.push(bucket(&edge.to_string(), groups));
        }
        all.push(bucket("+Inf", self.total.groups()));
        all.push(Series::count(self.total.count).suffix("_sum"));
        all.push(Series::count(self.total.groups()).suffix("_count"));
        all
    }
}
