//! Vertical bars in block characters, which every terminal font has.

use ratatui::{
    buffer::{Buffer, Cell},
    layout::Rect,
    style::Color,
};

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const FULL: usize = 8;

#[derive(Clone, Copy)]
pub struct Bar {
    /// Of the area's height.
    pub share: f64,
    pub colour: Color,
}

/// The part of a bar that lies in one cell.
#[derive(Clone, Copy)]
struct CellPart {
    eighths: usize,
    colour: Color,
}

/// Draws bars from one baseline, the shorter in front. Anything above zero shows.
pub fn draw_column(bars: &[Bar], x: u16, area: Rect, buffer: &mut Buffer) {
    let eighths = |bar: &Bar| (bar.share * f64::from(area.height) * FULL as f64).ceil() as usize;
    let mut bars = bars.to_vec();
    bars.sort_by_key(eighths);
    for (cells_below, y) in (area.top()..area.bottom()).rev().enumerate() {
        let mut parts = Vec::new();
        for bar in &bars {
            let above = eighths(bar).saturating_sub(cells_below * FULL);
            if above > 0 {
                parts.push(CellPart { eighths: above.min(FULL), colour: bar.colour });
            }
        }
        let (Some((front, behind)), Some(cell)) = (parts.split_first(), buffer.cell_mut((x, y)))
        else {
            break;
        };
        draw_cell(*front, behind, cell);
    }
}

/// Without colour, each bar has a pattern and whole cells. They come shortest first.
pub fn draw_patterns(bars: &[Bar], patterns: &[&str], x: u16, area: Rect, buffer: &mut Buffer) {
    for (cells_below, y) in (0..).zip((area.top()..area.bottom()).rev()) {
        let middle = (f64::from(cells_below) + 0.5) / f64::from(area.height);
        if let Some((bar, pattern)) = bars.iter().zip(patterns).find(|(bar, _)| bar.share >= middle)
        {
            buffer.set_string(x, y, pattern, bar.colour);
        }
    }
}

/// A cell has two colours. What the front bar leaves goes to the first bar behind that fills most
/// of it. If none does, the front bar stands in for the tallest, so that the outline stays true.
fn draw_cell(front: CellPart, behind: &[CellPart], cell: &mut Cell) {
    cell.set_symbol(EIGHTHS[front.eighths]).set_fg(front.colour);
    if let Some(filling) = behind.iter().find(|part| part.eighths > front.eighths.midpoint(FULL)) {
        cell.set_bg(filling.colour);
    } else if let Some(tallest) = behind.last() {
        cell.set_symbol(EIGHTHS[tallest.eighths]);
    }
}
