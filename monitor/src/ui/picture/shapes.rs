//! A row of cells as SVG. Blocks and borders are shapes, as in a terminal, so no font leaves seams.

use ratatui::{
    buffer::Cell,
    style::{Color, Modifier},
};
use unicode_width::UnicodeWidthStr;

use crate::{model::foreign, ui::Palette};

pub const CELL_WIDTH: u32 = 10;
pub const CELL_HEIGHT: u32 = 20;
const BASELINE: u32 = 15;

/// What stands in for the terminal's own colours.
#[derive(Clone, Copy)]
pub struct PageColours {
    text: &'static str,
    pub background: &'static str,
}

#[derive(PartialEq)]
struct Ink {
    front: String,
    back: String,
    is_bold: bool,
}

/// One character, which may be two cells wide.
struct Glyph<'a> {
    x: u32,
    width: u32,
    symbol: &'a str,
    ink: Ink,
}

impl PageColours {
    pub fn of(palette: Palette) -> Self {
        match palette {
            Palette::Dark => Self { text: "#e4e4e4", background: "#15171c" },
            Palette::Light | Palette::Mono => Self { text: "#1c1c1c", background: "#ffffff" },
        }
    }

    fn ink(self, cell: &Cell) -> Ink {
        let (front, back) = (hex(cell.fg, self.text), hex(cell.bg, self.background));
        let is_reversed = cell.modifier.contains(Modifier::REVERSED);
        let (front, back) = if is_reversed { (back, front) } else { (front, back) };
        Ink { front, back, is_bold: cell.modifier.contains(Modifier::BOLD) }
    }
}

pub fn of_a_row(cells: &[Cell], row: u32, colours: PageColours) -> String {
    let (mut glyphs, mut column) = (Vec::new(), 0);
    while let Some(cell) = cells.get(column) {
        let columns = cell.symbol().width().max(1);
        let [x, width] = [column, columns].map(|cells| cells as u32 * CELL_WIDTH);
        glyphs.push(Glyph { x, width, symbol: cell.symbol(), ink: colours.ink(cell) });
        column += columns;
    }
    let (y, mut shapes) = (row * CELL_HEIGHT, String::new());
    for run in glyphs.chunk_by(|left, right| left.ink.back == right.ink.back) {
        if run[0].ink.back != colours.background {
            shapes += &rectangles(run, y, &[[0, 0, 8, 8]], &run[0].ink.back, "");
        }
    }
    shapes.extend(glyphs.chunk_by(is_one_shape).map(|run| shape(run, y)));
    shapes
}

/// A word in ASCII is one shape, and so is a row of equal blocks or lines. Any other character may
/// come from another font or run from right to left, and is placed by itself.
fn is_one_shape(left: &Glyph, right: &Glyph) -> bool {
    let is_plain = |glyph: &Glyph| glyph.symbol.bytes().all(|byte| byte.is_ascii_graphic());
    let fills_its_width = |symbol| {
        let blocks = blocks(symbol);
        symbol == "─" || (!blocks.is_empty() && blocks.iter().all(|it| it[2] - it[0] == 8))
    };
    left.ink == right.ink
        && ((is_plain(left) && is_plain(right))
            || (left.symbol == right.symbol && fills_its_width(left.symbol)))
}

fn width(run: &[Glyph]) -> u32 {
    run.iter().map(|glyph| glyph.width).sum()
}

fn shape(run: &[Glyph], y: u32) -> String {
    let Glyph { x, symbol, ink: Ink { front, is_bold, .. }, .. } = &run[0];
    let (width, blocks) = (width(run), blocks(symbol));
    if *symbol == " " {
        return String::new();
    } else if !blocks.is_empty() {
        return rectangles(run, y, &blocks, front, opacity(symbol));
    } else if let Some(line) = border(symbol, width) {
        return format!(r#"<path d="M{x} {y}{line}" fill="none" stroke="{front}"/>"#);
    }
    let text: String = run.iter().flat_map(|glyph| glyph.symbol.chars()).map(escaped).collect();
    let place = match run {
        [_] => format!(r#"x="{}" text-anchor="middle""#, x + width / 2),
        _ => format!(r#"x="{x}" textLength="{width}""#),
    };
    let weight = if *is_bold { r#" font-weight="700""# } else { "" };
    format!(r#"<text {place} y="{}" fill="{front}"{weight}>{text}</text>"#, y + BASELINE)
}

fn rectangles(run: &[Glyph], y: u32, blocks: &[[u8; 4]], fill: &str, more: &str) -> String {
    let rectangle = |eighths: &[u8; 4]| {
        let [left, top, right, bottom] = eighths.map(|edge| f64::from(edge) / 8.0);
        let [x, y, width, height] = [run[0].x, y, width(run), CELL_HEIGHT].map(f64::from);
        let (x, y) = (x + left * width, y + top * height);
        let (width, height) = ((right - left) * width, (bottom - top) * height);
        format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"{more}/>"#)
    };
    blocks.iter().map(rectangle).collect()
}

fn escaped(letter: char) -> String {
    match letter {
        '<' | '>' | '&' => format!("&#{};", u32::from(letter)),
        // XML has no way to write these two, nor most control characters.
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.into(),
        _ if foreign::is_unprintable(letter) => char::REPLACEMENT_CHARACTER.into(),
        _ => letter.into(),
    }
}

/// From the cell's top left corner.
fn border(symbol: &str, width: u32) -> Option<String> {
    Some(match symbol {
        "─" => format!("m0 10h{width}"),
        "│" => "m5 0v20".into(),
        "╭" => "m5 20v-5q0-5 5-5".into(),
        "╮" => "m0 10q5 0 5 5v5".into(),
        "╰" => "m5 0v5q0 5 5 5".into(),
        "╯" => "m0 10q5 0 5-5v-5".into(),
        _ => return None,
    })
}

fn opacity(symbol: &str) -> &'static str {
    match symbol {
        "░" => r#" opacity=".25""#,
        "▒" => r#" opacity=".5""#,
        "▓" => r#" opacity=".75""#,
        _ => "",
    }
}

/// The left, top, right and bottom of a block character's rectangles, in eighths of a cell.
fn blocks(symbol: &str) -> Vec<[u8; 4]> {
    const QUADRANTS: &str = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟";

    let letter = symbol.chars().next().unwrap_or(' ');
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

/// The themes use only xterm's colour cube and greys.
fn hex(colour: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Indexed(cube @ 16..) => [36, 6, 1].map(|weight| level((cube - 16) / weight % 6)),
        _ => return default.into(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
