//! Presentation mode: three figures that read from the back row, and one chart.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
};
use tui_big_text::PixelSize;

use super::{chart, notes, tiles, verdict};
use crate::{
    analysis::Verdict,
    ui::{
        scene::Scene,
        widgets::{
            rows::{put_lines, take_rows},
            tile::draw_tile,
        },
    },
};

const LARGEST_DIGIT: (u16, u16) = (8, 8);
/// Borders and the detail line.
const TILE_TRIM: u16 = 3;

pub fn draw(scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    let [transactions, syncs, ratio, _] = tiles::headline(scene);
    let tiles = [transactions, syncs, ratio];
    // At least five places each, so that the layout holds still while the figures move.
    let places = tiles.each_ref().map(|tile| tile.value.chars().count().max(5) as u16);
    let widths = places.map(|places| places * LARGEST_DIGIT.0 + TILE_TRIM);
    let is_roomy = widths.iter().sum::<u16>() <= area.width && area.height >= 20;
    let (size, height) =
        if is_roomy { (PixelSize::Full, LARGEST_DIGIT.1 + 1) } else { (PixelSize::Quadrant, 5) };
    let columns = Layout::horizontal(
        widths.map(|width| Constraint::Min(if is_roomy { width } else { width / 2 + 2 })),
    );
    for (tile, area) in
        tiles.iter().zip(columns.split(take_rows(&mut area, height + TILE_TRIM)).iter())
    {
        draw_tile(scene, tile, Some(size), *area, buffer);
    }
    if scene.snapshot.verdict.as_ref().and_then(Verdict::ongoing_stall).is_some() {
        put_lines(verdict::lines(scene, area.width), &mut area, buffer);
    }
    put_lines(notes::warnings(scene, area.width), &mut area, buffer);
    put_lines(notes::notices(scene, area.width), &mut area, buffer);
    chart::draw(scene, area, buffer);
}
