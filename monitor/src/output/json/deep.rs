//! The section on single commits, from the probes on the commit path.

use serde::{Serialize, Serializer};
use strum::VariantArray;

use super::{LatencyJson, rounded, syncs::BucketJson};
use crate::model::{Commits, Precision, Stage};

#[derive(Serialize)]
pub struct CommitPathJson {
    seconds: f64,
    commits: u64,
    timed: u64,
    exact: bool,
    latency_us: Option<LatencyJson>,
    histogram: Vec<BucketJson>,
    stages_us: StagesJson,
    group_sizes: Vec<GroupSizeJson>,
    hits: u64,
    lost_events: u64,
}

/// An object with a member for each stage.
struct StagesJson(Vec<(Stage, Option<f64>)>);

#[derive(Serialize)]
struct GroupSizeJson {
    size: u32,
    count: u64,
}

impl CommitPathJson {
    pub fn new(commits: &Commits) -> Self {
        let stage = |&stage| (stage, commits.micros_in(stage).map(rounded));
        let size = |(&size, &count)| GroupSizeJson { size, count };
        Self {
            seconds: commits.seconds,
            commits: commits.count,
            timed: commits.histogram.count(),
            exact: commits.precision() == Precision::Exact,
            latency_us: commits.histogram.latency().map(LatencyJson::new),
            histogram: BucketJson::list(&commits.histogram),
            stages_us: StagesJson(Stage::VARIANTS.iter().map(stage).collect()),
            group_sizes: commits.group_sizes.iter().map(size).collect(),
            hits: commits.hits,
            lost_events: commits.lost,
        }
    }
}

impl Serialize for StagesJson {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(stage, micros)| (stage.name(), micros)))
    }
}
