//! Vertical bars in block characters, which every terminal font has.

use ratatui::{buffer::Buffer, layout::Rect, style::Color};

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// A bar's height as a share of the area's, and its colour.
pub type Bar = (f64, Color);

/// Draws bars from one baseline, the shorter in front. Anything above zero shows.
pub fn draw_column(bars: &[Bar], x: u16, area: Rect, buffer: &mut Buffer) {
    let eighths = |share: f64| (share * f64::from(area.height) * 8.0).ceil() as usize;
    let mut bars: Vec<_> = bars.iter().map(|&(share, colour)| (eighths(share), colour)).collect();
    bars.sort_by_key(|bar| bar.0);
    for (level, y) in (area.top()..area.bottom()).rev().enumerate() {
        let mut reaching = bars.iter().filter(|bar| bar.0 > level * 8);
        let (Some(&(height, colour)), Some(cell)) = (reaching.next(), buffer.cell_mut((x, y)))
        else {
            break;
        };
        let filled = (height - level * 8).min(8);
        cell.set_symbol(EIGHTHS[filled]).set_fg(colour);
        // A cell has two colours. The rest goes to the first bar behind that fills most of it.
        let mut behind = reaching.map(|&(height, colour)| ((height - level * 8).min(8), colour));
        match behind.clone().find(|bar| filled < 8 && bar.0 > filled.midpoint(8)) {
            Some((_, colour)) => _ = cell.set_bg(colour),
            None => _ = behind.next_back().map(|tallest| cell.set_symbol(EIGHTHS[tallest.0])),
        }
    }
}
