//! The ways of drawing that several panels share.

pub mod bars;
pub mod figure_bars;
pub mod history_plot;
pub mod lanes;
pub mod latency_plot;
pub mod prose;
pub mod rows;
pub mod status_line;
pub mod tile;
