//! Recordings. docs/internals/formats.md describes the format, which every later version has to open.

mod archive;
mod block;
mod chunks;
mod frame;
mod moment;
mod playhead;
mod reader;
#[cfg(test)]
mod tests;
mod thinning;
mod v1;
mod v2;
mod writer;

pub use archive::{Archive, describe};
pub use block::Sum;
pub use chunks::Damage;
pub use frame::INTERVALS_IN_A_BLOCK;
pub use moment::{Excerpt, Moment};
pub use playhead::{Place, Playhead, Summary};
#[cfg(test)]
pub use tests::every_report;
pub use writer::Writer;
