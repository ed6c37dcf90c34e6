//! The pages that the keys switch between.

/// What fills the middle of the screen.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Page {
    Overview,
    Commits,
    Timeline,
    Tune,
    Latency,
    Presentation,
    /// The step's own picture.
    #[value(skip)]
    Tour,
}

impl Page {
    /// In the order of their number keys. Presentation mode has no tab.
    pub const TABS: [(Self, &str); 5] = [
        (Self::Overview, "overview"),
        (Self::Commits, "commits"),
        (Self::Timeline, "timeline"),
        (Self::Latency, "latency"),
        (Self::Tune, "tune"),
    ];
}
