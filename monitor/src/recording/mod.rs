//! Recordings. docs/formats.md describes the format, which every later version has to open.

mod archive;
mod cache;
mod frame;
mod moment;
mod reader;
#[cfg(test)]
mod tests;
mod thinning;
mod v1;
mod writer;

pub use archive::{Archive, Playhead, describe};
pub use cache::Cache;
pub use moment::{Excerpt, Moment};
#[cfg(test)]
pub use reader::Reader;
pub use writer::Writer;
