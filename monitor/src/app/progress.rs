//! A progress bar on standard error, where that is a terminal.

use indicatif::{ProgressBar, ProgressStyle};

use super::console;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(steps: u32) -> Self {
        let style = ProgressStyle::with_template("[{bar:24}] {elapsed:>3} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self(ProgressBar::new(steps.into()).with_style(style))
    }

    pub fn of_unknown_length() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}");
        Self(
            ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
        )
    }

    pub fn begin(&self, step: &str) {
        self.0.set_message(console::displayable(step));
    }

    /// Counts the step as done, and prints with the bar out of the way.
    pub fn done<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.inc(1);
        self.0.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
