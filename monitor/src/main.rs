//! fsynctop: how many transactions ride on each disk flush of a MySQL or MariaDB server.
//!
//! docs/architecture.md draws the modules and the threads, and `tests/layout.rs` keeps the imports
//! going one way.

mod cli;
mod commands;
mod host;
mod lab;
mod model;
mod mysql;
mod output;
mod pipeline;
mod recording;
mod runtime;
#[cfg(test)]
mod testing;
mod trace;
mod ui;
mod wording;
mod workflow;

use std::process::ExitCode;

use crate::{cli::Invocation, runtime::Run};

fn main() -> ExitCode {
    host::use_only_built_in_name_services();
    let Invocation { command, format, yes } = cli::parse(std::env::args_os());
    runtime::run_to_end(|shutdown| command.run(Run { format, yes, shutdown }))
}
