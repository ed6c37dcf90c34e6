//! Loads, attaches and drains the kernel program. The only home of aya.

mod btf;
mod commit_probes;
mod names;
mod probe;
mod prologue;
mod records;
mod requirements;
mod shared;
mod sites;
mod stuck;
mod sync_writes;
mod tracefs;
mod tracer;

pub use commit_probes::{sites_in, try_a_uprobe};
pub use requirements::{check_capabilities, requirements};
pub use tracer::{SyncWrites, Tracer};
