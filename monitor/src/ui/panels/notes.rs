//! The sentences under the headline: alerts, the headroom, the last stall and notices.

use ratatui::{style::Style, text::Line};

use crate::{
    analysis,
    ui::{scene::Scene, widgets::prose::labelled},
    wording,
    wording::Words,
};

pub fn lines(scene: &Scene, width: u16, has_room: bool) -> Vec<Line<'static>> {
    let (snapshot, theme) = (&scene.snapshot, &scene.theme);
    let note = |label, text: String| labelled(label, theme.quiet(), &text, Style::new(), width);
    let mut lines = warnings(scene, width);
    // The model knows nothing of a disk's limit that only the verdict has found.
    let limit = snapshot.verdict.as_ref().and_then(|verdict| verdict.state.finding()?.limit);
    if has_room && scene.view.is_a_demo() {
        lines.extend(note("napkin", analysis::napkin(&snapshot.window, snapshot.context).words()));
    } else if has_room && limit.is_none() {
        lines.extend(note("headroom", scene.view.forecast().headroom().into()));
    }
    if let Some(replica) = analysis::replica(&snapshot.window, snapshot.context) {
        lines.extend(note("replica", wording::evidence::replica(replica)));
    }
    lines.extend(last_stall(scene, width));
    lines.extend(notices(scene, width));
    lines
}

/// It stays, since nobody watches all the time.
fn last_stall(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let Some(stall) = scene.snapshot.history.ended_stalls().pop() else { return Vec::new() };
    let style = Style::new().fg(scene.theme.syncs);
    labelled(
        wording::stall_or_pause(&stall),
        style,
        &wording::stall_entry(&stall, &scene.snapshot.clock),
        Style::new(),
        width,
    )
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
    let alerts = wording::each(&analysis::alerts(&scene.snapshot.window));
    let lines = alerts.iter().flat_map(|text| alert(scene, text, width));
    lines.chain(durability(scene, width)).collect()
}

/// Only the demo's keys can give it up, and nobody should forget that they have.
pub fn durability(scene: &Scene, width: u16) -> Vec<Line<'static>> {
    let settings = scene.view.live.context.settings.as_ref();
    match settings.map(|settings| settings.durability_risks()) {
        Some(risks) if scene.view.abilities.durability && !risks.is_empty() => {
            alert(scene, &wording::server::not_durable(&risks), width)
        }
        _ => Vec::new(),
    }
}

fn alert(scene: &Scene, text: &str, width: u16) -> Vec<Line<'static>> {
    let style = scene.theme.alarming();
    labelled("ALERT", style, text, style, width)
}
