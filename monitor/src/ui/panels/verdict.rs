//! The verdict and its remedy, above all figures.

use ratatui::{style::Style, text::Line};

use crate::{
    analysis::{State, Verdict},
    model::Context,
    ui::{Page, scene::Scene, widgets::prose::labelled},
    wording,
    wording::Clock,
};

/// So that the panels below hold still as a remedy comes and goes.
const MIN_HEIGHT: usize = 2;

pub fn lines(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    in_words(scene, scene.snapshot.verdict.as_ref(), wording::verdict::text, width)
}

/// That of the moment, whatever the window, with its cause and without its figures.
pub fn for_an_audience(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    in_words(scene, scene.view.figures().judge.verdict(), wording::verdict::in_brief, width)
}

fn in_words(
    scene: &Scene,
    verdict: Option<&Verdict>,
    text: fn(&Verdict, &Context, &Clock) -> String,
    width: u16,
) -> Vec<Line<'static>> {
    let (context, theme) = (scene.snapshot.context, &scene.theme);
    let Some(verdict) = verdict else {
        return vec![Line::styled(" measuring…", theme.quiet()), Line::default()];
    };
    let colour = match verdict.state {
        State::Stalled(_) | State::ReplicationStopped(_) => theme.alert,
        State::Slow(_) | State::Paused(_) => theme.syncs,
        State::Healthy { .. } => theme.ratio,
        State::Idle | State::Unclear(_) => theme.muted,
    };
    let (label, text) =
        (wording::verdict::label(verdict), text(verdict, context, &scene.snapshot.clock));
    let bold = Style::new().bold();
    let mut lines = labelled(label, bold.fg(colour), &text, bold, width);
    // The tune view needs the room for what it predicts.
    if scene.view.page != Page::Tune
        && let Some(remedy) = wording::remedy(verdict, context)
    {
        lines.extend(labelled("try", theme.quiet(), &remedy, Style::new(), width));
    }
    lines.resize(lines.len().max(MIN_HEIGHT), Line::default());
    lines
}
