//! Experiments: everything that writes to a server or a disk.

pub mod demo;
pub mod disk;
pub mod load;
pub mod settings;
mod sql;
pub mod sweep;
pub mod tune;
