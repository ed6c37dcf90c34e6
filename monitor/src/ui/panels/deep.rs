//! What the probes on the commit path add to the commits view: stages, group sizes and latency.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::{Color, Stylize},
    text::Line,
    widgets::{Row, Table, Widget},
};
use strum::VariantArray;

use crate::{
    model::{Commits, Stage, ratio},
    ui::{scene::Scene, widgets::latency_plot},
    wording::{Words, deep, units},
};

/// Every stage, and the borders.
pub const HEIGHT: u16 = Stage::VARIANTS.len() as u16 + 2;

fn bar(share: f64, room: u16, colour: Color) -> Line<'static> {
    "■".repeat((share.min(1.0) * f64::from(room)).round() as usize).fg(colour).into()
}

pub fn stages(scene: &Scene, commits: &Commits, area: Rect, buffer: &mut Buffer) {
    let (theme, mean_us) = (&scene.theme, commits.mean_us());
    let rows = Stage::VARIANTS.iter().map(|&stage| {
        let micros = commits.micros_in(stage);
        let share = micros.zip(mean_us).and_then(|(micros, mean_us)| ratio(micros, mean_us));
        let time = if micros == Some(0.0) { "0".into() } else { deep::time(commits, micros) };
        Row::new([
            Line::styled(stage.words(), theme.quiet()),
            Line::from(time).right_aligned(),
            Line::from(share.map(units::percent).unwrap_or_default()).right_aligned(),
            match share {
                Some(share) => bar(share, area.width.saturating_sub(29), theme.stage(stage)),
                None => Line::styled("see the note", theme.quiet()),
            },
        ])
    });
    let widths = [13, 7, 4].map(Constraint::Length).into_iter().chain([Constraint::Fill(1)]);
    let title = format!("where a commit's {} goes", deep::time(commits, mean_us));
    Table::new(rows, widths).block(theme.panel(&title)).render(area, buffer);
}

/// A row for each run of sizes, with the share of the groups that have them.
pub fn group_sizes(scene: &Scene, commits: &Commits, area: Rect, buffer: &mut Buffer) {
    let (theme, sizes) = (&scene.theme, &commits.group_sizes);
    let rows = u32::from(area.height.saturating_sub(2).max(1));
    let run = sizes.keys().last().map_or(1, |largest| largest.div_ceil(rows).max(1));
    let runs = (0..rows)
        .map(|row| row.saturating_mul(run).saturating_add(1)..=(row + 1).saturating_mul(run));
    let count = |run| sizes.range(run).map(|(_, &groups)| groups as f64).sum::<f64>();
    let commonest = runs.clone().map(count).fold(1.0, f64::max);
    let rows = runs.map(|sizes| {
        let (first, last, groups) = (*sizes.start(), *sizes.end(), count(sizes));
        let name = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let share = ratio(groups, commits.groups() as f64).filter(|&share| share > 0.0);
        Row::new([
            Line::styled(name, theme.quiet()).right_aligned(),
            Line::from(share.map(units::percent).unwrap_or_default()).right_aligned(),
            bar(groups / commonest, area.width.saturating_sub(15), theme.ratio),
        ])
    });
    let mean = units::qualified(commits.precision(), commits.mean_group_size(), |mean| {
        format!("{mean:.1}")
    });
    let widths = [Constraint::Length(7), Constraint::Length(4), Constraint::Fill(1)];
    let panel = theme.panel(&format!("commits a group: mean {mean}"));
    Table::new(rows, widths).block(panel).render(area, buffer);
}

pub fn latency(scene: &Scene, commits: &Commits, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let panel = theme.panel(&format!("{}commit latency", units::qualifier(commits.precision())));
    let inner = panel.inner(area);
    panel.render(area, buffer);
    latency_plot::draw(&[(commits.histogram.clone(), theme.transactions)], theme, inner, buffer);
}
