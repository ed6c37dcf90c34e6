//! The bottom line: the load, the commit delay and the main keys.

use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line};

use crate::{
    model::foreign,
    ui::{
        Page, keys,
        scene::Scene,
        widgets::status_line::{ESSENTIAL, Pieces, draw_both_ends},
    },
    wording::{Words, units},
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
    let mut left = Pieces::default();
    if let Some(name) = &scene.view.saved_picture {
        left.add(ESSENTIAL, fact("saved", name));
    } else if scene.view.page == Page::Tour && scene.view.is_recorded() {
        left.add(ESSENTIAL, "a recording".fg(theme.muted));
    } else if let Some(playback) = &scene.view.playback {
        let state =
            if playback.is_playing { format!("▶ {}×", playback.speed) } else { "paused".into() };
        let time = scene.snapshot.clock.in_full(playback.unix_ms);
        let progress =
            units::percent(playback.position as f64 / playback.overview.rates.len().max(1) as f64);
        left.add(ESSENTIAL, fact("replay", &format!("{state} {progress} {time}")));
    } else if scene.view.is_for_export {
        let time = scene.snapshot.clock.in_full(scene.snapshot.window.end_unix_ms);
        left.add(ESSENTIAL, fact("recorded", &time));
    }
    // A step of the tour has all its figures in its caption.
    let has_figures = scene.view.page != Page::Tour;
    if has_figures && scene.view.has_load_in_use() {
        let load = context.load.as_ref().map_or("off".into(), Words::words);
        left.add(if abilities.load { 8 } else { 4 }, fact("load:", &load));
    }
    if let Some(delay_us) = context.commit_delay_us().filter(|_| has_figures) {
        left.add(3, fact("delay", &format!("{}µs", units::count(delay_us))));
    }

    let mut right = Pieces::default();
    for hint in keys::hints(scene.view) {
        let meaning = format!(" {}", hint.meaning).fg(theme.muted);
        right.add(hint.importance, vec![hint.keys.bold(), meaning]);
    }
    draw_both_ends(left, right, area, buffer);
}
