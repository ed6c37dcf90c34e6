//! The top line: which server, how durable, and what the figures cover.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};

use crate::{
    model::{Mode, Settings, foreign},
    ui::{
        scene::Scene,
        widgets::status_line::{ESSENTIAL, Pieces, draw_both_ends},
    },
    wording,
    wording::{Words, units},
};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    draw_both_ends(subject(scene), coverage(scene), area, buffer);
}

fn subject(scene: &Scene) -> Pieces {
    let (context, theme) = (scene.snapshot.context, &scene.theme);
    let mut pieces = Pieces::default();
    pieces.add(1, "fsynctop".bold().fg(theme.transactions));
    if let Some(server) = &context.server {
        pieces.add(6, foreign::printable(&wording::server::product(server)).into_owned().bold());
        pieces.add(4, foreign::printable(&server.address()).into_owned());
        if server.replica == Some(true) {
            pieces.add(3, "replica");
        }
    }
    if let Some(pid) = context.pid {
        pieces.add(2, Line::styled(format!("pid {pid}"), theme.quiet()));
    }
    if let Some(settings) = &context.settings {
        pieces.add(7, durability(scene, settings));
    }
    if let Some(disk) = wording::server::simulated_disk(context, Some(&scene.snapshot.window)) {
        pieces.add(ESSENTIAL, disk.bold().fg(theme.syncs));
    }
    pieces
}

fn coverage(scene: &Scene) -> Pieces {
    let theme = &scene.theme;
    let mut pieces = Pieces::default();
    if scene.view.paused.is_some() {
        pieces.add(ESSENTIAL, " PAUSED ".bold().reversed());
    }
    if scene.snapshot.context.is_deep {
        let share = wording::deep::share(&scene.snapshot.window);
        pieces.add(5, share.map_or("deep".into(), |share| format!("deep {share}")).bold());
    }
    if !scene.view.is_recorded() && scene.snapshot.verdict.is_some() {
        let zone = scene.snapshot.clock.zone_name(scene.snapshot.window.end_unix_ms);
        pieces.add(3, Line::styled(zone, theme.quiet()));
    }
    pieces.add(8, format!("window {}", scene.view.window.words()));
    let lost = scene.snapshot.window.traced().map(|syncs| syncs.lost);
    let text = format!("lost {}", units::or_unknown(lost, units::count));
    if scene.snapshot.context.mode == Mode::Counters {
        pieces.add(5, "counters only".bold());
    } else if lost > Some(0) {
        pieces.add(ESSENTIAL, Line::styled(text, theme.alarming()));
    } else {
        pieces.add(3, Line::styled(text, theme.quiet()));
    }
    pieces
}

fn durability(scene: &Scene, settings: &Settings) -> Line<'static> {
    let theme = &scene.theme;
    if scene.snapshot.context.settings_are_stale {
        return Line::from(vec!["durable: ".fg(theme.muted), units::UNKNOWN.into()]);
    }
    let verdict = |is_durable: Option<bool>, value: Option<u64>| match (is_durable, value) {
        (Some(true), _) => "✓".fg(theme.ratio),
        // It is not the setting that gives it up.
        (Some(false), Some(1)) => Span::styled("✗", theme.alarming()),
        (Some(false), Some(value)) => Span::styled(format!("✗={value}"), theme.alarming()),
        _ => units::UNKNOWN.into(),
    };
    let redo = verdict(settings.redo_is_durable(), settings.innodb_flush_log_at_trx_commit);
    let binlog = match settings.log_bin {
        true if settings.binlog_is_in_engine => redo.clone(),
        true => verdict(Some(settings.binlog_is_durable()), settings.sync_binlog),
        false => "off".into(),
    };
    Line::from(vec!["durable: ".fg(theme.muted), "redo ".into(), redo, " binlog ".into(), binlog])
}
