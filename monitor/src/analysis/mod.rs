//! What intervals mean: whether anything is wrong, where the time goes, and why.
//!
//! As in the model, nothing here does I/O, reads a clock or makes a sentence.

mod account;
mod accounts;
mod alerts;
mod causes;
mod ceiling;
mod changes;
mod commit_latency;
mod comparison;
mod cross_check;
mod device_use;
mod diagnosis;
mod groups;
mod history;
mod large_writes;
mod layers;
mod napkin;
mod outline;
mod overview;
mod pauses;
pub mod predict;
mod replica;
mod rotations;
mod smoother;
mod sources;
mod stalls;
mod suspicions;
mod symptoms;
#[cfg(test)]
mod tests;
mod unlogged;
mod verdict;

pub use account::{Account, Basis, Row, Wait};
pub use accounts::{AccountRow, accounts};
pub use alerts::{Alert, alerts};
pub use causes::{rows_read_a_commit, share_of_device_writes, slow_part};
pub use ceiling::ceiling;
pub use commit_latency::{
    CommitStatement, Untimed, commit_latency, mean_commit_us, trusted_commits,
};
pub use comparison::{
    ComparedFigure, Comparison, Difference, LoadShift, SettingValue, Side, Stretch,
};
pub use cross_check::SyncCheck;
pub use device_use::{User, Users, busiest_program};
pub use diagnosis::verdict;
pub use groups::{GroupSize, bytes_per_binlog_sync, group_size};
pub use history::{Change, History, Window};
pub use large_writes::LargeWrites;
pub use layers::{LayerKind, layer, layers};
pub use napkin::{Grouping, Measured, Napkin, napkin};
pub use outline::{Event, Outline, Outliner};
pub use overview::{Landmark, Overview};
pub use pauses::{Pauses, ended};
pub use replica::{Replica, replica};
pub use rotations::RotationTimer;
pub use smoother::VerdictSmoother;
pub use sources::{HELD_ANSWER, account, flow_control_share, group_path, server_lock_waiters};
pub use stalls::{LongSync, StallFinder};
pub use suspicions::Suspicions;
pub use symptoms::Symptom;
pub use verdict::{Doubt, Slowness, State, Verdict};
