//! The report of `fsynctop tune`.

mod json;
mod report;
#[cfg(test)]
pub mod tests;

pub use json::{recommendation_line, trial_line};
pub use report::report;
