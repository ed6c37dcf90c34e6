//! The syncs' latency histogram.

use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line, widgets::Widget};

use crate::{
    model::{Mode, Role},
    ui::{
        scene::Scene,
        widgets::{
            latency_plot,
            prose::{put_reason, tail},
            rows::{put_lines, take_rows},
        },
    },
    wording::{FileRow, storage::Split},
};

/// The percentiles, the axis and two rows of bars.
const MIN_PLOT_HEIGHT: u16 = 4;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (snapshot, theme) = (&scene.snapshot, &scene.theme);
    let selected = scene.view.selected_index(&snapshot.rows).map(|index| &snapshot.rows[index]);
    let name = selected.map_or("all files", |row| &row.label);
    let name = tail(name, usize::from(area.width).saturating_sub(14));
    let panel = theme.panel(&format!("latency: {name}"));
    let mut inner = panel.inner(area);
    panel.render(area, buffer);
    let mut legend = legend(scene, selected, inner.width);
    legend.truncate(inner.height.saturating_sub(MIN_PLOT_HEIGHT).into());
    let plot = inner.height - legend.len() as u16;
    let plot = take_rows(&mut inner, plot);
    put_lines(legend, &mut inner, buffer);

    let layers: Vec<_> = match (selected, snapshot.window.traced()) {
        (Some(row), _) => vec![(row.stats.histogram.clone(), row.role)],
        (None, Some(syncs)) => vec![
            (syncs.of_roles(&[Role::Redo]).histogram, Role::Redo),
            (syncs.of_roles(&[Role::Redo, Role::Binlog, Role::Relay]).histogram, Role::Binlog),
            (syncs.total().histogram, Role::Other),
        ],
        (None, None) => Vec::new(),
    };
    let layers =
        Vec::from_iter(layers.into_iter().map(|(histogram, role)| (histogram, theme.role(role))));
    if latency_plot::draw(&layers, theme, plot, buffer).is_none() {
        let reason = match snapshot.context.mode {
            Mode::Counters => "unknown: only tracing times syncs",
            Mode::Ebpf => "no syncs in this window",
        };
        put_reason(reason, theme.quiet(), plot, buffer);
    }
}

/// What each hump's syncs sleep for, in as many parts as fit.
fn legend(scene: &Scene, selected: Option<&FileRow>, width: u16) -> Vec<Line<'static>> {
    let window = &scene.snapshot.window;
    let splits = match selected {
        Some(row) => vec![(row.role, Split::of(&row.stats, row.role, window))],
        None => Role::LOGS.map(|log| (log, Split::of_log(log, window))).into(),
    };
    let line = |(role, split): (Role, Option<Split>)| {
        let mut line = Line::from(format!(" {:<6}", role.name()).fg(scene.theme.role(role)));
        for share in split?.shares() {
            if line.width() + 2 + share.chars().count() > width.into() {
                break;
            }
            line.push_span(format!("  {share}"));
        }
        Some(line)
    };
    splits.into_iter().filter_map(line).collect()
}
