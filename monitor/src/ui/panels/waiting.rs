//! The second act's picture: how many sessions write, and what they wait for, second by second.

use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Line};

use crate::{
    analysis,
    analysis::Wait,
    model::{Chapter, Interval, Mark},
    ui::{
        scene::Scene,
        widgets::{
            bars,
            bars::Bar,
            history_plot::{HistoryPlot, Slot},
        },
    },
    wording::Words,
};

/// From the bottom up. All other waits lie on top.
const NAMED: [Wait; 2] = [Wait::LogSyncs, Wait::RowLocks];
const PATTERNS: [&str; 3] = ["█", "▒", "░"];
const SCALE_STEP: f64 = 8.0;
const INTERVALS_IN_VIEW: u16 = 23;

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let uses_patterns = scene.view.look.ascii || !theme.has_colour;
    let colours = [theme.syncs, theme.transactions, theme.muted];
    let names = [NAMED[0].words(), NAMED[1].words(), "other".into()];
    let legend = (0..3).map(|layer| {
        let sample = if uses_patterns { PATTERNS[layer] } else { "■" };
        format!(" {sample} {} ", names[layer]).fg(colours[layer])
    });
    let step = (area.width.saturating_sub(10) / INTERVALS_IN_VIEW).max(1);
    let mut history = HistoryPlot::frame_in_steps(
        scene,
        "writers, by what they wait for",
        Line::from_iter(legend),
        Some(step),
        area,
        buffer,
    );
    let (plot, slots) = (history.plot, &mut history.slots);
    if plot.is_empty() {
        return;
    }
    let opens_the_shop = |slot: &Slot| slot.interval.marks.contains(&Mark::Tour(Chapter::Shop));
    slots.truncate(slots.iter().position(opens_the_shop).unwrap_or(slots.len()));
    let stacks = Vec::from_iter(slots.iter().map(|slot| stack(scene, slot.interval)));
    let highest = stacks.iter().flatten().map(|stack| stack[2]).fold(1.0, f64::max);
    let top = (highest / SCALE_STEP).ceil() * SCALE_STEP;
    for (slot, stack) in slots.iter().zip(stacks) {
        for x in slot.columns.clone() {
            let Some(shares) = stack.map(|stack| stack.map(|sessions| sessions / top)) else {
                buffer.set_string(x, plot.bottom() - 1, "·", theme.quiet());
                continue;
            };
            let layers = [0, 1, 2].map(|it| Bar { share: shares[it], colour: colours[it] });
            match uses_patterns {
                true => bars::draw_patterns(&layers, &PATTERNS, x, plot, buffer),
                false => bars::draw_column(&layers, x, plot, buffer),
            }
        }
    }
    history.label_row(plot.bottom() - 1, "0", theme.quiet(), buffer);
    history.label_row(plot.y, &top.to_string(), theme.quiet(), buffer);
    history.draw_marks(buffer);
}

/// The sessions up to the top of each layer.
fn stack(scene: &Scene, interval: &Interval) -> Option<[f64; 3]> {
    let account = analysis::account(interval, scene.snapshot.context);
    let [syncs, locks] = NAMED.map(|wait| account.sessions(wait).0);
    account.is_complete.then_some([syncs, syncs + locks, account.total().0])
}
