//! Screens as SVG: one as a picture, or several as an animation.

mod shapes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use ratatui::{
    buffer::Buffer,
    layout::{Rect, Size},
};
use shapes::{CELL_HEIGHT, CELL_WIDTH, PageColours};

use super::{View, draw};

const MARGIN: u32 = 12;

#[derive(Clone)]
pub struct Picture {
    size: Size,
    colours: PageColours,
    /// The shapes of each row of cells.
    rows: Vec<String>,
}

impl Picture {
    pub fn of(view: &View, size: Size) -> Self {
        let mut buffer = Buffer::empty(Rect::from(size));
        draw(view, &mut buffer);
        Self::of_cells(&buffer, PageColours::of(view.look.palette))
    }

    fn of_cells(buffer: &Buffer, colours: PageColours) -> Self {
        let rows = buffer.content.chunks(buffer.area.width.max(1).into()).zip(0..);
        let rows = rows.map(|(cells, row)| shapes::of_a_row(cells, row, colours)).collect();
        Self { size: buffer.area.as_size(), colours, rows }
    }

    pub fn svg(&self) -> String {
        self.document(&self.rows.join("\n"))
    }

    fn document(&self, content: &str) -> String {
        let width = u32::from(self.size.width) * CELL_WIDTH + 2 * MARGIN;
        let height = u32::from(self.size.height) * CELL_HEIGHT + 2 * MARGIN;
        let paper = self.colours.background;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"-{MARGIN} -{MARGIN} {width} {height}\" font-size=\"16.6\" \
             font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" \
             shape-rendering=\"crispEdges\" stroke-width=\"1.5\" \
             style=\"font-variant-ligatures:none\">\n\
             <rect x=\"-{MARGIN}\" y=\"-{MARGIN}\" width=\"{width}\" height=\"{height}\" \
             fill=\"{paper}\"/>\n{content}\n</svg>\n"
        )
    }
}

/// Shows each frame in its turn, for ever. A viewer that cannot animate shows the last.
pub fn animation(frames: &[Picture], seconds_each: f64) -> Option<String> {
    let (last, count) = (frames.last()?, frames.len());
    if count == 1 {
        return Some(last.svg());
    }
    let seconds = count as f64 * seconds_each;
    // Most rows stay the same from one frame to the next, and are stored once.
    let (mut numbers, mut rows, mut groups) = (HashMap::new(), String::new(), String::new());
    for (index, frame) in frames.iter().enumerate() {
        let delay = index as f64 * seconds_each - seconds;
        let still = if index + 1 == count { "visible" } else { "hidden" };
        groups += &format!(
            "\n<g class=\"f\" visibility=\"{still}\" style=\"animation-delay:{delay:.3}s\">"
        );
        for row in frame.rows.iter().filter(|row| !row.is_empty()) {
            let next = numbers.len();
            let number = *numbers.entry(row).or_insert(next);
            if number == next {
                rows += &format!("\n<g id=\"r{number}\">{row}</g>");
            }
            groups += &format!("<use href=\"#r{number}\"/>");
        }
        groups += "</g>";
    }
    let share = 100.0 / count as f64;
    Some(last.document(&format!(
        "<style>.f{{animation:turn {seconds:.3}s step-end infinite}}\
         @keyframes turn{{0%{{visibility:visible}}{share:.5}%,to{{visibility:hidden}}}}</style>\n\
         <defs>{rows}</defs>{groups}"
    )))
}
