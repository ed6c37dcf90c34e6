//! The sentences under the headline: alerts, the napkin line and notices.

use ratatui::{
    style::Style,
    text::{Line, Span, Text},
};

use crate::{
    ui::{scene::Scene, widgets::prose::wrap},
    wording,
    wording::Words,
};

const LABEL_WIDTH: usize = 9;

pub fn lines(scene: &Scene, width: u16) -> Text<'static> {
    let (snapshot, theme) = (&scene.snapshot, &scene.theme);
    let mut lines = warnings(scene, width);
    let napkin = snapshot.window.napkin(snapshot.context).words();
    lines.extend(labelled("napkin", theme.quiet(), &napkin, Style::new(), width));
    if snapshot.context.server.is_some() {
        let verdict = snapshot.window.verdict(snapshot.context).words();
        lines.extend(labelled("verdict", theme.quiet(), &verdict, Style::new(), width));
    }
    lines.extend(notices(scene, width));
    lines.into()
}

pub fn notices(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let notices = scene.snapshot.context.notices.iter();
    let style = Style::new().fg(scene.theme.syncs);
    notices
        .flat_map(|notice| labelled("note", style, &notice.words(), Style::new(), width))
        .collect()
}

/// What every view has to show.
pub fn warnings(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let style = scene.theme.alarming();
    let mut alerts = wording::each(&scene.snapshot.window.alerts());
    // Only the demo's keys can give durability up, and nobody should forget that they have.
    if scene.view.abilities.durability
        && let Some(settings) = &scene.view.live.context.settings
    {
        let risks = settings.durability_risks();
        if !risks.is_empty() {
            alerts.push(wording::server::not_durable(&risks));
        }
    }
    alerts.iter().flat_map(|alert| labelled("ALERT", style, alert, style, width)).collect()
}

/// A sentence wrapped beside its label.
pub fn labelled(
    label: &str,
    label_style: Style,
    sentence: &str,
    style: Style,
    width: u16,
) -> Vec<Line<'static>> {
    let rows = wrap(sentence, usize::from(width).saturating_sub(LABEL_WIDTH));
    let line = |(index, row): (usize, String)| {
        let label = format!(" {:<1$}", if index == 0 { label } else { "" }, LABEL_WIDTH - 1);
        Line::from(vec![Span::styled(label, label_style), Span::styled(row, style)])
    };
    rows.into_iter().enumerate().map(line).collect()
}
