//! A few figures in large digits, each beside a bar of its size.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Flex, Layout, Margin, Rect,
    },
    style::{Style, Stylize},
    text::Line,
    widgets::Widget,
};
use tui_big_text::PixelSize;

use super::{rows::take_rows, tile::draw_figure};
use crate::{
    ui::scene::Scene,
    wording::tour::{Bar, BarKind},
};

/// As in `36,000`, so that the bars start at one place in every step.
const PLACES: u16 = 6;
const GAP: u16 = 3;

pub fn draw(scene: &Scene, bars: &[Bar], area: Rect, buffer: &mut Buffer) {
    let area = area.inner(Margin::new(area.width / 40, 0));
    let is_roomy = area.width >= 120 && area.height >= 12 * bars.len() as u16;
    let (size, digit) = if is_roomy { (PixelSize::Full, 8) } else { (PixelSize::Quadrant, 4) };
    let rows = Layout::vertical(bars.iter().map(|_| Length(digit + 2))).flex(Flex::SpaceEvenly);
    let longest = bars.iter().filter_map(|bar| Some(bar.figure.as_ref()?.0)).fold(0.0, f64::max);
    for (bar, &(mut row)) in bars.iter().zip(rows.split(area).iter()) {
        let theme = &scene.theme;
        let (colour, pattern) = match bar.kind {
            BarKind::Napkin => (theme.syncs, "▒"),
            BarKind::Predicted => (theme.latency, "▒"),
            BarKind::Measured => (theme.transactions, "█"),
            BarKind::Syncs => (theme.syncs, "█"),
            BarKind::Delay => (theme.ratio, "█"),
        };
        Line::from(bar.label.clone().bold()).render(take_rows(&mut row, 2), buffer);
        let columns = Layout::horizontal([Length(PLACES * digit + 1), Fill(1)]).spacing(GAP);
        let [figure, track] = row.layout(&columns);
        let (value, text) = bar.figure.clone().unwrap_or((0.0, "?".into()));
        draw_figure(scene, &text, colour, Some(size), figure, buffer);
        let length = (value / longest * f64::from(track.width)).round() as usize;
        let length = length.max((value > 0.0).into());
        // The large font leaves its last row nearly blank.
        for y in track.top()..track.bottom().saturating_sub(digit / 8) {
            buffer.set_stringn(
                track.x,
                y,
                pattern.repeat(length),
                track.width.into(),
                Style::from(colour),
            );
        }
    }
}
