//! Dividing an area from the top down.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Text},
    widgets::Widget,
};

/// Cuts `height` rows, or as many as there are, off the top of `area`.
pub fn take_rows(area: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height: height.min(area.height), ..*area };
    (area.y, area.height) = (area.y + taken.height, area.height - taken.height);
    taken
}

/// Draws the lines at the top of `area`, and cuts their rows off it.
pub fn put_lines(lines: Vec<Line>, area: &mut Rect, buffer: &mut Buffer) {
    let rows = take_rows(area, lines.len() as u16);
    Text::from(lines).render(rows, buffer);
}
