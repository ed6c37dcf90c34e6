//! The figures of the probes on the commit path.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    histogram::{StoredHistogram, plausible},
    names::{StoredName, stage_named},
};
use crate::model::{Commits, Stage};

#[derive(Serialize, Deserialize)]
pub struct StoredCommits {
    seconds: f64,
    count: u64,
    histogram: StoredHistogram,
    stage_ns: BTreeMap<String, u64>,
    blurred: Vec<String>,
    group_sizes: BTreeMap<u32, u64>,
    hits: u64,
    lost: u64,
    is_in_doubt: bool,
}

impl StoredCommits {
    pub fn new(commits: &Commits) -> Self {
        let name = |stage: &Stage| stage.stored_name().into();
        Self {
            seconds: commits.seconds,
            count: commits.count,
            histogram: StoredHistogram::new(&commits.histogram),
            stage_ns: commits.stage_ns.iter().map(|(stage, &nanos)| (name(stage), nanos)).collect(),
            blurred: commits.blurred.iter().map(name).collect(),
            group_sizes: commits.group_sizes.clone(),
            hits: commits.hits,
            lost: commits.lost,
            is_in_doubt: commits.is_in_doubt,
        }
    }

    pub fn read(self) -> Result<Commits> {
        let mut stage_ns = BTreeMap::<_, u64>::new();
        for (name, nanos) in self.stage_ns {
            let sum = stage_ns.entry(stage_named(&name)).or_default();
            *sum = sum.saturating_add(nanos);
        }
        plausible(self.group_sizes.values().copied().fold(0, u64::saturating_add))?;
        let blurred = self.blurred.iter().map(|name| stage_named(name));
        Ok(Commits {
            seconds: self.seconds,
            count: plausible(self.count)?,
            histogram: self.histogram.read()?,
            stage_ns,
            blurred: blurred.filter(|&stage| stage != Stage::Other).collect(),
            group_sizes: self.group_sizes,
            hits: plausible(self.hits)?,
            lost: plausible(self.lost)?,
            is_in_doubt: self.is_in_doubt,
        })
    }
}
