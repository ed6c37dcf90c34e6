//! Short stretches of single commits and syncs, for the timeline.

mod camera;
mod slice;

pub use camera::Camera;
pub use slice::{CarryingSync, Slice, Slices};
