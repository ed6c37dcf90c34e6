//! The process's own surroundings: its console and terminal, its log, its signals and its exit
//! status.

pub mod console;
mod exit;
mod log;
pub mod picture_file;
mod progress;
mod run;
mod shutdown;
mod terminal;

pub use exit::run_to_end;
pub use progress::Progress;
pub use run::{Format, Run};
pub use shutdown::Shutdown;
pub use terminal::Screen;
