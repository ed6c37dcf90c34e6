//! The top line: which server, how durable, and what the figures cover.

use crate::model::foreign;
use crate::wording;
use crate::wording::Words;
use crate::wording::units;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};

use crate::{
    model::{Mode, Settings},
    ui::{
        scene::Scene,
        widgets::status_line::{Piece, draw_both_ends},
    },
};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let (context, theme) = (scene.snapshot.context, &scene.theme);
    let mut left: Vec<Piece> = vec![(1, "fsynctop".bold().fg(theme.transactions).into())];
    if let Some(server) = &context.server {
        left.push((
            6,
            foreign::printable(&wording::server::product(server)).into_owned().bold().into(),
        ));
        left.push((4, foreign::printable(&server.address()).into_owned().into()));
        left.extend((server.replica == Some(true)).then(|| (3, "replica".into())));
    }
    left.extend(context.pid.map(|pid| (2, Line::styled(format!("pid {pid}"), theme.quiet()))));
    left.extend(context.settings.as_ref().map(|settings| (7, durability(scene, settings))));

    left.extend(
        wording::server::simulated_disk(context)
            .map(|disk| (9, disk.bold().fg(theme.syncs).into())),
    );

    let mut right: Vec<Piece> = Vec::new();
    right.extend(scene.view.paused.is_some().then(|| (9, " PAUSED ".bold().reversed().into())));
    right.push((8, format!("window {}", scene.view.window.words()).into()));
    right.push(match (context.mode, scene.snapshot.window.traced()) {
        (Mode::Counters, _) => (5, "counters only".bold().into()),
        (_, Some(syncs)) if syncs.lost > 0 => {
            (9, Line::styled(format!("lost {}", units::count(syncs.lost)), theme.alarming()))
        }
        (_, syncs) => {
            let lost = units::or_unknown(syncs, |syncs| units::count(syncs.lost));
            (3, Line::styled(format!("lost {lost}"), theme.quiet()))
        }
    });
    draw_both_ends(left, right, area, buffer);
}

fn durability(scene: &Scene, settings: &Settings) -> Line<'static> {
    let theme = &scene.theme;
    if scene.snapshot.context.settings_are_stale {
        return Line::from(vec!["durable: ".fg(theme.muted), units::UNKNOWN.into()]);
    }
    let verdict = |is_durable: Option<bool>, value: Option<u64>| match (is_durable, value) {
        (Some(true), _) => "✓".fg(theme.ratio),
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
