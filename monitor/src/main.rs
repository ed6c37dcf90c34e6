//! fsynctop: how many transactions ride on each disk flush of a MySQL or MariaDB server.
//!
//! docs/internals/architecture.md draws the modules and the threads, and `tests/layout.rs` keeps the imports
//! going one way.

// A dropped error is logged, or says why not: see `host::OrLog`.
#![deny(clippy::let_underscore_must_use)]

mod analysis;
mod app;
mod cli;
mod commands;
mod host;
mod lab;
mod model;
mod mysql;
mod output;
mod pipeline;
mod recording;
#[cfg(test)]
mod testing;
mod trace;
mod ui;
mod wording;

use std::process::ExitCode;

use crate::{app::Run, cli::Invocation};

fn main() -> ExitCode {
    host::use_only_built_in_name_services();
    host::return_large_buffers_at_once();
    let Invocation { command, format, yes, log_file } = cli::parse(std::env::args_os());
    app::run_to_end(log_file.as_deref(), |shutdown| command.run(Run { format, yes, shutdown }))
}
