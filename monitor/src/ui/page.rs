//! The pages that the keys switch between.

/// What fills the middle of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Files,
    Why,
    Timeline,
    Settings,
    Heatmap,
    Stage,
}

impl Page {
    /// In the order of their number keys. Presentation mode has no tab.
    pub const TABS: [(Self, &str); 5] = [
        (Self::Files, "overview"),
        (Self::Why, "commits"),
        (Self::Timeline, "timeline"),
        (Self::Heatmap, "latency"),
        (Self::Settings, "tune"),
    ];
}
