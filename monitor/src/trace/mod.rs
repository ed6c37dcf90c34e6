//! Loads, attaches and drains the kernel program. The only home of aya.

mod btf;
mod commit_probes;
mod hooks;
mod loader;
mod names;
mod probe;
mod prologue;
mod records;
mod requirements;
mod shared;
mod sites;
mod sleeps;
mod stuck;
mod sync_writes;
mod target;
mod tracer;

pub use commit_probes::{await_detachment, sites_in, try_a_uprobe};
pub use hooks::{Hook, check_tracefs};
pub use requirements::{check_btf, check_capabilities};
pub use sleeps::Demand;
pub use tracer::{SyncWrites, Tracer};
