//! The commands, and the wiring between sources, the model and outputs.

mod connect;
mod console;
mod controls;
mod demo;
mod disk;
mod doctor;
mod engine;
mod experiment;
mod left_changed;
mod live;
mod load;
mod monitor;
mod printer;
mod progress;
mod replay;
mod shutdown;
mod sources;
mod sweep;
mod taps;
mod terminal;
mod tune;
mod watch;

use std::{panic::AssertUnwindSafe, process::ExitCode};

use anyhow::Result;
use futures_util::FutureExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{
    cli::{self, Command, Format, Invocation},
    server::sql::plainly,
};
use shutdown::Shutdown;

/// What every command is given.
#[derive(Clone)]
struct Run {
    format: Format,
    yes: bool,
    shutdown: Shutdown,
}

pub fn run(invocation: Invocation) -> ExitCode {
    // A thousand clients need more descriptors than the usual soft limit.
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let shutdown = Shutdown::default();
    shutdown.catch_panics();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let command = AssertUnwindSafe(dispatch(invocation, shutdown.clone()));
        // The hook has noted a panic of this thread's, as it does any other's.
        let outcome = runtime.block_on(command.catch_unwind()).unwrap_or(Ok(()));
        // A name look-up or a question may still be waiting.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Err(error) if !error.is::<console::OutputClosed>() => {
            console::say(&format!("{:#}", plainly(error)));
            ExitCode::FAILURE
        }
        _ if shutdown.has_panicked() => {
            console::say("stopped by an internal error: please report the message above");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

async fn dispatch(
    Invocation { command, format, yes }: Invocation,
    shutdown: Shutdown,
) -> Result<()> {
    let run = Run { format, yes, shutdown };
    match command {
        Command::Watch(args) => watch::run(args, run).await,
        Command::Demo(args) => demo::run(args, run).await,
        Command::Load(args) => load::run(args, run).await,
        Command::Tune(args) => tune::run(args, run).await,
        Command::Sweep(args) => sweep::run(args, run).await,
        Command::Disk(args) => disk::run(args, run).await,
        Command::Replay(args) => replay::run(args, run).await,
        Command::Completions { shell } => console::print(&cli::completions(shell)),
        Command::ManPages { directory } => Ok(cli::write_man_pages(&directory)?),
        Command::Doctor(args) => doctor::run(args, run).await,
    }
}
