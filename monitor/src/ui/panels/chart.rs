//! The history of txn/s and fsyncs/s on one scale: the space between them is the batching.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::Line,
};

use crate::{
    model::Interval,
    ui::{
        scene::Scene,
        widgets::{
            bars,
            bars::Bar,
            history_plot::{HistoryPlot, Slot},
        },
    },
    wording::units,
};

pub fn draw(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let theme = &scene.theme;
    let is_plain = !theme.has_colour;
    let has_stops = !scene.snapshot.history.ended_stalls().is_empty();
    let legend = Line::from(vec![
        if has_stops { " ▼ pause " } else { "" }.fg(theme.alert),
        if is_plain { " ░ txn/s " } else { " ■ txn/s " }.fg(theme.transactions),
        if is_plain { " ▄ fsyncs/s " } else { " ■ fsyncs/s " }.fg(theme.syncs),
    ]);
    let history = HistoryPlot::frame(scene, "history, overlaid", legend, area, buffer);
    let plot = history.plot;
    if plot.is_empty() {
        return;
    }
    let rates =
        |interval: &Interval| [interval.transactions_per_second(), interval.syncs_per_second()];
    let highest =
        history.slots.iter().flat_map(|slot| rates(slot.interval)).flatten().fold(1.0, f64::max);
    let top = round_up(highest);
    for Slot { interval, columns } in &history.slots {
        let [transactions, syncs] = rates(interval).map(|rate| rate.map(|rate| rate / top));
        let mut bars = Vec::new();
        if !is_plain && let Some(share) = transactions {
            bars.push(Bar { share, colour: theme.transactions });
        }
        if let Some(share) = syncs {
            bars.push(Bar { share, colour: theme.syncs });
        }
        let has_stopped = !interval.pauses.is_empty() || !interval.stalls.is_empty();
        for x in columns.clone() {
            bars::draw_column(&bars, x, plot, buffer);
            if is_plain && let Some(share) = transactions {
                shade(share, x, plot, buffer);
            }
            if transactions.is_none() && syncs.is_none() {
                buffer.set_string(x, plot.bottom() - 1, "·", theme.quiet());
            }
        }
        if has_stopped {
            buffer.set_string(columns.start, plot.y, "▼", Style::new().fg(theme.alert));
        }
    }
    history.label_row(plot.bottom() - 1, "0", theme.quiet(), buffer);
    history.label_row(plot.y, &units::rate(top), theme.quiet(), buffer);
    history.draw_marks(buffer);
}

/// Without colour, transactions are a texture: above the syncs' bar, or one cell inside it.
fn shade(share: f64, x: u16, plot: Rect, buffer: &mut Buffer) {
    let height = (share * f64::from(plot.height)).ceil() as u16;
    let top = plot.bottom() - height.min(plot.height);
    for y in top..plot.bottom() {
        if y == top || buffer[(x, y)].symbol() == " " {
            buffer[(x, y)].set_symbol("░");
        }
    }
}

/// The next round number, so that the scale holds still.
fn round_up(value: f64) -> f64 {
    let magnitude = 10f64.powf(value.log10().floor());
    let steps = [1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0].map(|step| step * magnitude);
    steps.into_iter().find(|&step| step >= value).unwrap_or(10.0 * magnitude)
}
