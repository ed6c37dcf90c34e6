//! The report of `fsynctop tune`.

mod json;
mod paste;
mod report;
#[cfg(test)]
pub mod tests;

pub use json::{RecommendationLine, TrialLine};
pub use report::{report, untried};
