//! A captured terminal screen as SVG, for the docs.

use std::{fmt::Write, io, num::NonZero};

use anyhow::{Context, Result};
use vt100::Color;

const CELL_WIDTH: f32 = 10.0;
const CELL_HEIGHT: f32 = 20.0;
const MARGIN: f32 = 12.0;
const WIDEST: NonZero<u16> = NonZero::new(400).unwrap();

pub fn print(light: bool) -> Result<()> {
    let capture = io::read_to_string(io::stdin())?;
    let rows = NonZero::new(capture.lines().count() as u16).context("the input is empty")?;
    let mut terminal = vt100::Parser::new(rows, WIDEST, 0);
    terminal.process(capture.trim_end_matches('\n').replace('\n', "\r\n").as_bytes());
    let screen = terminal.screen();
    let columns =
        screen.rows(0, WIDEST.get()).map(|row| row.chars().count()).max().unwrap_or(0) as u16;
    let (paper, ink) = if light { ("#ffffff", "#1c1c1c") } else { ("#15171c", "#e4e4e4") };

    let width = f32::from(columns) * CELL_WIDTH + 2.0 * MARGIN;
    let height = f32::from(rows.get()) * CELL_HEIGHT + 2.0 * MARGIN;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="DejaVu Sans Mono,monospace" font-size="16.6"><rect width="100%" height="100%" rx="8" fill="{paper}"/>"#
    );
    for (row, column) in
        (0..rows.get()).flat_map(|row| (0..columns).map(move |column| (row, column)))
    {
        let Some(cell) = screen.cell(row, column) else { continue };
        let (mut front, mut back) = (hex(cell.fgcolor(), ink), hex(cell.bgcolor(), paper));
        if cell.inverse() {
            (front, back) = (back, front);
        }
        let (x, y) =
            (MARGIN + f32::from(column) * CELL_WIDTH, MARGIN + f32::from(row) * CELL_HEIGHT);
        let letter = cell.contents().chars().next().unwrap_or(' ');
        let background = (back != paper).then_some(([0, 0, 8, 8], &back));
        let blocks = blocks(letter);
        for (eighths, fill) in
            background.into_iter().chain(blocks.iter().map(|block| (*block, &front)))
        {
            let [left, top, right, bottom] = eighths.map(|edge| f32::from(edge) / 8.0);
            let (x, y) = (x + left * CELL_WIDTH, y + top * CELL_HEIGHT);
            let (width, height) = ((right - left) * CELL_WIDTH, (bottom - top) * CELL_HEIGHT);
            write!(
                svg,
                r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" shape-rendering="crispEdges"/>"#
            )?;
        }
        if blocks.is_empty() && letter != ' ' {
            let (y, weight) = (y + 0.77 * CELL_HEIGHT, if cell.bold() { 700 } else { 400 });
            write!(
                svg,
                r#"<text x="{x}" y="{y}" fill="{front}" font-weight="{weight}">&#{};</text>"#,
                u32::from(letter)
            )?;
        }
    }
    println!("{svg}</svg>");
    Ok(())
}

/// A block character as rectangles in eighths of a cell, as terminals draw them: without seams.
fn blocks(letter: char) -> Vec<[u8; 4]> {
    const QUADRANTS: &str = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟";
    if ('▁'..='█').contains(&letter) {
        return vec![[0, (u32::from('█') - u32::from(letter)) as u8, 8, 8]];
    }
    let bits = QUADRANTS.chars().position(|quadrant| quadrant == letter).unwrap_or(0);
    let quadrant = |index: u8| [index % 2 * 4, index / 2 * 4, index % 2 * 4 + 4, index / 2 * 4 + 4];
    (0..4).filter(|index| bits >> index & 1 == 1).map(quadrant).collect()
}

/// xterm's colour cube and greys.
fn hex(colour: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Idx(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Idx(cube @ 16..) => [36, 6, 1].map(|weight| level((cube - 16) / weight % 6)),
        _ => return default.into(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
