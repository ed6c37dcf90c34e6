//! What the model expects of each setting that the keys lead to.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint::Length, Rect},
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Row, Table, Widget, Wrap},
};

use crate::{
    analysis::predict::Figure,
    ui::{forecasts::Expected, scene::Scene},
    wording::{Words, units},
};

pub const HEIGHT: u16 = 8;
const TITLE: &str = "predicted, against now";
const LABEL_WIDTH: u16 = 11;
const COLUMN_WIDTH: u16 = 7;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (forecast, theme) = (scene.view.forecast(), &scene.theme);
    let model = match &forecast.model {
        Ok(model) if !forecast.steps().is_empty() => model,
        other => {
            let reason = other.as_ref().map_or_else(Words::words, |_| "there is no binlog".into());
            let text = Paragraph::new(format!("nothing, since {reason}")).wrap(Wrap { trim: true });
            return text.style(theme.quiet()).block(theme.panel(TITLE)).render(area, buffer);
        }
    };
    let room = usize::from(area.width.saturating_sub(LABEL_WIDTH + 2) / (COLUMN_WIDTH + 1));
    let steps = &forecast.steps()[..room.min(forecast.steps().len())];
    let row = |label: String, cell: &dyn Fn(&Expected) -> String| {
        let cells = steps.iter().map(|step| Line::from(cell(step)).right_aligned());
        Row::new([Line::styled(label, theme.quiet())].into_iter().chain(cells))
    };
    let delay = |step: &Expected| match step.setting.effective_delay_us(model.server.flavor) {
        0 => "none".into(),
        micros => units::round_duration(micros.saturating_mul(1_000)),
    };
    let mut rows = vec![
        row("delay".into(), &delay).bold(),
        row("count".into(), &|step| units::count(step.setting.count)).bold(),
    ];
    rows.extend([Figure::Rate, Figure::Commit, Figure::Syncs].map(|figure| {
        let change = |step: &Expected| step.outcome.get(figure) / model.present.get(figure);
        row(figure.words(), &|step| units::rough_change(change(step)))
    }));
    rows.push(row("txn/s alone".into(), &|step| units::rough_change(step.alone)));
    let widths =
        [Length(LABEL_WIDTH)].into_iter().chain(steps.iter().map(|_| Length(COLUMN_WIDTH)));
    Table::new(rows, widths).block(theme.panel(TITLE)).render(area, buffer);
}
