//! Short stretches of single commits and syncs, for the timeline.

mod recorder;
mod slice;

pub use recorder::SliceRecorder;
pub use slice::{CarryingSync, Slice, Slices};
