//! What each log's syncs sleep for, and the devices under them.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Row, Table, Widget},
};

use crate::{
    model::{Mode, Role},
    ui::{
        scene::Scene,
        widgets::{
            prose::{put_reason, wrap},
            rows::take_rows,
        },
    },
    wording::{devices, storage::Split, units},
};

const BORDERS: u16 = 2;
const LEFT_FOR_THE_HEATMAP: u16 = 5;

/// Takes the rows that it needs off the top of `area`.
pub fn draw(scene: &Scene, area: &mut Rect, buffer: &mut Buffer) {
    let halves = Layout::horizontal([Fill(2), Fill(3)]);
    let [left, right] = area.layout(&halves);
    let (parts, devices) = (parts(scene, left.width), device_lines(scene, right.width));
    let wanted = parts.len().max(devices.len()) as u16 + BORDERS;
    let height = wanted.min(area.height.saturating_sub(LEFT_FOR_THE_HEATMAP));
    if height <= BORDERS {
        return;
    }
    let [left, right] = take_rows(area, height).layout(&halves);
    let (theme, is_traced) = (&scene.theme, scene.snapshot.context.mode == Mode::Ebpf);
    if parts.is_empty() {
        let reason = if is_traced { "too few samples" } else { "needs tracing" };
        put_reason(reason, theme.quiet(), left, buffer);
    }
    if devices.is_empty() {
        put_reason("none is known", theme.quiet(), right, buffer);
    }
    let widths = [Length(6), Length(14.min(left.width / 4)), Length(7), Fill(1)];
    Table::new(parts, widths).block(theme.panel("inside a sync")).render(left, buffer);
    Paragraph::new(devices).block(theme.panel("devices")).render(right, buffer);
}

/// All bars have one scale.
fn parts(scene: &Scene, width: u16) -> Vec<Row<'static>> {
    let logs =
        Role::LOGS.map(|log| Some((log, Split::of_log(log, &scene.snapshot.window)?.ranked())));
    let logs = Vec::from_iter(logs.into_iter().flatten());
    let longest =
        logs.iter().flat_map(|(_, parts)| parts).map(|part| part.micros).fold(0.0, f64::max);
    let room = f64::from(width.saturating_sub(BORDERS + 6 + 14.min(width / 4) + 7 + 3));
    let mut rows = Vec::new();
    for (log, parts) in logs {
        let colour = scene.theme.role(log);
        for (rank, part) in parts.into_iter().enumerate() {
            rows.push(Row::new([
                Line::from(if rank == 0 { log.name() } else { "" }.fg(colour)),
                Line::styled(part.name, scene.theme.quiet()),
                Line::from(format!("≈{}", units::micros(part.micros))).right_aligned(),
                "■".repeat((part.micros / longest * room).ceil() as usize).fg(colour).into(),
            ]));
        }
    }
    rows
}

fn device_lines(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let window = &scene.snapshot.window;
    let mut lines = Vec::new();
    for device in &window.devices {
        let figures = wrap(&devices::figures(device), width.saturating_sub(BORDERS).into());
        lines.extend(figures.into_iter().map(Line::from));
        for (name, load) in devices::users(device, window) {
            let [operations, bytes] =
                [units::rate(load.operations), units::bytes(load.bytes)].map(|it| format!("≈{it}"));
            let figures = format!("{operations:>6} IOPS {bytes:>7}/s ");
            lines.push(Line::from(vec![figures.into(), name.fg(scene.theme.muted)]));
        }
    }
    lines
}
