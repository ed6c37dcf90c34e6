//! Tests that put a server or a disk under load, and run under `cargo xtask check-release`.
//!
//! Each asserts counts, bounds that hold by construction, or an effect many times the noise.
//! Comparisons of rates belong in the benchmark, which reports them without failing.

mod deep;
mod device_users;
mod disk;
mod load;
mod observe;
mod predict;
mod prometheus;
mod stress;
mod sync_parts;
mod tour;
mod tune;
mod tune_for_a_replica;
mod verdict;
