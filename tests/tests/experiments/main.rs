//! Tests that compare rates, and so run one at a time, under `cargo xtask test --full`.

mod disk;
mod load;
mod prometheus;
mod stress;
mod tune;
mod verdict;
