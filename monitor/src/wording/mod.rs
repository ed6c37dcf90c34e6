//! The only place where English is made from figures.
//!
//! The screen, the text output and the sentences in JSON all get their words here, so they agree.
//! An error's message is written where the error arises.

pub mod accounts;
mod analysis;
mod ascii;
mod causes;
mod clock;
pub mod comparison;
pub mod consent;
pub mod deep;
pub mod devices;
mod disk_causes;
pub mod evidence;
pub mod figures;
mod files;
pub mod lab;
mod notices;
pub mod prediction;
mod remedies;
mod replica;
pub mod server;
mod stalls;
pub mod storage;
#[cfg(test)]
mod tests;
pub mod tour;
pub mod tuning;
pub mod units;
pub mod verdict;
mod who;

pub use ascii::ascii_for;
pub use clock::Clock;
pub use files::{FileRow, file_rows};
pub use stalls::{all_pauses, stall_entry, stall_or_pause, worst_moments};
pub use verdict::remedy;

/// A value that can be put into words without knowing anything else.
pub trait Words {
    fn words(&self) -> String;
}

pub fn each<T: Words>(values: &[T]) -> Vec<String> {
    values.iter().map(Words::words).collect()
}
