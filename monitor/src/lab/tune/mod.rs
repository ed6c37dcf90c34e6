//! Finds a group-commit setting by experiment.
//!
//! The search gathers evidence, and the advice is a pure function of that evidence. So the advice
//! can say what to measure next, and a search that is cut short still has something to tell.
//!
//! A few candidates are screened first. Only fresh trials can then confirm one, so that picking the
//! luckiest cannot pass for a gain.

mod advice;
mod candidates;
mod evidence;
mod pairs;
mod search;
#[cfg(test)]
pub mod simulation;
#[cfg(test)]
mod tests;
mod trial;
mod tuning;
mod unevenness;

pub use advice::{Advice, Outcome, Reason};
pub use evidence::{Baseline, Candidate, Evidence, Traffic, WorstCase};
pub use search::Search;
pub use trial::{Bench, Goal, Measure, Measurement, Phase, Trial};
pub use tuning::{Aftermath, Halt, Tuning};
