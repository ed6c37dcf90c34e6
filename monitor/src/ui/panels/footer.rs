//! The bottom line: the load, the commit delay and the main keys.

use crate::model::foreign;
use crate::wording::Words;
use crate::wording::units;
use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line};

use crate::ui::{
    keys,
    scene::Scene,
    widgets::status_line::{Piece, draw_both_ends},
};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (context, theme) = (&scene.view.live.context, &scene.theme);
    let abilities = scene.view.abilities;
    let fact = |name: &str, value: &str| {
        Line::from(vec![
            format!("{name} ").fg(theme.muted),
            foreign::printable(value).into_owned().into(),
        ])
    };
    let mut left: Vec<Piece> = Vec::new();
    if let Some(playback) = scene.view.playback {
        let state =
            if playback.is_playing { format!("▶ {}×", playback.speed) } else { "paused".into() };
        let time = units::timestamp(playback.unix_ms)[..19].replace('T', " ");
        left.push((
            9,
            fact("replay", &format!("{state} {:.0}% {time} UTC", playback.progress * 100.0)),
        ));
    }
    if abilities.load || context.load.is_some() {
        left.push((
            if abilities.load { 8 } else { 4 },
            fact("load:", &context.load.as_ref().map_or("off".into(), Words::words)),
        ));
    }
    left.extend(
        context
            .commit_delay_us()
            .map(|delay| (3, fact("delay", &format!("{}µs", units::count(delay))))),
    );

    let mut right = Vec::new();
    for hint in keys::hints(scene.view) {
        let meaning = format!(" {}", hint.meaning).fg(theme.muted);
        right.push((hint.importance, Line::from(vec![hint.keys.bold(), meaning])));
    }
    draw_both_ends(left, right, area, buffer);
}
