//! The box over the view: help, a question or a message.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint::Length, Rect},
    style::Stylize,
    text::Line,
    widgets::{Clear, Padding, Paragraph, Widget},
};

use crate::ui::{Dialog, keys, keys::HelpLine, scene::Scene, widgets::prose::wrap};

const WIDTH: u16 = 72;

const GLOSSARY: [(&str, &str); 4] = [
    ("txn", "a committed write transaction"),
    ("fsync", "an fsync, an fdatasync, or a write to an O_DSYNC file"),
    ("headroom", "how much more traffic the model of the commit path allows"),
    ("≈  ≥  –", "approximate; a lower bound; unknown"),
];

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let Some(dialog) = &scene.view.dialog else { return };
    let width = WIDTH.min(area.width);
    let prose =
        |text| wrap(text, width.saturating_sub(4).into()).into_iter().map(Line::from).collect();
    let entry = |(term, meaning): (&str, &'static str)| {
        Line::from(vec![format!("{term:<10}").bold().fg(scene.theme.transactions), meaning.into()])
    };
    let (title, lines, keys): (_, Vec<Line>, _) = match dialog {
        Dialog::Help => {
            let keys = keys::help(scene.view)
                .into_iter()
                .map(|HelpLine { keys, meaning }| entry((keys, meaning)));
            (
                "help",
                keys.chain([Line::default()]).chain(GLOSSARY.map(entry)).collect(),
                "any key closes",
            )
        }
        Dialog::Consent(question) => ("go ahead?", prose(question), "y: yes   any other key: no"),
        Dialog::Message(message) => ("note", prose(message), "any key closes"),
    };
    let area = area.centered(Length(width), Length(lines.len() as u16 + 2));
    let panel = scene.theme.panel(title).border_style(scene.theme.transactions);
    let panel = panel
        .padding(Padding::horizontal(1))
        .title_bottom(Line::from(format!(" {keys} ")).centered());
    Clear.render(area, buffer);
    Paragraph::new(lines).block(panel).render(area, buffer);
}
