//! One figure in a frame, in large digits where they fit.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::{Color, Style},
    text::Line,
    widgets::Widget,
};
use tui_big_text::{BigText, PixelSize};

use super::rows::take_rows;
use crate::ui::scene::Scene;

pub struct Tile {
    pub title: &'static str,
    pub value: String,
    pub detail: String,
    pub colour: Color,
}

pub fn draw_tile(
    scene: &Scene,
    tile: &Tile,
    size: Option<PixelSize>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let panel = scene.theme.panel(tile.title);
    let mut inner = panel.inner(area);
    panel.render(area, buffer);
    let height = inner.height.saturating_sub(1).max(1);
    let value_area = take_rows(&mut inner, height);
    Line::styled(&tile.detail, scene.theme.quiet()).centered().render(inner, buffer);
    draw_figure(scene, &tile.value, tile.colour, size, value_area, buffer);
}

/// In large digits if a size is given and they fit, or else as plain text.
pub fn draw_figure(
    scene: &Scene,
    value: &str,
    colour: Color,
    size: Option<PixelSize>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let style = Style::new().fg(colour).bold();
    // The large font has only ASCII, so the qualifier and the unit stay small, on either side.
    let is_large = |letter: char| letter.is_ascii_digit() || letter == '?';
    let start = value.find(is_large).unwrap_or(0);
    let end = value.rfind(is_large).map_or(0, |last| last + 1);
    let (qualifier, digits, unit) = (&value[..start], &value[start..end], &value[end..]);
    let margins = (qualifier.chars().count() + unit.chars().count()) as u16;
    let height = if size == Some(PixelSize::Full) { 8 } else { 4 };
    let width = height * digits.len() as u16;
    let fits = !digits.is_empty() && width + margins <= area.width && height <= area.height;
    // Only whole blocks have a likeness in ASCII.
    let Some(size) =
        size.filter(|&size| fits && (!scene.view.look.ascii || size == PixelSize::Full))
    else {
        let row = area.centered_vertically(Constraint::Length(1));
        return Line::styled(value, style).centered().render(row, buffer);
    };
    let block = area.centered(Constraint::Length(width + margins), Constraint::Length(height));
    let digits_area = Rect { x: block.x + qualifier.chars().count() as u16, width, ..block };
    // The font's zero has a slash, and from the back row looks like an eight.
    let digits = digits.replace('0', "O");
    let large = BigText::builder().pixel_size(size).style(style).lines([digits.into()]).build();
    large.render(digits_area, buffer);
    buffer.set_string(block.x, block.y + height / 2 - 1, qualifier, style);
    buffer.set_string(digits_area.right(), block.y + height * 3 / 4, unit, style);
}
