//! The views, each with its key.

use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line, widgets::Widget};

use crate::ui::{Page, scene::Scene};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let mut line = Line::default();
    for (key, (page, name)) in (1..).zip(Page::TABS) {
        line.push_span(match page == scene.view.page {
            true => format!("[{key} {name}]").bold().fg(scene.theme.transactions),
            false => format!(" {key} {name} ").fg(scene.theme.muted),
        });
        line.push_span(" ");
    }
    line.render(area, buffer);
}
