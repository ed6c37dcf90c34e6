//! The load generator: clients that insert rows into a table of its own.

mod client;
mod ending;
mod handle;
mod meter;
mod preflight;
mod table;
mod worker;

pub use ending::Endings;
pub use handle::Load;
pub use meter::Meter;
pub use preflight::{LoadPlan, check};
pub use table::{DEFAULT_SCHEMA, Destination};

pub const MAX_CLIENTS: u32 = 1_024;

/// A multi-row statement has two placeholders a row, of 65,535 allowed.
pub const MAX_COMMIT_SIZE: u32 = 32_767;
