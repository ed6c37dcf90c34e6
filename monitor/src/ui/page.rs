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

impl Page {
    /// In the order of their number keys. Presentation mode has no tab.
    pub const TABS: [(Self, &str); 4] = [
        (Self::Files, "overview"),
        (Self::Why, "commits"),
        (Self::Heatmap, "latency"),
        (Self::Settings, "tune"),
    ];
}
