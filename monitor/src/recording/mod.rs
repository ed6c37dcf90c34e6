//! Recordings. docs/formats.md describes the format, which every later version has to open.

mod frame;
mod reader;
#[cfg(test)]
mod tests;
mod thinning;
mod v1;
mod writer;

pub use reader::Reader;
pub use writer::Writer;
