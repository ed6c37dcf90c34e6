//! The commits view: where the writers' time goes, the layers that batch, who writes, and the evidence.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::Line,
    widgets::{Paragraph, Row, Table, Widget},
};

use super::{accounts, chart, deep};
use crate::{
    analysis,
    analysis::{LayerKind, Wait},
    model::{Commits, Interval, ratio},
    ui::{
        scene::Scene,
        widgets::{
            prose::{labelled, wrap},
            rows::take_rows,
        },
    },
    wording,
    wording::{Words, evidence, units, units::qualified},
};

const BORDERS: u16 = 2;
/// The five layers.
const BARS_HEIGHT: u16 = 5 + BORDERS;
const MAX_STALLS: usize = 8;
const MIN_CHART_HEIGHT: u16 = 5;
const MIN_WIDTH_FOR_THREE_PANELS: u16 = 120;

pub fn draw(scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    match scene.snapshot.window.timed_commits() {
        Some(commits) => with_single_commits(scene, commits, &mut area, buffer),
        None => {
            let [left, right] = take_halves(&mut area);
            account(scene, left, buffer);
            layers(scene, right, buffer);
        }
    }
    accounts::draw(scene, &mut area, buffer);
    let width = area.width.saturating_sub(BORDERS);
    let (clues, stalls) = (clues(scene, width), stalls(scene, width));
    let heights = [&clues, &stalls].map(|lines| match lines.len() as u16 {
        0 => 0,
        rows => rows + BORDERS,
    });
    let [clues_area, stalls_area] = heights.map(|height| take_rows(&mut area, height));
    list(scene, "evidence", clues, clues_area, buffer);
    list(scene, "stalls and pauses, newest first", stalls, stalls_area, buffer);
    if area.height >= MIN_CHART_HEIGHT {
        chart::draw(scene, area, buffer);
    }
}

fn take_halves(area: &mut Rect) -> [Rect; 2] {
    take_rows(area, BARS_HEIGHT).layout(&Layout::horizontal([Constraint::Fill(1); 2]))
}

/// On a narrow screen, the commits' latency takes the place of the layers.
fn with_single_commits(scene: &Scene, commits: &Commits, area: &mut Rect, buffer: &mut Buffer) {
    let top = take_rows(area, deep::HEIGHT);
    let is_wide = top.width >= MIN_WIDTH_FOR_THREE_PANELS;
    let widths =
        [Constraint::Fill(3), Constraint::Fill(2), Constraint::Fill(3 * u16::from(is_wide))];
    let [stages, sizes, third] = top.layout(&Layout::horizontal(widths));
    deep::stages(scene, commits, stages, buffer);
    deep::group_sizes(scene, commits, sizes, buffer);
    let [left, right] = take_halves(area);
    account(scene, left, buffer);
    deep::latency(scene, commits, if is_wide { third } else { right }, buffer);
    if is_wide {
        layers(scene, right, buffer);
    }
}

fn list(scene: &Scene, title: &str, lines: Vec<Line>, area: Rect, buffer: &mut Buffer) {
    if area.height <= BORDERS {
        return;
    }
    let mut panel = scene.theme.panel(title);
    if lines.len() > usize::from(area.height - BORDERS) {
        let more = Line::styled(" more in a taller window ", scene.theme.quiet());
        panel = panel.title_bottom(more.right_aligned());
    }
    Paragraph::new(lines).block(panel).render(area, buffer);
}

fn clues(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let clues = evidence::clues(&scene.snapshot.window, scene.snapshot.context);
    let quiet = scene.theme.quiet();
    clues
        .iter()
        .flat_map(|clue| labelled(clue.name, quiet, &clue.text, Style::new(), width))
        .collect()
}

fn stalls(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let ended = scene.snapshot.history.ended_stalls();
    let entries = ended
        .iter()
        .rev()
        .take(MAX_STALLS)
        .map(|stall| wording::stall_entry(stall, &scene.snapshot.clock));
    let rows = entries.flat_map(|entry| wrap(&entry, width.saturating_sub(1).into()));
    rows.map(|row| format!(" {row}").into()).collect()
}

fn account(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let account = analysis::account(&scene.snapshot.window, scene.snapshot.context);
    let mut panel = theme.panel("where the writers' time goes");
    let mut rows = account.rows();
    rows.retain(|row| account.share(row.wait) >= 0.005);
    if rows.is_empty() {
        let nothing = Line::styled("no writers are seen", theme.quiet()).centered();
        return Paragraph::new(nothing).block(panel).render(area, buffer);
    }
    let writers = units::rate(account.total().0);
    let time = account.write_time().map(|time| format!(", ≈{} a write", units::micros(time.0)));
    let sum = format!(" {writers} sessions{} ", time.unwrap_or_default());
    panel = panel.title_bottom(Line::styled(sum, theme.quiet()));
    let room = f64::from(area.width.saturating_sub(BORDERS + 16 + 4 + 9 + 3));
    let rows = rows.into_iter().map(|row| {
        let share = account.share(row.wait);
        let colour = if row.wait == Wait::Unexplained { theme.muted } else { theme.latency };
        Row::new([
            Line::styled(row.wait.words(), theme.quiet()),
            Line::from(units::percent(share)).right_aligned(),
            "■".repeat((share * room).ceil() as usize).fg(colour).into(),
            Line::styled(<&str>::from(row.basis), theme.quiet()),
        ])
    });
    let widths =
        [Constraint::Length(16), Constraint::Length(4), Constraint::Fill(1), Constraint::Length(9)];
    Table::new(rows, widths).block(panel).render(area, buffer);
}

fn layers(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let layers = analysis::layers(window, scene.snapshot.context);
    let highest = layers.iter().filter_map(|layer| layer.per_second).fold(0.0, f64::max);
    let room = f64::from(area.width.saturating_sub(29));
    let rows = layers.iter().map(|layer| {
        let length = layer.per_second.and_then(|rate| ratio(rate * room, highest)).unwrap_or(0.0);
        let colour = match layer.kind {
            LayerKind::Transactions => theme.transactions,
            LayerKind::CommitGroups => theme.ratio,
            LayerKind::Syncs => theme.syncs,
            LayerKind::JournalCommits | LayerKind::DeviceFlushes => theme.muted,
        };
        Row::new([
            Line::styled(
                format!("{}{}", layer.kind.words(), if layer.kind.is_shared() { "*" } else { "" }),
                theme.quiet(),
            ),
            Line::from(qualified(layer.precision, layer.per_second, units::rate)).right_aligned(),
            match layer.per_second {
                Some(_) => "■".repeat(length.ceil() as usize).fg(colour).into(),
                None => Line::styled(why_unknown(layer.kind, window), theme.quiet()),
            },
        ])
    });
    let footnote = Line::styled(" * whole file system or device ", theme.quiet());
    let widths = [Constraint::Length(16), Constraint::Length(9), Constraint::Fill(1)];
    Table::new(rows, widths)
        .block(theme.panel("layers, per second").title_bottom(footnote))
        .render(area, buffer);
}

fn why_unknown(kind: LayerKind, window: &Interval) -> &'static str {
    match kind {
        LayerKind::Transactions | LayerKind::CommitGroups | LayerKind::Syncs => "no counter",
        _ if window.traced().is_none() => "not traced",
        _ if window.syncs_per_second() == Some(0.0) => "no syncs",
        LayerKind::JournalCommits => "no journal",
        LayerKind::DeviceFlushes => "no device",
    }
}
