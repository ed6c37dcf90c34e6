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
    analysis,
    model::{Interval, Mode, Role},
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
    let latency = window.sync_latency();
    let in_flight = match window.traced() {
        Some(_) if window.in_flight.len() == Interval::MAX_IN_FLIGHT => {
            format!("≥{} in flight", Interval::MAX_IN_FLIGHT)
        }
        Some(_) => format!("{} in flight", window.in_flight.len()),
        None if window.syncs.is_some() => "by counters".into(),
        None => why_no_syncs(scene).into(),
    };
    let tile = |title, value, detail, colour| Tile { title, value, detail, colour };
    [
        tile(
            "txn/s",
            figures::transaction_rate(window),
            transactions_detail(scene),
            theme.transactions,
        ),
        tile("fsyncs/s", figures::sync_rate(window), in_flight, theme.syncs),
        tile("txn per fsync", overall, ratio_detail(scene), theme.ratio),
        tile(
            "typical fsync",
            or_unknown(latency, |latency| units::micros(latency.p50)),
            latency.map_or(why_no_syncs(scene).into(), |latency| {
                format!("p99 {}", units::micros(latency.p99))
            }),
            theme.latency,
        ),
    ]
}

fn transactions_detail(scene: &Scene) -> String {
    let (window, context) = (&scene.snapshot.window, scene.snapshot.context);
    match (&window.transactions, analysis::mean_commit_us(window)) {
        (_, Some(mean_us)) => format!("{} a commit", units::micros(mean_us)),
        _ if let Some(time) = analysis::account(window, context).write_time() => {
            format!("≈{} a write", units::micros(time.0))
        }
        (Some(counted), _) if counted.exact => "writes committed".into(),
        (Some(_), _) => "an estimate".into(),
        (None, _) if !context.notices.is_empty() => "see the note".into(),
        (None, _) if context.server.is_none() => "needs a login".into(),
        (None, _) => "not known yet".into(),
    }
}

/// A log that made no sync is left out.
fn ratio_detail(scene: &Scene) -> String {
    let window = &scene.snapshot.window;
    let synced = Role::LOGS.into_iter().filter(|&role| window.transactions_per(role).is_some());
    let each =
        synced.map(|role| format!("{} {}", role.name(), figures::transactions_per(role, window)));
    match each.collect::<Vec<_>>() {
        each if !each.is_empty() => each.join(" "),
        _ if window.transactions_per_sync().is_some() => "over all files".into(),
        _ if window.transactions.is_none() => "needs txn/s".into(),
        _ if window.syncs_per_second() == Some(0.0) => "no syncs".into(),
        _ => "needs every sync".into(),
    }
}

fn why_no_syncs(scene: &Scene) -> &'static str {
    match (scene.snapshot.context.mode, scene.snapshot.window.traced()) {
        (Mode::Counters, _) => "not traced",
        (Mode::Ebpf, Some(_)) => "no syncs",
        (Mode::Ebpf, None) => "not known yet",
    }
}

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let tiles = headline(scene);
    let widths = [19, 16, 26, 17];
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
