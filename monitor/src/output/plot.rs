//! Plots in plain text.

use crate::wording::units;

const WIDTH: usize = 60;
const HEIGHT: usize = 12;
const LABEL_WIDTH: usize = 10;
/// Leaves room for the figure and the remark.
const LONGEST_BAR: usize = WIDTH - 14;

pub struct PlotAxis {
    pub title: &'static str,
    pub format: fn(f64) -> String,
}

pub struct PlotPoint {
    pub letter: char,
    pub x: f64,
    pub y: f64,
}

pub struct LabelledBar {
    pub label: String,
    pub rate: f64,
    pub remark: &'static str,
}

/// The lowest and the highest value along an axis.
struct Extent {
    low: f64,
    high: f64,
}

impl Extent {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        Self { low, high: values.fold(0.0, f64::max) }
    }

    fn cell_of(&self, value: f64, cells: usize) -> usize {
        ((value - self.low) / (self.high - self.low) * (cells - 1) as f64).round() as usize
    }
}

/// Each point is drawn as its letter; of several in one place, the first shows.
pub fn scatter(points: &[PlotPoint], horizontal: PlotAxis, vertical: PlotAxis) -> String {
    let across = Extent::of(points.iter().map(|point| point.x));
    let up = Extent::of(points.iter().map(|point| point.y));
    let mut grid = [[' '; WIDTH]; HEIGHT];
    for point in points.iter().rev() {
        grid[up.cell_of(point.y, HEIGHT)][across.cell_of(point.x, WIDTH)] = point.letter;
    }
    let mut lines = vec![format!("{:>LABEL_WIDTH$}", vertical.title)];
    for (height, row) in grid.iter().enumerate().rev() {
        let label = match height {
            0 => (vertical.format)(up.low),
            _ if height == HEIGHT - 1 => (vertical.format)(up.high),
            _ => String::new(),
        };
        lines.push(format!("{label:>LABEL_WIDTH$} │{}", String::from_iter(row).trim_end()));
    }
    let margin = " ".repeat(LABEL_WIDTH);
    let [low, high] = [across.low, across.high].map(horizontal.format);
    let title = format!("{:^1$}", horizontal.title, WIDTH - 2 * LABEL_WIDTH);
    lines.push(format!("{margin} └{}", "─".repeat(WIDTH)));
    lines.push(format!("{margin}  {low:<LABEL_WIDTH$}{title}{high:>LABEL_WIDTH$}"));
    lines.join("\n")
}

pub fn bars(title: &str, bars: &[LabelledBar]) -> String {
    let highest = bars.iter().map(|bar| bar.rate).fold(0.0, f64::max);
    let mut lines = vec![format!("{:LABEL_WIDTH$}  {title}", "")];
    for LabelledBar { label, rate, remark } in bars {
        let bar = "█".repeat((rate / highest * LONGEST_BAR as f64).round() as usize);
        let line = format!("{label:>LABEL_WIDTH$} │{bar} {} {remark}", units::rate(*rate));
        lines.push(line.trim_end().into());
    }
    lines.join("\n")
}
