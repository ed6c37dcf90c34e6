//! Plain-text tables whose rows can be printed one at a time.

use unicode_width::UnicodeWidthStr;

pub struct Table(pub &'static [TableColumn]);

pub struct TableColumn {
    heading: &'static str,
    /// A longer cell is not cut, and pushes the rest of its row along.
    width: usize,
    is_left_aligned: bool,
}

pub const fn left(heading: &'static str, width: usize) -> TableColumn {
    TableColumn { heading, width, is_left_aligned: true }
}

pub const fn right(heading: &'static str, width: usize) -> TableColumn {
    TableColumn { heading, width, is_left_aligned: false }
}

impl Table {
    pub fn heading(&self) -> String {
        self.row(self.headings())
    }

    pub fn headings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|column| column.heading.to_owned())
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) -> String {
        let mut padded = Vec::new();
        for (cell, column) in cells.into_iter().zip(self.0) {
            let padding = " ".repeat(column.width.saturating_sub(cell.width()));
            padded.push(if column.is_left_aligned { cell + &padding } else { padding + &cell });
        }
        padded.join(" ").trim_end().into()
    }
}
