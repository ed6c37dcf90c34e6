//! From the probe and the server to reports, on a thread that waits for nobody.

mod attention;
mod commit_tracker;
mod cut;
mod deep;
mod engine;
mod host_sampler;
mod instruments;
mod left_changed;
mod monitor;
mod outbox;
mod restarts;
mod schedule;
mod sinks;
mod sources;
mod stall_tracker;

pub use deep::DeepSettings;
pub use monitor::{EngineHandle, Monitor};
pub use schedule::Schedule;
pub use sinks::{FolderSettings, Loss, Retention, SinkSettings, Sinks};
pub use sources::{Subject, process_to_trace, why_not_found};
