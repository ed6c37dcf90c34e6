//! Commits and syncs as bars along a time axis.

use std::ops::Range;

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

use super::{bars, bars::Bar};
use crate::{
    model::{CarryingSync, Commit, Role, Stage},
    ui::theme::Theme,
    wording::units,
};

/// Room for a label such as `└500µs`, and a gap.
const COLUMNS_A_TICK: u64 = 10;

/// How a stage is told from the others without colour.
#[derive(Clone, Copy, PartialEq)]
struct Stroke {
    /// In colour, of the lane's height. None is so tall that it would touch the lane above.
    eighths: u8,
    /// In place of that, where there is no colour or only ASCII.
    pattern: &'static str,
}

fn stroke(stage: Stage) -> Stroke {
    let (eighths, pattern) = match stage {
        Stage::BinlogWrite | Stage::Engine | Stage::Other => (1, "─"),
        Stage::Queue => (2, "░"),
        Stage::Delay => (4, "▒"),
        Stage::ReplicaAck => (5, "═"),
        Stage::RedoSync => (6, "▓"),
        Stage::BinlogSync => (7, "█"),
    };
    Stroke { eighths, pattern }
}

pub struct Painter<'a> {
    /// The time that the columns stand for.
    pub time: Range<u64>,
    pub columns: Range<u16>,
    pub theme: &'a Theme,
    pub uses_patterns: bool,
}

impl Painter<'_> {
    /// The edge between columns that lies nearest to a moment.
    fn edge_at(&self, at_ns: u64) -> u16 {
        let since_ns = at_ns.clamp(self.time.start, self.time.end) - self.time.start;
        let share = since_ns as f64 / (self.time.end - self.time.start) as f64;
        self.columns.start + (share * self.columns.len() as f64).round() as u16
    }

    fn columns_of(&self, time: &Range<u64>) -> Range<u16> {
        self.edge_at(time.start)..self.edge_at(time.end)
    }

    /// Whatever is in view gets a column, however short it is.
    fn at_least_one(&self, time: &Range<u64>) -> Range<u16> {
        let Range { start, end } = self.columns_of(time);
        let start = start.min(self.columns.end - 1);
        start..end.max(start + 1)
    }

    pub fn shows(&self, time: &Range<u64>) -> bool {
        time.start < self.time.end && self.time.start < time.end
    }

    /// Returns the stages that can be seen.
    pub fn draw_commit(&self, commit: &Commit, lane: Rect, buffer: &mut Buffer) -> Vec<Stage> {
        let mut parts: Vec<_> =
            commit.spans.iter().map(|span| (span.stage, self.columns_of(&span.time))).collect();
        parts.retain(|(_, columns)| !columns.is_empty());
        if parts.is_empty() {
            let in_view = commit.spans.iter().filter(|span| self.shows(&span.time));
            let longest = in_view.max_by_key(|span| span.time.end - span.time.start);
            parts.extend(longest.map(|span| (span.stage, self.at_least_one(&commit.time))));
        }
        for (stage, columns) in &parts {
            self.draw_stage(*stage, columns.clone(), lane, buffer);
        }
        parts.into_iter().map(|(stage, _)| stage).collect()
    }

    pub fn draw_stage(&self, stage: Stage, columns: Range<u16>, lane: Rect, buffer: &mut Buffer) {
        let (Stroke { eighths, pattern }, colour) = (stroke(stage), self.theme.stage(stage));
        if self.uses_patterns {
            // A tall lane keeps its top row as a gap.
            let top = lane.top() + u16::from(lane.height > 1);
            return fill(pattern, colour.into(), columns, top..lane.bottom(), buffer);
        }
        for x in columns {
            bars::draw_column(&[Bar { share: f64::from(eighths) / 8.0, colour }], x, lane, buffer);
        }
    }

    /// Returns whether it has a label.
    pub fn draw_sync(&self, sync: &CarryingSync, lane: Rect, buffer: &mut Buffer) -> bool {
        let mut columns = self.at_least_one(&sync.time);
        // Syncs that follow each other at once would look like one.
        let before = buffer.cell((columns.start - 1, lane.bottom() - 1));
        if before.is_some_and(|cell| cell.symbol() != " ") && columns.len() > 2 {
            columns.start += 1;
        }
        let labels = match sync.riders {
            Some(0) => {
                self.draw_empty_sync(columns, lane, buffer);
                return false;
            }
            Some(riders) => vec![format!("{riders} txn"), riders.to_string()],
            None => vec![units::nanos(sync.time.end - sync.time.start)],
        };
        let stage = if sync.role == Role::Redo { Stage::RedoSync } else { Stage::BinlogSync };
        let pattern = if self.uses_patterns { stroke(stage).pattern } else { "█" };
        fill(
            pattern,
            self.theme.stage(stage).into(),
            columns.clone(),
            lane.top()..lane.bottom(),
            buffer,
        );
        let label = labels.into_iter().map(Span::from).find(|label| label.width() <= columns.len());
        if let Some(label) = &label {
            let x = columns.start + (columns.len() - label.width()) as u16 / 2;
            buffer.set_span(
                x,
                lane.y + lane.height / 2,
                &label.clone().bold().reversed(),
                columns.end - x,
            );
        }
        label.is_some()
    }

    pub fn draw_empty_sync(&self, columns: Range<u16>, lane: Rect, buffer: &mut Buffer) {
        fill("×", self.theme.quiet(), columns, lane.bottom() - 1..lane.bottom(), buffer);
    }

    /// Counts from the left edge.
    pub fn draw_scale(&self, y: u16, buffer: &mut Buffer) {
        let span_ns = self.time.end - self.time.start;
        let shortest_ns = span_ns * COLUMNS_A_TICK / self.columns.len() as u64;
        let mut round = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let tick_ns = round.find(|&round| round >= shortest_ns).unwrap_or(span_ns);
        for since_ns in (0..span_ns).step_by(tick_ns as usize) {
            let label = format!(
                "└{}",
                if since_ns == 0 { "0".into() } else { units::round_duration(since_ns) }
            );
            let x = self.edge_at(self.time.start + since_ns);
            if label.chars().count() <= usize::from(self.columns.end - x) {
                buffer.set_string(x, y, label, self.theme.quiet());
            }
        }
    }
}

fn fill(pattern: &str, style: Style, columns: Range<u16>, rows: Range<u16>, buffer: &mut Buffer) {
    for y in rows {
        buffer.set_string(columns.start, y, pattern.repeat(columns.len()), style);
    }
}
