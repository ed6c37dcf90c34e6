//! Loads, attaches and drains the kernel program. The only home of aya.

mod btf;
mod names;
mod probe;
mod records;
mod requirements;
mod shared;
mod stuck;
mod sync_writes;
mod tracefs;
mod tracer;

pub use requirements::{check_capabilities, requirements};
pub use tracer::{SyncWrites, Tracer};
