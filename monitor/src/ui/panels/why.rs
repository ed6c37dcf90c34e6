//! "Why are my commits slow?": the evidence, beside the layers that batch.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::{Row, Table, Widget},
};

use crate::{
    model::{Interval, LayerKind, Precision, Role, Signal, ratio},
    ui::scene::Scene,
    wording::{
        Words, units,
        units::{or_unknown, qualified},
    },
};

/// A row of the evidence.
struct Clue {
    name: &'static str,
    /// Is given the window, and how many columns it may fill.
    value: fn(&Interval, usize) -> String,
}

const EVIDENCE: &[Clue] = &[
    Clue { name: "commit latency", value: commit_latency },
    Clue { name: "mean sync", value: mean_sync },
    Clue { name: "active writers", value: active_writers },
    Clue { name: "row-lock waits", value: row_lock_waits },
    Clue { name: "checkpoint age", value: checkpoint_age },
    Clue { name: "group triggers", value: group_triggers },
];

/// With the border. At 80×24, each row here is one less for the chart below.
pub const HEIGHT: u16 = EVIDENCE.len() as u16 + 2;
/// A longer name is cut short.
const NAME_WIDTH: u16 = 15;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    evidence(scene, left, buffer);
    layers(scene, right, buffer);
}

fn evidence(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let room = usize::from(area.width.saturating_sub(NAME_WIDTH + 3));
    let rows = EVIDENCE.iter().map(|clue| {
        Row::new([Line::styled(clue.name, theme.quiet()), (clue.value)(window, room).into()])
    });
    let table = Table::new(rows, [Constraint::Length(NAME_WIDTH), Constraint::Fill(1)]);
    table.block(theme.panel("why are commits slow?")).render(area, buffer);
}

fn commit_latency(window: &Interval, _: usize) -> String {
    match window.commit_latency() {
        Ok(latency) => format!("{} ({})", units::micros(latency.mean_us), latency.source.words()),
        Err(reason) => format!("{} ({})", units::UNKNOWN, reason.words()),
    }
}

fn mean_sync(window: &Interval, _: usize) -> String {
    let mean =
        |roles| or_unknown(window.sync_latency_of(roles), |latency| units::micros(latency.mean));
    format!("log {} data {}", mean(&Role::LOGS), mean(&Role::DATA_FILES))
}

fn active_writers(window: &Interval, _: usize) -> String {
    qualified(Precision::Approximate, window.signals.rate(Signal::ActiveWriters), units::rate)
}

fn row_lock_waits(window: &Interval, _: usize) -> String {
    let waiting = or_unknown(window.signals.rate(Signal::LockWaiters), units::rate);
    or_unknown(window.signals.rate(Signal::LockWaits), |waits| {
        format!("{}/s, {waiting} waiting", units::rate(waits))
    })
}

fn checkpoint_age(window: &Interval, _: usize) -> String {
    or_unknown(window.signals.rate(Signal::CheckpointAge), |age| {
        format!("{} of the redo log", units::percent(age))
    })
}

/// The commonest first, and as many as fit whole, since a number that is cut short reads as
/// another.
fn group_triggers(window: &Interval, room: usize) -> String {
    let mut rates = Vec::new();
    for (name, signal) in [
        ("count", Signal::TriggerCount),
        ("time", Signal::TriggerTimeout),
        ("lock", Signal::TriggerLockWait),
    ] {
        let Some(rate) = window.signals.rate(signal) else { return units::UNKNOWN.into() };
        rates.push((name, rate));
    }
    rates.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    let mut parts: Vec<_> =
        rates.iter().map(|(name, rate)| format!("{name} {}", units::rate(*rate))).collect();
    while parts.join(" ").len() > room && parts.len() > 1 {
        parts.pop();
    }
    parts.join(" ")
}

fn layers(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let layers = window.layers(scene.snapshot.context);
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
            "■".repeat(length.ceil() as usize).fg(colour).into(),
        ])
    });
    let footnote = Line::styled(" * whole file system or device ", theme.quiet());
    let widths = [Constraint::Length(16), Constraint::Length(9), Constraint::Fill(1)];
    Table::new(rows, widths)
        .block(theme.panel("layers, per second").title_bottom(footnote))
        .render(area, buffer);
}
