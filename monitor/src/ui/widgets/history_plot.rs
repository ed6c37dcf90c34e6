//! A plot with a column for each of the latest intervals.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Style},
    text::Line,
    widgets::Widget,
};

use unicode_width::UnicodeWidthStr;

use super::{prose::wrap, rows::take_rows};
use crate::{model::Interval, ui::scene::Scene, wording::Words};

pub const SCALE_WIDTH: u16 = 8;
/// A lone "a" or "16" names nothing.
const MIN_NAME_WIDTH: usize = 3;

/// The latest intervals, spread over a plot from its right edge.
pub struct HistoryPlot<'a> {
    pub plot: Rect,
    /// Newest first.
    pub slots: Vec<Slot<'a>>,
    names_y: Option<u16>,
}

/// An interval, and the columns that it fills.
pub struct Slot<'a> {
    pub interval: &'a Interval,
    pub columns: std::ops::Range<u16>,
}

impl<'a> HistoryPlot<'a> {
    /// Draws the panel around the plot, with the time that it spans.
    pub fn frame(
        scene: &'a Scene,
        title: &str,
        legend: Line,
        area: Rect,
        buffer: &mut Buffer,
    ) -> Self {
        Self::frame_in_steps(scene, title, legend, None, area, buffer)
    }

    /// `step` is the number of columns for an interval.
    pub fn frame_in_steps(
        scene: &'a Scene,
        title: &str,
        legend: Line,
        step: Option<u16>,
        area: Rect,
        buffer: &mut Buffer,
    ) -> Self {
        let panel = scene.theme.panel(title).title(legend.right_aligned());
        let inner = panel.inner(area);
        let margin = SCALE_WIDTH.min(inner.width);
        let plot = Rect { x: inner.x + margin, width: inner.width - margin, ..inner };
        // A wide screen gets wider columns, rather than minutes of history.
        let step = step.unwrap_or((plot.width / 45).clamp(1, 3));
        let columns =
            (1..=plot.width / step).map(|age| plot.right() - age * step).map(|x| x..x + step);
        let newest_first = scene.snapshot.history.recent().iter().rev();
        let slots: Vec<_> = newest_first
            .zip(columns)
            .map(|(interval, columns)| Slot { interval, columns })
            .collect();
        let seconds = slots.iter().fold(0.0, |sum, slot| sum + slot.interval.seconds);
        let span = Line::styled(format!(" last {seconds:.0}s "), scene.theme.quiet());
        panel.title_bottom(span.right_aligned()).render(area, buffer);
        let mut history = Self { plot, slots, names_y: None };
        history.make_room_for_marks();
        history
    }

    pub fn label_row(&self, y: u16, label: &str, style: Style, buffer: &mut Buffer) {
        let width = SCALE_WIDTH.min(self.plot.x);
        let area = Rect { x: self.plot.x - width, y, width, height: 1 };
        Line::styled(format!("{label} "), style).right_aligned().render(area, buffer);
    }

    /// Takes the plot's top row for the marks' names, if there are any.
    fn make_room_for_marks(&mut self) {
        if self.plot.height > 2 && self.slots.iter().any(|slot| !slot.interval.marks.is_empty()) {
            self.names_y = Some(take_rows(&mut self.plot, 1).y);
        }
    }

    /// A dotted line at each change, named above the plot in as many whole words as fit.
    pub fn draw_marks(&self, buffer: &mut Buffer) {
        let plain = Style::new().fg(Color::Reset).bg(Color::Reset);
        let mut limit = self.plot.right();
        for Slot { interval, columns } in &self.slots {
            let Some(mark) = interval.marks.last() else { continue };
            for y in self.names_y.unwrap_or(self.plot.top())..self.plot.bottom() {
                buffer.set_string(columns.start, y, "┊", plain);
            }
            let room = usize::from(limit - columns.start - 1);
            let words = wrap(&mark.words(), room).swap_remove(0);
            let words = words.trim_end_matches([' ', ',', '×']);
            if let Some(y) = self.names_y
                && (MIN_NAME_WIDTH..=room).contains(&words.width())
            {
                buffer.set_string(columns.start + 1, y, words, plain);
            }
            limit = columns.start;
        }
    }
}
