//! The analysis, on seconds whose cause is known.

mod account;
mod changes;
mod large_writes;
mod napkin;
mod second;
mod smoother;
