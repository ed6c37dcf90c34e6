//! The terminal view: draws what it is given, and turns keys into actions.

mod bars;
mod chart;
mod dialog;
mod files;
mod footer;
mod header;
mod heatmap;
mod histogram;
mod keys;
mod notes;
mod screen;
mod settings;
mod stage;
#[cfg(test)]
mod tests;
mod theme;
mod tiles;
mod tour;
mod view;
mod why;

pub use keys::{Action, LoadChange, PlaybackChange, SettingsChange, Step};
pub use screen::draw;
pub use theme::{Look, Palette};
pub use tour::{TOUR, TourStep};
pub use view::{Abilities, Dialog, Page, Playback, View};
