//! From the probe and the server to reports, on a thread that waits for nobody.

mod engine;
mod left_changed;
mod monitor;
mod sources;
mod taps;

pub use engine::Schedule;
pub use monitor::{EngineHandle, Monitor};
pub use sources::{Subject, process_to_trace, why_not_found};
pub use taps::{TapSettings, Taps};
