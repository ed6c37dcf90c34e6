//! Undoing what a command has done to a server, without losing an error on the way.

use anyhow::Result;

use crate::{
    app::{console, console::OutputClosed},
    lab::{
        load::Load,
        settings::{Guard, Release},
    },
    model::GroupCommit,
    mysql::sql::plainly,
    wording::Words,
};

/// Removes the load's table whatever the outcome.
pub async fn remove_load<T>(load: &Load, outcome: Result<T>) -> Result<T> {
    both(outcome, load.remove().await)
}

/// Restores the settings whatever the outcome, and says what that took.
pub fn restore_settings<T>(guard: Guard, outcome: Result<T>) -> Result<T> {
    both(outcome, release(guard).map(drop))
}

/// Returns the setting in force, as read back from the server.
pub fn release(guard: Guard) -> Result<Option<GroupCommit>> {
    let Release { steps, in_force } = guard.release()?;
    for step in &steps {
        console::say(&step.words());
    }
    Ok(in_force)
}

/// The outcome of some work and of cleaning up after it. If both failed, neither error is lost.
pub fn both<T>(work: Result<T>, clean_up: Result<()>) -> Result<T> {
    match (work, clean_up) {
        (work, Ok(())) => work,
        (Err(first), Err(second)) if !first.is::<OutputClosed>() => {
            console::say(&format!("{:#}", plainly(first)));
            Err(second)
        }
        (_, Err(error)) => Err(error),
    }
}
