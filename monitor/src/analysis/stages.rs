//! What the measured stages of commits tell the verdict.

use super::{Wait, commit_path::CommitPath};
use crate::model::{Commits, Interval, Precision, Stage, ratio};

/// The mean commit, and the part of it that the verdict blames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StageEvidence {
    pub commit_us: f64,
    pub blamed_us: f64,
    pub queued_us: f64,
}

/// The stages that are each of these waits.
fn stages_of(wait: Wait) -> &'static [Stage] {
    match wait {
        Wait::LogSyncs => &[Stage::RedoSync, Stage::BinlogSync],
        Wait::Delay => &[Stage::Delay],
        Wait::ReplicaAck => &[Stage::ReplicaAck],
        _ => &[],
    }
}

fn micros_of(wait: Wait, commits: &Commits) -> Option<f64> {
    let stages = stages_of(wait).iter().map(|&stage| commits.micros_in(stage));
    stages.reduce(|left, right| Some(left? + right?))?
}

impl Interval {
    /// Only commits that passed every check, and that cover most of the interval, are argued from.
    pub fn trusted_commits(&self) -> Option<&Commits> {
        self.timed_commits().filter(|commits| {
            commits.precision() == Precision::Exact
                && commits.blurred.is_empty()
                && commits.seconds > self.seconds / 2.0
        })
    }

    pub(super) fn stage_evidence(&self, wait: Wait) -> Option<StageEvidence> {
        let commits = self.trusted_commits()?;
        Some(StageEvidence {
            commit_us: commits.mean_us()?,
            blamed_us: micros_of(wait, commits)?,
            queued_us: commits.micros_in(Stage::Queue)?,
        })
    }

    /// Corrects the estimated parts of a path by the measured stages.
    pub(super) fn measured(&self, estimate: CommitPath) -> Option<CommitPath> {
        let commits = self.trusted_commits()?;
        // A sync stage also lasts while the server is throttled or rotates its binlog, so it can
        // only bound the time that the traced syncs are blamed for.
        let in_syncs_us = estimate.syncing + estimate.waiting_for_cpu;
        let kept = ratio(micros_of(Wait::LogSyncs, commits)?, in_syncs_us).unwrap_or(1.0).min(1.0);
        Some(CommitPath {
            syncing: kept * estimate.syncing,
            waiting_for_cpu: kept * estimate.waiting_for_cpu,
            delay: micros_of(Wait::Delay, commits)?,
            ack: micros_of(Wait::ReplicaAck, commits)?,
            ..estimate
        })
    }
}
