//! The syncs' latency histogram.

use ratatui::{buffer::Buffer, layout::Rect, widgets::Widget};

use crate::{
    model::{Mode, Role},
    ui::{
        scene::Scene,
        widgets::{
            latency_plot,
            prose::{put_reason, tail},
        },
    },
};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (snapshot, theme) = (&scene.snapshot, &scene.theme);
    let selected = scene.view.selected_index(&snapshot.rows).map(|index| &snapshot.rows[index]);
    let name = selected.map_or("all files", |row| &row.label);
    let name = tail(name, usize::from(area.width).saturating_sub(14));
    let panel = theme.panel(&format!("latency: {name}"));
    let inner = panel.inner(area);
    panel.render(area, buffer);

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
    if latency_plot::draw(&layers, theme, inner, buffer).is_none() {
        let reason = match snapshot.context.mode {
            Mode::Counters => "unknown: only tracing times syncs",
            Mode::Ebpf => "no syncs in this window",
        };
        put_reason(reason, theme.quiet(), inner, buffer);
    }
}
