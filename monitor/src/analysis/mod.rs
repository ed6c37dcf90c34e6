//! What an interval's figures mean, taken together.

mod alerts;
mod breakdown;
mod commit_latency;
mod commit_path;
mod comparison;
mod cross_check;
mod groups;
mod history;
mod judge;
mod large_writes;
mod layers;
mod napkin;
mod overview;
mod pressure;
mod replica;
mod rotations;
mod stages;
mod stall_watch;
#[cfg(test)]
mod tests;
mod unlogged;
mod verdict;
mod weighing;

pub use alerts::{Alert, alerts};
pub use breakdown::Wait;
pub use commit_latency::{CommitStatement, Untimed, commit_latency, mean_commit_us};
pub use comparison::{
    ComparedFigure, Comparison, Difference, LoadShift, SettingValue, Side, Stretch,
};
pub use cross_check::SyncCheck;
pub use groups::{GroupSize, bytes_per_binlog_sync, group_size};
pub use history::{Change, History, Window};
pub use judge::VerdictSmoother;
pub use large_writes::LargeWrites;
pub use layers::{LayerKind, layer, layers};
pub use napkin::{Grouping, Measured, Napkin, napkin};
pub use overview::{Landmark, Overview};
pub use pressure::{CpuShortage, Crowding, Suspicions};
pub use replica::{Replica, replica};
pub use stages::StageEvidence;
pub use stall_watch::StallWatch;
pub use verdict::{CommitTime, Culprit, Doubt, Verdict};
