//! Plain-text tables whose rows can be printed one at a time.

use unicode_width::UnicodeWidthStr;

/// Each column's heading and width. A negative width aligns to the left.
pub struct Table(pub &'static [(&'static str, i8)]);

impl Table {
    pub fn heading(&self) -> String {
        self.row(self.0.iter().map(|column| column.0.to_owned()))
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) -> String {
        let pad = |(cell, &(_, width)): (String, &(&str, i8))| {
            let padding =
                " ".repeat(usize::from(width.unsigned_abs()).saturating_sub(cell.width()));
            if width < 0 { cell + &padding } else { padding + &cell }
        };
        let cells: Vec<_> = cells.into_iter().zip(self.0).map(pad).collect();
        cells.join(" ").trim_end().into()
    }
}
