//! The report of `fsynctop tune`.

mod json;
mod paste;
#[cfg(test)]
pub mod tests;
mod text;

pub use json::{RecommendationLine, TrialLine};
pub use text::report;
