//! The demo's own server, and the slow disk under it.

mod simulated;
mod slow_disk;
pub mod throwaway;

pub use simulated::SimulatedDisk;
