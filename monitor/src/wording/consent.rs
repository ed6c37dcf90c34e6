//! What the user is asked to agree to, before anything is written or changed.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Words, tuning::delay_may_serve_replicas, units};
use crate::{
    lab::{
        disk::MAX_BYTES,
        load::LoadPlan,
        tune::{Goal, Tuning},
    },
    model::Shape,
    mysql::Endpoint,
};

impl Words for LoadPlan {
    fn words(&self) -> String {
        let mut warning = format!(
            "The load creates the table {}.products on {}, inserts into it, and drops it \
             afterwards. Its writes reach the binlog and any replicas, and compete with the \
             server's other work.",
            self.schema, self.endpoint
        );
        if let Some(cluster) = self.cluster {
            warning += &format!(
                " This server is in a {cluster} cluster: every node applies these writes, and \
                 flow control can slow them all."
            );
        }
        warning
    }
}

pub fn start_load(plan: &LoadPlan, shape: Shape) -> String {
    format!("{} Start {}?", plan.words(), shape.words())
}

pub fn unlock_settings(endpoint: &Endpoint) -> String {
    format!(
        "Unlock the settings of {endpoint}? The keys then change them for every client, with SET \
         GLOBAL, and too long a delay slows every commit. The originals are put back on exit."
    )
}

pub fn tune(endpoint: &Endpoint, budget: Duration, applies: bool, tuning: &Tuning) -> String {
    let (baseline, is_for_a_replica) = (tuning.evidence.baseline, tuning.goal == Goal::Replica);
    let may_serve = delay_may_serve_replicas(tuning.has_replicas)
        .filter(|_| baseline.waits(baseline.current) && !is_for_a_replica);
    let first = tuning.other_cure.as_deref().or(may_serve).map(|first| format!("{first} "));
    let changes = match is_for_a_replica {
        true => "tries commit delays of up to 20ms, for 3s each, on",
        false => "changes the group-commit settings of",
    };
    let afterwards = if applies && is_for_a_replica {
        "leaves the recommended one in force"
    } else if applies {
        "leaves the recommended ones in force, even if they cost up to half of the \
         throughput with fewer clients"
    } else {
        "puts the originals back"
    };
    format!(
        "{}For up to {}, the tuner {changes} {endpoint}, which can slow \
         every commit there, and then {afterwards}.",
        first.unwrap_or_default(),
        humantime::format_duration(budget)
    )
}

/// `files` are in order, the newest first.
pub fn remove_recordings(directory: &Path, files: &[PathBuf], bytes: u64) -> String {
    let newest = files.first().and_then(|file| file.file_name()).unwrap_or_default();
    format!(
        "These limits would remove {} ({}) from {}: {} and all before it.",
        units::counted(files.len() as u64, "recording"),
        units::bytes(bytes as f64),
        directory.display(),
        newest.display()
    )
}

pub fn disk(directory: &Path, duration: Duration) -> String {
    format!(
        "For about {:.0}s, this syncs as fast as it can in {}, on up to {} MiB of scratch files \
         that it then removes. Anything else on that disk will slow down.",
        duration.as_secs_f64(),
        directory.display(),
        MAX_BYTES >> 20
    )
}
