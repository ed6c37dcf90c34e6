//! What the built-in load does.

use std::fmt;

use super::text;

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

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let clients = text::counted(self.clients.into(), "client");
        write!(formatter, "{clients} × {}", text::counted(self.commit_size.into(), "row"))?;
        self.rate.map_or(Ok(()), |rate| write!(formatter, " at {} txn/s", text::rate(rate)))
    }
}
