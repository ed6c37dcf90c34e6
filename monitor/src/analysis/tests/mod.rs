//! The analysis, on seconds whose cause is known.

mod judge;
mod large_writes;
mod napkin;
mod second;
mod stalls;
mod verdict;
