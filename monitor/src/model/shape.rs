//! What the built-in load does.

/// What the clients do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub clients: u32,
    pub commit_size: u32,
    pub multi_row: bool,
    pub row_bytes: u32,
    /// Transactions a second, over all clients.
    pub rate: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunningLoad {
    Live(Shape),
    /// A recording keeps only the description.
    Recorded(String),
}
