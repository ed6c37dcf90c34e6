//! What an interval's figures mean, taken together.

mod alerts;
mod commit_latency;
mod groups;
mod layers;
mod napkin;
#[cfg(test)]
mod tests;
mod verdict;

pub use alerts::Alert;
pub use commit_latency::{CommitStatement, Untimed};
pub use groups::GroupSize;
pub use layers::LayerKind;
pub use napkin::{Grouping, Measured, Napkin};
pub use verdict::{Doubt, Verdict};
