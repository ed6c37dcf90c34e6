//! Runs a command, and turns its outcome into a message and an exit status.

use std::{panic::AssertUnwindSafe, path::Path, process::ExitCode};

use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Shutdown, console, log::Log};
use crate::{
    host::{Listed, OrLog},
    mysql::sql::plainly,
    trace,
};

pub fn run_to_end(
    log_file: Option<&Path>,
    command: impl AsyncFnOnce(Shutdown) -> Result<()>,
) -> ExitCode {
    let _log = match log_file.map(Log::start).transpose() {
        Ok(log) => log,
        Err(error) => return fail(error),
    };
    // A thousand clients need more descriptors than the usual soft limit.
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit })
        .or_log("raise the limit on open files");
    let shutdown = Shutdown::default();
    shutdown.catch_panics();
    let outcome = block_on(command(shutdown.clone()));
    trace::await_detachment();
    match outcome {
        Err(error) if !error.is::<console::OutputClosed>() => fail(error),
        _ if shutdown.has_panicked() => {
            fail(anyhow!("stopped by an internal error: please report the message above"))
        }
        _ => ExitCode::SUCCESS,
    }
}

fn fail(error: anyhow::Error) -> ExitCode {
    let error = plainly(error);
    tracing::error!("{error:#}");
    match error.downcast_ref() {
        Some(Listed { message, items }) => {
            console::say_unlogged(message);
            for item in items {
                console::say_unlogged(&format!("  {item}"));
            }
        }
        None => console::say_unlogged(&format!("{error:#}")),
    }
    ExitCode::FAILURE
}

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // The hook has noted a panic of this thread's, as it does any other's.
    let outcome = runtime.block_on(AssertUnwindSafe(command).catch_unwind()).unwrap_or(Ok(()));
    // A name look-up or a question may still be waiting.
    runtime.shutdown_background();
    outcome
}
