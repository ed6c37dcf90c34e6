//! A line with pieces at both ends, which gives up the least important when space is short.

use ratatui::{buffer::Buffer, layout::Rect, text::Line, widgets::Widget};

/// A piece of this importance always stays.
pub const ESSENTIAL: u8 = 9;

/// The pieces at one end of the line.
#[derive(Default)]
pub struct Pieces(Vec<Piece>);

struct Piece {
    importance: u8,
    text: Line<'static>,
}

impl Pieces {
    pub fn add(&mut self, importance: u8, text: impl Into<Line<'static>>) {
        self.0.push(Piece { importance, text: text.into() });
    }

    /// With a space on each side of each.
    fn width(&self) -> usize {
        self.0.iter().map(|piece| piece.text.width() + 2).sum()
    }

    fn joined(self) -> Line<'static> {
        let mut line = Line::default();
        for Piece { text, .. } in self.0 {
            line.push_span(" ");
            line.extend(text.spans.into_iter().map(|span| span.patch_style(text.style)));
            line.push_span(" ");
        }
        line
    }
}

pub fn draw_both_ends(mut left: Pieces, mut right: Pieces, area: Rect, buffer: &mut Buffer) {
    for importance in 0..ESSENTIAL {
        if left.width() + right.width() > area.width.into() {
            left.0.retain(|piece| piece.importance > importance);
            right.0.retain(|piece| piece.importance > importance);
        }
    }
    left.joined().render(area, buffer);
    right.joined().right_aligned().render(area, buffer);
}
