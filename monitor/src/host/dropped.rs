//! The two ways to go on after an error. Clippy refuses a bare `let _ =`.

use std::fmt::Display;

use tokio::sync::oneshot;

pub trait OrLog<T> {
    /// For a failure that changes nothing for the user. `attempt` follows the word "cannot".
    fn or_log(self, attempt: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, attempt: &str) -> Option<T> {
        self.inspect_err(|error| tracing::debug!("cannot {attempt}: {error:#}")).ok()
    }
}

/// Whoever asked may have stopped waiting, which is no error.
pub fn answer<T>(asker: oneshot::Sender<T>, value: T) {
    drop(asker.send(value));
}
