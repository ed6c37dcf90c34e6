//! The terminal view: draws what it is given, and turns keys into actions.

mod action;
mod columns;
mod forecasts;
mod keys;
mod page;
mod panels;
mod picture;
mod scene;
mod screen;
mod state;
mod steps;
#[cfg(test)]
mod tests;
mod theme;
mod tour;
mod viewport;
mod widgets;

pub use action::{Action, LoadChange, PlaybackChange, SettingsChange, Step};
pub use page::Page;
pub use picture::{Picture, animation};
pub use screen::draw;
pub use state::{Abilities, Dialog, Figures, Playback, View};
pub use steps::stepped;
pub use theme::{Look, Palette};
