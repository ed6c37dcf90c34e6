//! Divides the terminal among the panels.

use ratatui::{
    Frame,
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    widgets::Widget,
};

use super::{
    Page, View,
    panels::{
        chart, dialog, files, footer, header, heatmap, histogram, notes, settings, stage, tiles,
        tour, why,
    },
    scene::Scene,
    theme::Theme,
    widgets::rows::take_rows,
};
use crate::wording;

/// Below these, a panel shows too little to be worth its border.
const MIN_PANEL_HEIGHT: u16 = 5;
const MIN_WIDTH_FOR_TWO_PANELS: u16 = 72;

const MAX_FILES_HEIGHT: u16 = 16;

pub fn draw(frame: &mut Frame, view: &View) {
    let scene = Scene { view, snapshot: view.snapshot(), theme: Theme::new(view.look.palette) };
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    let [top, mut body, bottom] = area.layout(&Layout::vertical([Length(1), Fill(1), Length(1)]));
    header::draw(&scene, top, buffer);
    if let Some(step) = view.tour {
        tour::draw(&scene, step, take_rows(&mut body, tour::HEIGHT), buffer);
    }
    match view.page {
        Page::Stage => stage::draw(&scene, body, buffer),
        _ => overview(&scene, body, buffer),
    }
    footer::draw(&scene, bottom, buffer);
    dialog::draw(&scene, area, buffer);
    if view.look.ascii {
        for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
            cell.set_char(cell.symbol().chars().next().map_or(' ', wording::ascii_for));
        }
    }
}

fn overview(scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    let height = tiles::height(area);
    tiles::draw(scene, take_rows(&mut area, height), buffer);
    let notes = notes::lines(scene, area.width);
    (&notes).render(take_rows(&mut area, notes.height() as u16), buffer);
    if area.height < MIN_PANEL_HEIGHT {
        return;
    }
    let has_chart = area.height > 2 * MIN_PANEL_HEIGHT;
    match scene.view.page {
        Page::Files if has_chart => {
            let height = (area.height * 4).div_ceil(7).min(MAX_FILES_HEIGHT);
            files_and_latency(scene, take_rows(&mut area, height), buffer);
        }
        Page::Files | Page::Stage => return files_and_latency(scene, area, buffer),
        Page::Heatmap => return heatmap::draw(scene, area, buffer),
        Page::Why => why::draw(scene, take_rows(&mut area, why::HEIGHT), buffer),
        Page::Settings => settings::draw(scene, take_rows(&mut area, settings::HEIGHT), buffer),
    }
    if area.height > 2 {
        chart::draw(scene, area, buffer);
    }
}

fn files_and_latency(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    if area.width < MIN_WIDTH_FOR_TWO_PANELS {
        return files::draw(scene, area, buffer);
    }
    let [left, right] = area.layout(&Layout::horizontal([Fill(9), Fill(7)]));
    files::draw(scene, left, buffer);
    histogram::draw(scene, right, buffer);
}
