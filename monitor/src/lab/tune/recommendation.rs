//! What a search comes to.

use serde::Serialize;

use super::statistics::Challenger;
use crate::model::GroupCommit;

#[derive(Debug)]
pub struct Recommendation {
    pub setting: GroupCommit,
    pub reason: &'static str,
    /// The setting that was set against the current one, whether or not it won.
    pub challenger: Option<Challenger>,
    pub worst_case: Option<WorstCase>,
    /// Settings that sat on a cliff, or from which `observe` backed off.
    pub passed_over: Vec<(GroupCommit, WorstCase)>,
}

/// The lowest throughput of a setting, as a share of no delay's with as many clients.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WorstCase {
    pub clients: u32,
    pub share: f64,
}
