//! The demo's own server, the slow disk under it, and the shop of its tour.

mod shop;
mod simulated;
mod slow_disk;
pub mod throwaway;
mod volume;

pub use shop::Shop;
pub use simulated::SimulatedDisk;
pub use volume::{Speed, Volume};
