//! Finds a better setting: the model proposes, and trials decide.
//!
//! The search gathers evidence, and the advice is a pure function of that evidence. So the advice
//! can say what to measure next, and a search that is cut short still has something to tell.

mod advice;
mod evidence;
mod harm;
mod pairs;
pub mod plan;
pub mod replica;
mod search;
#[cfg(test)]
pub mod simulation;
#[cfg(test)]
mod tests;
mod trial;
mod tuning;
mod unevenness;

pub use advice::{Advice, Outcome, Reason};
pub use evidence::{Baseline, Candidate, Evidence, WorstCase};
pub use search::Search;
pub use trial::{Bench, Goal, Measure, Measurement, Phase, Trial};
pub use tuning::{Aftermath, Halt, Tuning};
