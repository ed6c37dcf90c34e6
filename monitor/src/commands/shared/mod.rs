//! The steps that several commands share: connecting, watching, loading and experimenting.

pub mod clean_up;
mod connect;
mod controls;
mod experiment;
mod live;
mod load;
mod printer;
mod view;
mod watching;

pub use connect::ConnectionSettings;
pub use controls::TourControl;
pub use experiment::Experiment;
pub use load::LoadSettings;
pub use printer::{Printer, print_until_done};
pub use view::ViewSettings;
pub use watching::Watching;
