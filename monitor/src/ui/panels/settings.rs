//! The group-commit settings, and the figures before and after the last change.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Widget},
};

use super::before_after;
use crate::{
    model::GroupCommit,
    ui::scene::Scene,
    wording::{units, units::or_unknown},
};

pub const HEIGHT: u16 = 8;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    values(scene, left, buffer);
    before_after::draw(scene, right, buffer);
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
        let value = or_unknown(value, units::count);
        let (name, width) = if has_room { (name, 49) } else { (short, 34) };
        let name = format!("{name:<0$} ", width - 1 - value.chars().count().min(9));
        Line::from(vec![keys.bold(), name.fg(theme.muted), value.bold()])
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
