//! A line with pieces at both ends, which gives up the least important when space is short.

use ratatui::{buffer::Buffer, layout::Rect, text::Line, widgets::Widget};

/// A piece of a line, and how much it matters: the least go first when space is short.
pub type Piece = (u8, Line<'static>);

pub fn draw_both_ends(
    mut left: Vec<Piece>,
    mut right: Vec<Piece>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let width = |pieces: &[Piece]| pieces.iter().map(|piece| piece.1.width() + 2).sum::<usize>();
    for importance in 0..9 {
        if width(&left) + width(&right) > area.width.into() {
            left.retain(|piece| piece.0 > importance);
            right.retain(|piece| piece.0 > importance);
        }
    }
    let join = |pieces: Vec<Piece>| -> Line {
        let spans = pieces.into_iter().flat_map(|(_, piece)| {
            let styled = piece.spans.into_iter().map(move |span| span.patch_style(piece.style));
            [" ".into()].into_iter().chain(styled).chain([" ".into()])
        });
        spans.collect()
    };
    join(left).render(area, buffer);
    join(right).right_aligned().render(area, buffer);
}
