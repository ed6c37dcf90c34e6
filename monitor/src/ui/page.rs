//! The pages that the keys switch between.

/// What fills the middle of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Files,
    Why,
    Settings,
    Heatmap,
    Stage,
}
