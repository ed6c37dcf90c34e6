//! The table of files.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::{Style, Stylize},
    text::Line,
    widgets::{Row, StatefulWidget, Table, TableState},
};

use crate::{
    model::ratio,
    ui::{columns::Column, scene::Scene, widgets::prose::tail},
    wording::{
        FileRow, units,
        units::{or_unknown, qualified},
    },
};

const MIN_NAME_WIDTH: u16 = 11;
const ROOMY_NAME_WIDTH: u16 = 28;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (rows, theme, sort) = (&scene.snapshot.rows, &scene.theme, scene.view.sort);
    let visible = usize::from(area.height.saturating_sub(3));
    let selected = scene.view.selected_index(rows);
    let first = selected.map_or(0, |index| (index + 1).saturating_sub(visible));
    let mut panel = theme.panel("files");
    if rows.len() > first + visible {
        let more = format!(" {} more ↓ ", rows.len() - first - visible);
        panel = panel.title_bottom(Line::styled(more, theme.quiet()).right_aligned());
    }
    let columns = columns(panel.inner(area).width, sort.column);
    let heading = columns.iter().map(|&(column, _)| {
        let arrow = if sort.is_ascending() { "▲" } else { "▼" };
        let name = column.heading();
        align(
            column,
            if column == sort.column { format!("{name}{arrow}").into() } else { name.into() },
        )
    });
    let lines = rows.iter().skip(first).take(visible).map(|row| {
        Row::new(
            columns.iter().map(|&(column, width)| align(column, cell(scene, row, column, width))),
        )
    });
    let table = Table::new(lines, columns.iter().map(|&(_, width)| Constraint::Length(width)))
        .header(Row::new(heading).style(theme.quiet()))
        .row_highlight_style(Style::new().reversed())
        .block(panel);
    let mut state = TableState::new().with_selected(selected.map(|index| index - first));
    table.render(area, buffer, &mut state);
}

/// The columns that fit, with their widths.
fn columns(width: u16, sorted: Column) -> Vec<(Column, u16)> {
    let mut columns = vec![Column::Role, Column::File, Column::Rate];
    let name_width = |columns: &[Column]| {
        (width + 1).saturating_sub(columns.iter().map(|column| column.width() + 1).sum())
    };
    let percentiles =
        if sorted == Column::P50 { [Column::P50, Column::P99] } else { [Column::P99, Column::P50] };
    let extras = [Column::Max, Column::Errors, Column::InFlight];
    for (wanted, name_needs) in [(&percentiles[..], MIN_NAME_WIDTH), (&extras, ROOMY_NAME_WIDTH)] {
        for &column in wanted {
            if name_width(&columns) > name_needs + column.width() {
                columns.push(column);
            }
        }
    }
    columns.sort_by_key(|column| *column as u8);
    let for_name = name_width(&columns);
    let for_role = if for_name >= ROOMY_NAME_WIDTH { 5 } else { 0 };
    let width_of = |column: Column| match column {
        Column::Role => column.width() + for_role,
        Column::File => for_name - for_role,
        _ => column.width(),
    };
    columns.into_iter().map(|column| (column, width_of(column))).collect()
}

fn align(column: Column, line: Line<'static>) -> Line<'static> {
    if matches!(column, Column::Role | Column::File) { line } else { line.right_aligned() }
}

fn cell(scene: &Scene, row: &FileRow, column: Column, width: u16) -> Line<'static> {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let failing = if row.stats.errors > 0 { theme.alarming() } else { Style::new() };
    match column {
        Column::Role => {
            let name = match row.role.name() {
                "doublewrite" if width < 11 => "dblwr",
                "directory" if width < 9 => "dir",
                name => name,
            };
            name.fg(theme.role(row.role)).into()
        }
        Column::File => Line::styled(tail(&row.label, width.into()), failing),
        Column::Rate => {
            let seconds = window.syncs.as_ref().map_or(0.0, |syncs| syncs.seconds);
            let rate = ratio(row.stats.count as f64, seconds);
            qualified(window.sync_precision(), rate, units::rate).into()
        }
        Column::P50 | Column::P99 | Column::Max => {
            or_unknown(column.micros(row), units::micros).into()
        }
        Column::Errors => {
            Line::styled(or_unknown(window.traced(), |_| units::count(row.stats.errors)), failing)
        }
        Column::InFlight => or_unknown(window.traced(), |_| {
            row.oldest_in_flight_ns.map(units::nanos).unwrap_or_default()
        })
        .into(),
    }
}
