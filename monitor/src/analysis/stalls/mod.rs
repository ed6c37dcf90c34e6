//! Finds pauses and stalls: the gaps in the flow of commits, those in which writers waited, and why.

mod cause;
mod finder;
mod flow;
mod witnesses;

pub use finder::StallFinder;
pub use witnesses::LongSync;
