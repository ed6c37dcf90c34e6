//! "Why are my commits slow?": the evidence, beside the layers that batch.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::{Row, Table, Widget},
};

use crate::{
    model::{LayerKind, Precision, Role, Signal, ratio},
    ui::scene::Scene,
    wording::{
        Words, units,
        units::{or_unknown, qualified},
    },
};

pub const HEIGHT: u16 = 8;
const NAME_WIDTH: u16 = 15;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    evidence(scene, left, buffer);
    layers(scene, right, buffer);
}

fn evidence(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (window, theme) = (&scene.snapshot.window, &scene.theme);
    let rate = |signal| window.signals.rate(signal);
    let mean = |roles: &[Role]| {
        or_unknown(window.sync_latency_of(roles), |latency| units::micros(latency.mean))
    };
    let triggers = [
        ("count", Signal::TriggerCount),
        ("time", Signal::TriggerTimeout),
        ("lock", Signal::TriggerLockWait),
    ];
    let triggers = triggers.iter().map(|&(name, signal)| Some((name, rate(signal)?))).collect();
    let room = usize::from(area.width.saturating_sub(NAME_WIDTH + 3));
    let triggers = or_unknown(triggers, |triggers| commonest(triggers, room));
    let lock_waits = or_unknown(rate(Signal::LockWaits), |waits| {
        format!(
            "{}/s, {} waiting",
            units::rate(waits),
            or_unknown(rate(Signal::LockWaiters), units::rate)
        )
    });
    let rows = [
        (
            "commit latency",
            match window.commit_latency() {
                Ok(latency) => {
                    format!("{} ({})", units::micros(latency.mean_us), latency.source.words())
                }
                Err(reason) => format!("{} ({})", units::UNKNOWN, reason.words()),
            },
        ),
        ("mean sync", format!("log {} data {}", mean(&Role::LOGS), mean(&Role::DATA_FILES))),
        (
            "active writers",
            qualified(Precision::Approximate, rate(Signal::ActiveWriters), units::rate),
        ),
        ("row-lock waits", lock_waits),
        (
            "checkpoint age",
            or_unknown(rate(Signal::CheckpointAge), |age| {
                format!("{:.0}% of the redo log", age * 100.0)
            }),
        ),
        ("group triggers", triggers),
    ];
    let rows =
        rows.map(|(name, value)| Row::new([Line::styled(name, theme.quiet()), value.into()]));
    let table = Table::new(rows, [Constraint::Length(NAME_WIDTH), Constraint::Fill(1)]);
    table.block(theme.panel("why are commits slow?")).render(area, buffer);
}

/// As many as fit whole, since a number that is cut short reads as another.
fn commonest(mut rates: Vec<(&str, f64)>, room: usize) -> String {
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
