//! From the hits of the probes on the commit path to each commit's stages and group.
//!
//! The probes say only which thread entered which function, and when. `threads` follows each
//! thread, `batches` works out who rode with whom, and `audit` checks the result against the
//! server's counters and the traced syncs.

mod audit;
mod batches;
mod discrepancy;
mod figures;
mod hit;
mod prepare;
mod route;
mod stage;
#[cfg(test)]
mod tests;
mod threads;
mod watch;

pub use discrepancy::Discrepancy;
pub use figures::Commits;
pub use hit::{Hit, Point, ProbeSet};
pub use stage::{Commit, Group, Stage};
pub use watch::{CommitWatch, Function, Probed};
