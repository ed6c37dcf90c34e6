//! A whole recording in two rows: its rate, and under that its bad moments and marks.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Style, Stylize},
    text::{Line, Text},
    widgets::{Sparkline, Widget},
};

use crate::{
    analysis::Landmark,
    model::ratio,
    ui::{Playback, scene::Scene},
    wording::units,
};

pub const HEIGHT: u16 = 2;
const LABEL_WIDTH: u16 = 13;
/// A bar has eight heights.
const FULL: f64 = 8.0;

pub fn draw(scene: &Scene, playback: &Playback, area: Rect, buffer: &mut Buffer) {
    let (overview, theme) = (&playback.overview, &scene.theme);
    let [left, strip, right] =
        area.layout(&Layout::horizontal([Length(LABEL_WIDTH), Fill(1), Length(LABEL_WIDTH)]));
    let (bad, marks): (Vec<_>, Vec<_>) = overview.landmarks.iter().partition(|it| it.is_bad());
    let (stalls, slow_spells): (Vec<&Landmark>, Vec<_>) =
        bad.into_iter().partition(|it| it.stops_commits());
    let label = |unix_ms, count: usize, noun| {
        let day_and_minute = scene.snapshot.clock.format(unix_ms, "%m-%d %R");
        let lines = [day_and_minute, units::counted(count as u64, noun)];
        Text::from_iter(lines.map(Line::from)).centered().fg(theme.muted)
    };
    let noun = if stalls.iter().all(|stall| stall.is_stall()) { "stall" } else { "pause" };
    label(overview.start_unix_ms, stalls.len(), noun).render(left, buffer);
    label(overview.end_unix_ms, marks.len(), "mark").render(right, buffer);

    let (width, intervals) = (usize::from(strip.width), overview.rates.len());
    if strip.height < HEIGHT || width == 0 || intervals == 0 {
        return;
    }
    Sparkline::default()
        .data(heights(&overview.rates, width))
        .max(FULL as u64)
        .absent_value_symbol("·")
        .fg(theme.transactions)
        .render(Rect { height: 1, ..strip }, buffer);
    let mut put = |position: usize, symbol, style| {
        let column = (2 * position.max(1) - 1) * width / (2 * intervals);
        buffer[(strip.x + column as u16, strip.y + 1)].set_symbol(symbol).set_style(style);
    };
    for mark in marks {
        put(mark.position, "┊", theme.quiet());
    }
    for spell in slow_spells {
        put(spell.position, "~", Style::new().fg(theme.syncs).bold());
    }
    for stall in stalls {
        put(stall.position, "!", theme.alarming());
    }
    put(playback.position, "▲", Style::new().bold());
}

/// Each column's mean rate, as a bar's height. Something never rounds to nothing.
fn heights(rates: &[Option<f32>], columns: usize) -> Vec<Option<u64>> {
    let mean_in = |column: usize| {
        let [start, end] = [column, column + 1].map(|edge| edge * rates.len() / columns);
        let known = rates[start..end.max(start + 1)].iter().flatten().map(|&rate| f64::from(rate));
        ratio(known.clone().sum(), known.count() as f64)
    };
    let means: Vec<_> = (0..columns).map(mean_in).collect();
    let highest = means.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    means.into_iter().map(|mean| Some((mean? / highest * FULL).ceil() as u64)).collect()
}
