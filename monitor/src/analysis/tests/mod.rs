//! The analysis, on seconds whose cause is known.

mod account;
mod large_writes;
mod napkin;
mod second;
