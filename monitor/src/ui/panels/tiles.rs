//! The headline figures.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::Widget,
};
use tui_big_text::PixelSize;

use crate::{
    model::{Interval, Role},
    ui::{
        scene::Scene,
        widgets::tile::{Tile, draw_tile},
    },
    wording::{figures, units, units::or_unknown},
};

const SMALL_HEIGHT: u16 = 4;
const LARGE_HEIGHT: u16 = 7;

pub fn height(area: Rect) -> u16 {
    if area.height >= 30 && area.width >= 120 { LARGE_HEIGHT } else { SMALL_HEIGHT }
}

pub fn headline(scene: &Scene) -> [Tile; 4] {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let overall = figures::transactions_per_sync(window);
    let [redo, binlog] = Role::LOGS.map(|role| figures::transactions_per(role, window));
    let latency = window.sync_latency();
    let source = window.transactions.as_ref().map_or("", |counted| counted.source.name());
    let in_flight = match window.traced() {
        Some(_) if window.in_flight.len() == Interval::MAX_IN_FLIGHT => {
            format!("≥{} in flight", Interval::MAX_IN_FLIGHT)
        }
        Some(_) => format!("{} in flight", window.in_flight.len()),
        None if window.syncs.is_some() => "by counters".into(),
        None => String::new(),
    };
    let tile = |title, value, detail, colour| Tile { title, value, detail, colour };
    [
        tile("txn/s", figures::transaction_rate(window), source.into(), theme.transactions),
        tile("fsyncs/s", figures::sync_rate(window), in_flight, theme.syncs),
        tile("txn per fsync", overall, format!("redo {redo} binlog {binlog}"), theme.ratio),
        tile(
            "fsync p50",
            or_unknown(latency, |latency| units::micros(latency.p50)),
            format!("p99 {}", or_unknown(latency, |latency| units::micros(latency.p99))),
            theme.latency,
        ),
    ]
}

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let tiles = headline(scene);
    let widths = [tiles[0].detail.len().max(19) as u16 + 2, 14, 26, 14];
    if area.width < widths.iter().sum::<u16>() - 1 || area.height < SMALL_HEIGHT {
        for (tile, row) in tiles.into_iter().zip(area.rows()) {
            let value = format!("{:>8} ", tile.value).bold().fg(tile.colour);
            let detail = format!("  {}", tile.detail).fg(scene.theme.muted);
            Line::from(vec![value, tile.title.into(), detail]).render(row, buffer);
        }
        return;
    }
    let areas = Layout::horizontal(widths.map(Constraint::Min)).split(area);
    let size = (area.height >= LARGE_HEIGHT).then_some(PixelSize::Quadrant);
    for (tile, area) in tiles.iter().zip(areas.iter()) {
        draw_tile(scene, tile, size, *area, buffer);
    }
}
