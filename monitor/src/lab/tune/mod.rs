//! Finds a group-commit setting by experiment.
//!
//! Candidates are screened, the leader is checked for a cliff, and only then is it set against the
//! current setting in fresh trials, so that picking the luckiest cannot pass for a gain.

mod candidates;
mod observe;
mod recommendation;
mod search;
#[cfg(test)]
mod simulation;
mod statistics;
mod trial;

pub use candidates::Baseline;
pub use observe::observe;
pub use recommendation::{FinishedTrial, PassedOver, Recommendation, Tuning, WorstCase};
pub use search::search;
pub use statistics::{Challenger, Estimate, Reason};
pub use trial::{Bench, Goal, Measurement, Phase, Trial};

/// How many trials a search may take. The budget is divided by this.
pub const SEARCH_TRIALS: u32 = 110;
pub const OBSERVE_TRIALS: u32 = 44;
