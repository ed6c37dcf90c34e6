//! The commits of a stretch of time, as the probes saw them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Group, Stage};
use crate::model::{Histogram, Precision, ratio};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commits {
    /// The time for which the probes were on.
    pub seconds: f64,
    pub count: u64,
    /// Of those that were seen from start to end.
    pub histogram: Histogram,
    /// They add up to the histogram's sum.
    pub stage_ns: BTreeMap<Stage, u64>,
    /// The stages that could not be told apart.
    pub blurred: BTreeSet<Stage>,
    /// How many groups there were of each size.
    pub group_sizes: BTreeMap<u32, u64>,
    pub hits: u64,
    pub lost: u64,
    /// Some check has failed.
    pub is_in_doubt: bool,
}

impl Commits {
    pub fn add(&mut self, group: &Group) {
        self.count += u64::from(group.size);
        *self.group_sizes.entry(group.size).or_default() += 1;
        for commit in &group.commits {
            self.histogram.record(commit.nanos());
            for span in &commit.spans {
                *self.stage_ns.entry(span.stage).or_default() += span.time.end - span.time.start;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.seconds += other.seconds;
        self.count += other.count;
        self.histogram.merge(&other.histogram);
        for (&stage, &nanos) in &other.stage_ns {
            let sum = self.stage_ns.entry(stage).or_default();
            *sum = sum.saturating_add(nanos);
        }
        self.blurred.extend(&other.blurred);
        for (&size, groups) in &other.group_sizes {
            *self.group_sizes.entry(size).or_default() += groups;
        }
        self.hits += other.hits;
        self.lost += other.lost;
        self.is_in_doubt |= other.is_in_doubt;
    }

    pub fn precision(&self) -> Precision {
        if self.is_in_doubt || self.lost > 0 { Precision::Approximate } else { Precision::Exact }
    }

    pub fn groups(&self) -> u64 {
        self.group_sizes.values().sum()
    }

    pub fn mean_group_size(&self) -> Option<f64> {
        let members = self.group_sizes.iter().map(|(&size, &groups)| size as f64 * groups as f64);
        ratio(members.sum(), self.groups() as f64)
    }

    pub fn mean_us(&self) -> Option<f64> {
        ratio(self.histogram.sum_ns() as f64 / 1e3, self.histogram.count() as f64)
    }

    /// Over all commits. The time of the blurred stages is in `Other`.
    pub fn nanos_in(&self, stage: Stage) -> Option<u64> {
        let nanos = |stage: &Stage| self.stage_ns.get(stage).copied().unwrap_or(0);
        match stage {
            Stage::Other => {
                Some(self.blurred.iter().map(nanos).fold(nanos(&stage), u64::saturating_add))
            }
            _ if self.blurred.contains(&stage) => None,
            _ => Some(nanos(&stage)),
        }
    }

    /// The mean commit's time in a stage.
    pub fn micros_in(&self, stage: Stage) -> Option<f64> {
        ratio(self.nanos_in(stage)? as f64 / 1e3, self.histogram.count() as f64)
    }
}
