//! The two ways to run the probe at the start and the end of a syscall.
//!
//! Both see the syscall itself, and so every file system. They differ in who pays, and in what they
//! need of the kernel.

mod fentry;
mod hooked;
mod syscalls;
mod tracefs;
mod tracepoints;

pub use hooked::{Hook, Hooked};
pub use tracepoints::check_tracefs;
