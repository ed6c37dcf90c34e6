//! Captured terminal screens as SVG, for the docs.

use std::{io, num::NonZero};

use anyhow::{Context, Result};
use vt100::Color;

const CELL_WIDTH: f32 = 10.0;
const CELL_HEIGHT: f32 = 20.0;
const MARGIN: f32 = 12.0;
const WIDEST: NonZero<u16> = NonZero::new(400).unwrap();

#[derive(Clone, Copy)]
pub struct Paper {
    pub is_light: bool,
}

pub struct Picture {
    columns: usize,
    rows: u16,
    pub shapes: String,
}

#[derive(PartialEq)]
struct Ink {
    front: String,
    back: String,
    is_bold: bool,
}

struct Letter {
    column: u16,
    letter: char,
    ink: Ink,
}

pub fn print(is_light: bool) -> Result<()> {
    let paper = Paper { is_light };
    let picture = paper.draw(&io::read_to_string(io::stdin())?)?;
    println!("{}", paper.document(&picture, &picture.shapes));
    Ok(())
}

impl Paper {
    fn colour(self) -> &'static str {
        if self.is_light { "#ffffff" } else { "#15171c" }
    }

    fn ink(self, cell: &vt100::Cell) -> Ink {
        let front = hex(cell.fgcolor(), if self.is_light { "#1c1c1c" } else { "#e4e4e4" });
        let back = hex(cell.bgcolor(), self.colour());
        let (front, back) = if cell.inverse() { (back, front) } else { (front, back) };
        Ink { front, back, is_bold: cell.bold() }
    }

    /// `content` on a sheet as large as `picture`.
    pub fn document(self, picture: &Picture, content: &str) -> String {
        let width = picture.columns as f32 * CELL_WIDTH + 2.0 * MARGIN;
        let height = f32::from(picture.rows) * CELL_HEIGHT + 2.0 * MARGIN;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans Mono,Menlo,monospace" font-size="16.6" shape-rendering="crispEdges"><rect width="100%" height="100%" fill="{}"/>{content}</svg>"#,
            self.colour()
        )
    }

    /// `capture` is the output of `tmux capture-pane -ep`.
    pub fn draw(self, capture: &str) -> Result<Picture> {
        let rows = NonZero::new(capture.lines().count() as u16).context("the input is empty")?;
        let mut terminal = vt100::Parser::new(rows, WIDEST, 0);
        terminal.process(capture.trim_end_matches('\n').replace('\n', "\r\n").as_bytes());
        let screen = terminal.screen();
        let columns =
            screen.rows(0, WIDEST.get()).map(|row| row.chars().count()).max().unwrap_or(0);
        let mut shapes = String::new();
        for row in 0..rows.get() {
            let letter = |column| {
                let cell = screen.cell(row, column)?;
                let letter = cell.contents().chars().next().unwrap_or(' ');
                Some(Letter { column, letter, ink: self.ink(cell) })
            };
            let letters: Vec<_> = (0..columns as u16).filter_map(letter).collect();
            for run in letters.chunk_by(is_one_shape) {
                shapes += &self.draw_run(run, MARGIN + f32::from(row) * CELL_HEIGHT);
            }
        }
        Ok(Picture { columns, rows: rows.get(), shapes })
    }

    fn draw_run(self, run: &[Letter], y: f32) -> String {
        let Letter { column, letter, ink } = &run[0];
        let (x, width) = (MARGIN + f32::from(*column) * CELL_WIDTH, run.len() as f32 * CELL_WIDTH);
        let rectangle = |eighths: [u8; 4], fill: &str| {
            let [left, top, right, bottom] = eighths.map(|edge| f32::from(edge) / 8.0);
            let (x, y) = (x + left * width, y + top * CELL_HEIGHT);
            let (width, height) = ((right - left) * width, (bottom - top) * CELL_HEIGHT);
            format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#)
        };
        let mut shapes = String::new();
        if ink.back != self.colour() {
            shapes += &rectangle([0, 0, 8, 8], &ink.back);
        }
        let blocks = blocks(*letter);
        for &block in &blocks {
            shapes += &rectangle(block, &format!("{}{}", ink.front, opacity(*letter)));
        }
        if blocks.is_empty() && *letter != ' ' {
            let text: String = run.iter().map(|cell| escaped(cell.letter)).collect();
            let (y, fill) = (y + 0.77 * CELL_HEIGHT, &ink.front);
            let weight = if ink.is_bold { r#" font-weight="700""# } else { "" };
            shapes += &format!(
                r#"<text x="{x}" y="{y}" textLength="{width}" fill="{fill}"{weight}>{text}</text>"#
            );
        }
        shapes
    }
}

/// A word is one shape, and so is a row of equal blocks that each fill their cell's width.
fn is_one_shape(left: &Letter, right: &Letter) -> bool {
    let is_text = |cell: &Letter| cell.letter != ' ' && blocks(cell.letter).is_empty();
    let is_wide = blocks(left.letter).iter().all(|&[left, _, right, _]| right - left == 8);
    left.ink == right.ink
        && ((is_text(left) && is_text(right)) || (left.letter == right.letter && is_wide))
}

fn escaped(letter: char) -> String {
    if "<>&".contains(letter) { format!("&#{};", u32::from(letter)) } else { letter.into() }
}

/// In hexadecimal, to follow a colour.
fn opacity(letter: char) -> &'static str {
    match letter {
        '░' => "40",
        '▒' => "80",
        '▓' => "c0",
        _ => "",
    }
}

/// A block character as rectangles in eighths of a cell, as terminals draw them: without seams.
fn blocks(letter: char) -> Vec<[u8; 4]> {
    const QUADRANTS: &str = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟";
    if "░▒▓".contains(letter) {
        return vec![[0, 0, 8, 8]];
    }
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
