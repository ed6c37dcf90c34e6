//! The group-commit settings, and the figures before and after the last change.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Row, Table, Widget},
};

use crate::{
    model::{Change, GroupCommit, Interval, foreign},
    ui::scene::Scene,
    wording::{Words, figures, units, units::or_unknown},
};

pub const HEIGHT: u16 = 8;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let [left, right] =
        area.layout(&Layout::horizontal([Constraint::Fill(4), Constraint::Fill(3)]));
    values(scene, left, buffer);
    comparison(scene, right, buffer);
}

fn values(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (view, theme) = (scene.view, &scene.theme);
    let (Some(settings), Some(server)) =
        (view.live.context.settings_in_force(), &view.live.context.server)
    else {
        let panel = theme.panel("settings");
        return Paragraph::new("unknown without a connection").block(panel).render(area, buffer);
    };
    let [delay_name, count_name] = GroupCommit::variables(server.flavor);
    let has_room = area.width > 58;
    let line = |keys: &'static str, short: &'static str, name: &'static str, value: Option<u64>| {
        let name = if has_room { format!("{name:<40}") } else { format!("{short:<31}") };
        Line::from(vec![keys.bold(), name.fg(theme.muted), or_unknown(value, units::count).bold()])
    };
    let mut lines = vec![
        line(
            "d D ",
            "delay, µs",
            delay_name,
            settings.group_commit.map(|setting| setting.delay_us),
        ),
        line(
            "n N ",
            "count that ends the wait",
            count_name,
            settings.group_commit.map(|setting| setting.count),
        ),
    ];
    let flush_log = "innodb_flush_log_at_trx_commit";
    let [flush_key, binlog_key] =
        if view.abilities.durability { ["f   ", "b   "] } else { ["    "; 2] };
    lines.push(line(flush_key, flush_log, flush_log, settings.innodb_flush_log_at_trx_commit));
    lines.push(line(binlog_key, "sync_binlog", "sync_binlog", settings.sync_binlog));
    if !settings.log_bin {
        lines.push(Line::styled("no binlog: delay and count do nothing", theme.alarming()));
    } else if view.abilities.durability {
        lines.push(Line::styled("f and b give up durability: demo only", theme.alarming()));
    }
    let (title, hint) = match view.settings_are_unlocked {
        _ if !view.abilities.settings => ("settings", ""),
        true => ("settings", "d n up, D N down, o originals, a keep"),
        false => ("settings: locked", "u unlocks them, after a question"),
    };
    lines.push(Line::styled(hint, theme.quiet()));
    Paragraph::new(lines).block(theme.panel(title)).render(area, buffer);
}

fn comparison(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let Some(Change { before, mark, after }) = scene.snapshot.history.last_change() else {
        let panel = theme.panel("before and after");
        return Paragraph::new("no change yet")
            .style(theme.quiet())
            .block(panel)
            .render(area, buffer);
    };
    let figures = |interval: &Interval| {
        let clients = interval.load.as_ref().and_then(|load| load.histogram.latency());
        let overall = figures::transactions_per_sync(interval);
        [
            figures::transaction_rate(interval),
            overall,
            or_unknown(interval.commit_latency().ok(), |latency| units::micros(latency.mean_us)),
            or_unknown(clients, |latency| units::micros(latency.p50)),
            or_unknown(clients, |latency| units::micros(latency.p99)),
        ]
    };
    let names = ["txn/s", "txn per fsync", "commit mean", "load p50", "load p99"];
    let right = |text: String| Line::from(text).right_aligned();
    let rows = names.into_iter().zip(figures(before)).zip(figures(after)).map(
        |((name, before), after)| {
            Row::new([Line::styled(name, theme.quiet()), right(before), right(after).bold()])
        },
    );
    let heading = Row::new([Line::default(), right("before".into()), right("after".into())]);
    let widths = [Constraint::Length(13), Constraint::Max(10), Constraint::Max(10)];
    let table = Table::new(rows, widths).header(heading.style(theme.quiet()));
    table.block(theme.panel(&foreign::printable(&mark.words()))).render(area, buffer);
}
