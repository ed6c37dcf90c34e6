//! Plots in plain text.

use crate::model::text;

const WIDTH: usize = 60;
const HEIGHT: usize = 12;
const LABEL_WIDTH: usize = 10;

/// An axis's title, and how to write a value on it.
pub type PlotAxis = (&'static str, fn(f64) -> String);

/// Each point is drawn as its letter; of several in one place, the first shows.
pub fn scatter(points: &[(char, f64, f64)], horizontal: PlotAxis, vertical: PlotAxis) -> String {
    let range = |value: fn(&(char, f64, f64)) -> f64| {
        points
            .iter()
            .map(value)
            .fold((f64::INFINITY, 0f64), |(low, high), it| (low.min(it), high.max(it)))
    };
    let ((left, right), (bottom, top)) = (range(|it| it.1), range(|it| it.2));
    let place = |value: f64, low: f64, high: f64, cells: usize| {
        ((value - low) / (high - low) * (cells - 1) as f64).round() as usize
    };
    let mut grid = [[' '; WIDTH]; HEIGHT];
    for &(letter, x, y) in points.iter().rev() {
        grid[HEIGHT - 1 - place(y, bottom, top, HEIGHT)][place(x, left, right, WIDTH)] = letter;
    }
    let mut lines = vec![format!("{:>LABEL_WIDTH$}", vertical.0)];
    for (index, row) in grid.iter().enumerate() {
        let value = [(0, top), (HEIGHT - 1, bottom)].into_iter().find(|end| end.0 == index);
        let label = value.map(|end| vertical.1(end.1)).unwrap_or_default();
        lines.push(format!("{label:>LABEL_WIDTH$} │{}", String::from_iter(row).trim_end()));
    }
    lines.push(format!("{:LABEL_WIDTH$} └{}", "", "─".repeat(WIDTH)));
    let (title, low, high) = (horizontal.0, horizontal.1(left), horizontal.1(right));
    lines.push(format!("{:LABEL_WIDTH$}  {low:<10}{title:^1$}{high:>10}", "", WIDTH - 20));
    lines.join("\n")
}

/// One bar from zero for each label, rate and remark.
pub fn bars(title: &str, rows: &[(String, f64, &str)]) -> String {
    let longest = rows.iter().map(|row| row.1).fold(0.0, f64::max);
    let bar = |(label, rate, remark): &(String, f64, &str)| {
        let bar = "█".repeat((rate / longest * (WIDTH - 14) as f64).round() as usize);
        format!("{label:>LABEL_WIDTH$} │{bar} {} {remark}", text::rate(*rate)).trim_end().to_owned()
    };
    let heading = format!("{:LABEL_WIDTH$}  {title}", "");
    [heading].into_iter().chain(rows.iter().map(bar)).collect::<Vec<_>>().join("\n")
}
