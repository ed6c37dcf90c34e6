//! The title and the caption of the tour's step.

use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line, widgets::Widget};

use crate::{
    model::Mark,
    ui::{TOUR, scene::Scene},
    wording,
};

pub const HEIGHT: u16 = 2;

pub fn draw(scene: &Scene, index: usize, area: Rect, buffer: &mut Buffer) {
    let (step, snapshot) = (&TOUR[index], &scene.snapshot);
    // Only figures from after this step's mark belong in its caption.
    let change =
        snapshot.history.last_change().filter(|change| change.mark == Mark::Tour(step.chapter));
    let caption = change.and_then(|change| {
        wording::tour::caption(step.chapter, &change.after.total, snapshot.context)
    });
    let title = format!("{}/{}  {}", index + 1, TOUR.len(), wording::tour::title(step.chapter))
        .fg(scene.theme.transactions);
    let lines = [title, caption.unwrap_or("measuring…".into()).into()];
    for (line, row) in lines.into_iter().zip(area.rows()) {
        Line::from(line).bold().centered().render(row, buffer);
    }
}
