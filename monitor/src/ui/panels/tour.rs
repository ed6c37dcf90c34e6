//! A step of the tour: its title, its caption and one picture.

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Margin, Rect,
    },
    style::{Style, Stylize},
    text::Line,
};

use super::{notes, timeline, verdict, waiting};
use crate::{
    model::{Chapter, foreign},
    ui::{
        scene::Scene,
        widgets::{
            figure_bars,
            prose::wrap,
            rows::{put_lines, take_rows},
            status_line::{ESSENTIAL, Pieces, draw_both_ends},
        },
    },
    wording,
    wording::tour::{self as words, Material},
};

/// From this height on, blank rows set the parts apart.
const ROOMY: u16 = 30;
const NOTE_HEIGHT: u16 = 4;
/// The verdict and its remedy get room for this many letters, so that the picture holds still.
const VERDICT_LETTERS: u16 = 480;

/// In place of the usual top line, whose figures would compete with the caption's.
pub fn header(scene: &Scene, chapter: Chapter, area: Rect, buffer: &mut Buffer) {
    let (context, theme) = (scene.snapshot.context, &scene.theme);
    let (mut left, mut right) = (Pieces::default(), Pieces::default());
    left.add(ESSENTIAL, title(chapter, &scene.view.chapters()).bold().fg(theme.transactions));
    // A recorded step waits at its end, which the audience need not be told.
    let is_stopped = scene.view.playback.as_ref().is_some_and(|playback| {
        let take = playback.overview.take(chapter);
        !playback.is_playing && take.is_some_and(|take| playback.position < *take.end())
    });
    if scene.view.paused.is_some() || is_stopped {
        right.add(ESSENTIAL, " PAUSED ".bold().reversed());
    }
    if let Some(server) = &context.server {
        let product = foreign::printable(&wording::server::product(server)).into_owned();
        right.add(1, product.fg(theme.muted));
    }
    if context.simulated_disk_us.is_some() {
        right.add(2, "simulated disk".fg(theme.muted));
    }
    draw_both_ends(left, right, area, buffer);
}

fn title(chapter: Chapter, all: &[Chapter]) -> String {
    let place = |of: Chapter, is_peer: fn(Chapter) -> bool| {
        let peers = all.iter().filter(|&&other| is_peer(other));
        format!("{}/{}", peers.clone().filter(|&&other| other <= of).count(), peers.count())
    };
    match chapter {
        Chapter::Shop => format!("Act two  {}", words::title(chapter)),
        Chapter::Broken(trouble) | Chapter::Mended(trouble) => {
            let place = place(Chapter::Broken(trouble), Chapter::is_broken);
            let state = if chapter.is_broken() { "" } else { ", mended" };
            format!("Trouble {place}  {}{state}", words::name(trouble))
        }
        _ => format!("{}  {}", place(chapter, |it| !it.is_in_second_act()), words::title(chapter)),
    }
}

pub fn draw(scene: &Scene, chapter: Chapter, area: Rect, buffer: &mut Buffer) {
    let area = area.inner(Margin::new(0, u16::from(area.height >= ROOMY)));
    if chapter.is_in_second_act() {
        second_act(scene, chapter, area, buffer);
    } else {
        first_act(scene, chapter, area, buffer);
    }
}

fn centred(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    wrap(text, width.into()).into_iter().map(|row| Line::styled(row, style).centered()).collect()
}

fn first_act(scene: &Scene, chapter: Chapter, mut area: Rect, buffer: &mut Buffer) {
    let (view, width) = (scene.view, area.width);
    // Either line of the caption fits into 80 columns.
    let height = 2 * 80u16.div_ceil(width.max(1)).min(2) + u16::from(area.height >= ROOMY);
    let mut caption = take_rows(&mut area, height);
    put_lines(notes::warnings(scene, width), &mut area, buffer);
    if chapter == Chapter::OneClient && view.shows_the_timeline() {
        let [picture, mut below] = area.layout(&Layout::vertical([Fill(1), Length(NOTE_HEIGHT)]));
        let note = view.step_figures().and_then(words::on_background_syncs).unwrap_or_default();
        put_lines(centred(note, Style::new(), width), &mut below, buffer);
        area = picture;
    }
    let is_predicting = matches!(chapter, Chapter::Prediction | Chapter::PredictionMeasured);
    let material = Material {
        step: view.step_figures(),
        history: scene.snapshot.history,
        context: scene.snapshot.context,
        prediction: is_predicting.then(|| view.tours_prediction()).flatten(),
        groups: view.shows_the_timeline().then(|| timeline::draw(scene, area, buffer)),
    };
    let slide = words::slide(chapter, &material);
    if material.groups.is_none() {
        figure_bars::draw(scene, &slide.bars, area, buffer);
    }
    put_lines(centred(slide.point, Style::new(), width), &mut caption, buffer);
    let lines = match &slide.sum {
        Some(sum) => centred(sum, Style::new().bold(), width),
        None => centred("measuring…", scene.theme.quiet(), width),
    };
    put_lines(lines, &mut caption, buffer);
}

fn second_act(scene: &Scene, chapter: Chapter, mut area: Rect, buffer: &mut Buffer) {
    let (width, gap) = (area.width, u16::from(area.height >= ROOMY));
    let deed = words::deed(chapter, scene.snapshot.context);
    put_lines(centred(deed, Style::new(), width), &mut area, buffer);
    take_rows(&mut area, 1);
    // Until then, the verdict and the history are of the first act.
    if chapter == Chapter::Shop && scene.view.step_figures().is_none() {
        return put_lines(centred("measuring…", scene.theme.quiet(), width), &mut area, buffer);
    }
    let lines = [verdict::for_an_audience(scene, width), notes::durability(scene, width)].concat();
    let usual_height = VERDICT_LETTERS.div_ceil(width.max(1)) + 1;
    let mut text = take_rows(&mut area, usual_height.max(lines.len() as u16) + gap);
    put_lines(lines, &mut text, buffer);
    waiting::draw(scene, area, buffer);
}
