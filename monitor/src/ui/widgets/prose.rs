//! Fitting sentences and paths into a width.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::Style,
    text::{Line, Span},
    widgets::Widget,
};
use unicode_width::UnicodeWidthStr;

use crate::model::foreign;

/// With a space on each side.
const LABEL_WIDTH: usize = 10;

/// Printable rows, broken between words.
pub fn wrap(sentence: &str, width: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for word in foreign::printable(sentence).split(' ') {
        match rows.last_mut() {
            Some(row) if row.width() + 1 + word.width() <= width => *row += &format!(" {word}"),
            _ => rows.push(word.into()),
        }
    }
    rows
}

/// A sentence wrapped beside its label.
pub fn labelled(
    label: &str,
    label_style: Style,
    sentence: &str,
    style: Style,
    width: u16,
) -> Vec<Line<'static>> {
    let rows = wrap(sentence, usize::from(width).saturating_sub(LABEL_WIDTH));
    let line = |(index, row): (usize, String)| {
        let label = format!(" {:<1$}", if index == 0 { label } else { "" }, LABEL_WIDTH - 1);
        Line::from(vec![Span::styled(label, label_style), Span::styled(row, style)])
    };
    rows.into_iter().enumerate().map(line).collect()
}

/// Says in the middle of an area why it is empty.
pub fn put_reason(reason: &str, style: Style, area: Rect, buffer: &mut Buffer) {
    let row = area.centered_vertically(Constraint::Length(1));
    Line::styled(reason, style).centered().render(row, buffer);
}

/// The end of a path, which says the most.
pub fn tail(path: &str, width: usize) -> String {
    if path.width() <= width {
        return path.into();
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    if name.width() + 2 <= width {
        return format!("…/{name}");
    }
    if name.width() <= width {
        return name.into();
    }
    let mut ends = path.char_indices().map(|(at, _)| &path[at..]);
    format!("…{}", ends.find(|end| end.width() < width).unwrap_or_default())
}
