//! The bottom line: the load, the commit delay and the main keys.

use crate::model::foreign;
use crate::wording::Words;
use crate::wording::units;
use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line};

use crate::ui::{
    TOUR,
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

    let keys = [
        (8, "→", "next", scene.view.tour.is_some_and(|step| step + 1 < TOUR.len())),
        (5, "← →", "seek", scene.view.playback.is_some()),
        (3, "+/-", "speed", scene.view.playback.is_some()),
        (6, "l", "load", abilities.load),
        (5, "+/-", "clients", abilities.load),
        (1, "]/[", "rows", abilities.load),
        (4, "t", "tune", abilities.settings),
        (4, "v", "why", true),
        (2, "m", "map", true),
        (2, "p", "present", true),
        (1, "w", "window", true),
        (1, "s", "sort", true),
        (3, "space", "pause", true),
        (9, "?", "help", true),
        (7, "q", "quit", true),
    ];
    let hint = |(importance, key, meaning, _): (u8, &'static str, &str, bool)| {
        (importance, Line::from(vec![key.bold(), format!(" {meaning}").fg(theme.muted)]))
    };
    draw_both_ends(left, keys.into_iter().filter(|key| key.3).map(hint).collect(), area, buffer);
}
