//! Divides the terminal among the panels.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
};

use super::{
    Page, View,
    panels::{
        chart, commits, dialog, files, footer, header, heatmap, histogram, notes, predicted,
        presentation, recording, settings, tabs, tiles, timeline, tour, verdict,
    },
    scene::Scene,
    theme::Theme,
    widgets::rows::{put_lines, take_rows},
};
use crate::wording;

/// Below these, a panel shows too little to be worth its border.
const MIN_PANEL_HEIGHT: u16 = 5;
const MIN_WIDTH_FOR_TWO_PANELS: u16 = 72;

const MIN_HEIGHT_FOR_THE_HEADROOM: u16 = 12;
const MAX_FILES_HEIGHT: u16 = 16;

pub fn draw(view: &View, buffer: &mut Buffer) {
    let scene = Scene { view, snapshot: view.snapshot(), theme: Theme::new(view.look.palette) };
    let area = buffer.area;
    let [top, mut body, bottom] = area.layout(&Layout::vertical([Length(1), Fill(1), Length(1)]));
    let chapter = view.tour.filter(|_| view.page == Page::Tour);
    match chapter {
        Some(chapter) => tour::header(&scene, chapter, top, buffer),
        None => header::draw(&scene, top, buffer),
    }
    // These two are for an audience, who need no controls.
    if !matches!(view.page, Page::Presentation | Page::Tour) {
        if let Some(playback) = &view.playback {
            let [rest, strip] =
                body.layout(&Layout::vertical([Fill(1), Length(recording::HEIGHT)]));
            recording::draw(&scene, playback, strip, buffer);
            body = rest;
        }
        tabs::draw(&scene, take_rows(&mut body, 1), buffer);
        put_lines(verdict::lines(&scene, body.width), &mut body, buffer);
    }
    match view.page {
        _ if let Some(chapter) = chapter => tour::draw(&scene, chapter, body, buffer),
        Page::Overview | Page::Tour => overview(&scene, body, buffer),
        Page::Commits => commits::draw(&scene, under_warnings(&scene, body, buffer), buffer),
        Page::Timeline => _ = timeline::draw(&scene, under_warnings(&scene, body, buffer), buffer),
        Page::Latency => heatmap::draw(&scene, under_warnings(&scene, body, buffer), buffer),
        Page::Tune => tune(&scene, body, buffer),
        Page::Presentation => presentation::draw(&scene, body, buffer),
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
    let has_room = area.height >= MIN_HEIGHT_FOR_THE_HEADROOM;
    put_lines(notes::lines(scene, area.width, has_room), &mut area, buffer);
    if area.height > 2 * MIN_PANEL_HEIGHT {
        let height = (area.height * 4 / 7).min(MAX_FILES_HEIGHT);
        files_and_latency(scene, take_rows(&mut area, height), buffer);
        chart::draw(scene, area, buffer);
    } else if area.height >= MIN_PANEL_HEIGHT {
        files_and_latency(scene, area, buffer);
    }
}

fn tune(scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    let height = tiles::height(area);
    if area.height >= height + settings::HEIGHT + predicted::HEIGHT {
        tiles::draw(scene, take_rows(&mut area, height), buffer);
    }
    let mut area = under_warnings(scene, area, buffer);
    settings::draw(scene, take_rows(&mut area, settings::HEIGHT), buffer);
    if area.height >= predicted::HEIGHT {
        predicted::draw(scene, take_rows(&mut area, predicted::HEIGHT), buffer);
    }
    if area.height > 2 {
        chart::draw(scene, area, buffer);
    }
}

/// Draws the alerts and the notices, and returns the room that is left.
fn under_warnings(scene: &Scene, mut area: Rect, buffer: &mut Buffer) -> Rect {
    put_lines(notes::warnings(scene, area.width), &mut area, buffer);
    put_lines(notes::notices(scene, area.width), &mut area, buffer);
    area
}

fn files_and_latency(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    if area.width < MIN_WIDTH_FOR_TWO_PANELS {
        return files::draw(scene, area, buffer);
    }
    let [left, right] = area.layout(&Layout::horizontal([Fill(9), Fill(7)]));
    files::draw(scene, left, buffer);
    histogram::draw(scene, right, buffer);
}
