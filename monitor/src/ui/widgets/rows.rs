//! Dividing an area from the top down.

use ratatui::layout::Rect;

/// Cuts `height` rows, or as many as there are, off the top of `area`.
pub fn take_rows(area: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height: height.min(area.height), ..*area };
    (area.y, area.height) = (area.y + taken.height, area.height - taken.height);
    taken
}
