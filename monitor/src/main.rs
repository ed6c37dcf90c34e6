//! fsynctop: how many transactions ride on each disk flush of a MySQL or MariaDB server.

mod app;
mod cli;
mod export;
mod host;
mod lab;
mod model;
mod server;
mod storage;
#[cfg(test)]
mod testing;
mod trace;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    host::use_only_built_in_name_services();
    let invocation = cli::parse(std::env::args_os());
    app::run(invocation)
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(2020), failure_persistence: None, ..Config::default() }
}
