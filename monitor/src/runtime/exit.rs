//! Runs a command, and turns its outcome into a message and an exit status.

use std::{panic::AssertUnwindSafe, process::ExitCode};

use anyhow::Result;
use futures_util::FutureExt;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Shutdown, console};
use crate::mysql::sql::plainly;

pub fn run_to_end(command: impl AsyncFnOnce(Shutdown) -> Result<()>) -> ExitCode {
    // A thousand clients need more descriptors than the usual soft limit.
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let shutdown = Shutdown::default();
    shutdown.catch_panics();
    match block_on(command(shutdown.clone())) {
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

fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // The hook has noted a panic of this thread's, as it does any other's.
    let outcome = runtime.block_on(AssertUnwindSafe(command).catch_unwind()).unwrap_or(Ok(()));
    // A name look-up or a question may still be waiting.
    runtime.shutdown_background();
    outcome
}
