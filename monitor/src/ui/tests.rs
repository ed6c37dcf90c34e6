//! Every view at two sizes, from fixed recordings.

use crossterm::event::KeyCode;
use ratatui::{Terminal, backend::TestBackend, buffer::Buffer};

use super::{Abilities, Dialog, Look, Page, Palette, Playback, TOUR, View, draw};
use crate::{
    analysis::Overview,
    model::{Mark, Report, Stall},
    testing,
    testing::{assert_snapshot, recorded},
};

const SIZES: [(u16, u16); 2] = [(80, 24), (160, 48)];
const PAGES: [(&str, &str); 5] =
    [("files", ""), ("why", "v"), ("settings", "t"), ("heatmap", "m"), ("stage", "p")];

/// A live view that has been given these reports.
fn view_of(reports: &[Report]) -> View {
    let look = Look { palette: Palette::Dark, ascii: false };
    let mut view = View::new(reports[0].context.clone(), look, Page::Overview);
    view.abilities = Abilities { load: true, settings: true, durability: false };
    for report in &reports[1..] {
        view.push(report.clone());
    }
    view
}

fn pressed(mut view: View, keys: &str) -> View {
    for key in keys.chars() {
        view.press(KeyCode::Char(key).into());
    }
    view
}

fn frame(view: &View, (width, height): (u16, u16)) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw(frame, view)).unwrap().buffer.clone()
}

fn letters(buffer: &Buffer) -> String {
    let rows = buffer.content.chunks(buffer.area.width.into());
    let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| format!("{}\n", row.trim_end())).collect()
}

/// A letter for each cell's style, and below them what each stands for.
fn styles(buffer: &Buffer) -> String {
    let (mut picture, mut known) = (String::new(), Vec::new());
    for row in buffer.content.chunks(buffer.area.width.into()) {
        for cell in row {
            let style = format!("{:?} on {:?}, {:?}", cell.fg, cell.bg, cell.modifier);
            if !known.contains(&style) {
                known.push(style.clone());
            }
            let mut named = ('a'..).zip(&known);
            picture.extend(named.find(|(_, other)| **other == style).map(|(letter, _)| letter));
        }
        picture.push('\n');
    }
    picture.extend(('a'..).zip(known).map(|(letter, style)| format!("{letter}: {style}\n")));
    picture
}

fn assert_screens(name: &str, view: &View) {
    for (width, height) in SIZES {
        assert_snapshot!(
            format!("{name}-{width}x{height}"),
            letters(&frame(view, (width, height)))
        );
    }
}

#[test]
fn each_page_of_each_recording() {
    for (name, file) in [
        ("mysql", "tour-v1.fsr"),
        ("mariadb", "0.1.0/mariadb.fsr"),
        ("counters", "0.1.0/counters.fsr"),
        ("trouble", "0.1.0/variants.fsr"),
    ] {
        let reports = recorded(file);
        for (page, key) in PAGES {
            assert_screens(&format!("{name}-{page}"), &pressed(view_of(&reports), key));
        }
    }
}

#[test]
fn a_stall_and_those_before_it() {
    let mut reports = recorded("tour-v1.fsr");
    reports[1].interval.stalls = testing::stalls();
    let ongoing = testing::stalls().pop().map(|stall| Stall { is_over: false, ..stall });
    reports.last_mut().unwrap().interval.stalls.extend(ongoing);
    for (page, key) in [("files", "1"), ("why", "2"), ("stage", "p")] {
        assert_screens(&format!("stalled-{page}"), &pressed(view_of(&reports), key));
    }
}

#[test]
fn the_tabs_and_the_old_keys_lead_to_the_same_pages() {
    let mut view = view_of(&recorded("tour-v1.fsr")[..1]);
    for (number, letter) in [("2", "v"), ("3", "3"), ("4", "m"), ("5", "t"), ("1", "tt")] {
        view.press(KeyCode::Tab.into());
        let by_tab = view.page;
        view = pressed(view, &format!("1{letter}"));
        assert_eq!(view.page, by_tab);
        view = pressed(view, &format!("p{number}"));
        assert_eq!(view.page, by_tab);
    }
}

#[test]
fn colours() {
    let reports = recorded("0.1.0/variants.fsr");
    for (page, key) in PAGES.into_iter().chain([("light", "c"), ("help", "?")]) {
        let view = pressed(view_of(&reports), key);
        assert_snapshot!(format!("colours-{page}"), styles(&frame(&view, (120, 36))));
    }
}

#[test]
fn the_viewers_choices() {
    let reports = recorded("tour-v1.fsr");
    for (name, keys) in [("mono", "cc"), ("sorted", "sSjjww "), ("reset", "r"), ("help", "?")] {
        assert_screens(name, &pressed(view_of(&reports), keys));
    }
    let mut view = view_of(&reports);
    view.look.ascii = true;
    assert_screens("ascii", &view);
    assert_snapshot!("narrow", letters(&frame(&view_of(&reports), (50, 16))));
}

#[test]
fn dialogs() {
    let mut view = view_of(&recorded("tour-v1.fsr"));
    view.dialog = Some(Dialog::Consent("The load inserts into a table of its own. ".repeat(3)));
    assert_screens("consent", &view);
    view.dialog = Some(Dialog::Message("The load is off.".into()));
    assert_screens("message", &view);
}

#[test]
fn the_demos_unlocked_settings_without_durability() {
    let mut view = view_of(&recorded("0.1.0/variants.fsr")[..10]);
    (view.abilities.durability, view.settings_are_unlocked) = (true, true);
    assert_screens("unlocked", &pressed(view, "t"));
}

#[test]
fn a_replay() {
    let mut reports = recorded("tour-v1.fsr");
    let mut view = view_of(&reports[..20]);
    let unix_ms = reports[19].interval.end_unix_ms;
    view.abilities = Abilities::default();
    let mut overview = Overview::default();
    reports[30].interval.stalls = testing::stalls();
    for report in &reports[1..] {
        overview.push(&report.interval);
    }
    let overview = overview.into();
    view.playback =
        Some(Playback { is_playing: true, speed: 2.0, unix_ms, position: 19, overview });
    assert_screens("replay", &view);
    assert_screens("replay-help", &pressed(view, "?"));
}

/// The reports of a recorded tour, up to the end of this step.
fn tour_until(step: usize) -> Vec<Report> {
    let mut reports = recorded("tour-deep.fsr");
    let is_step = |report: &Report| matches!(report.interval.marks.last(), Some(Mark::Tour(_)));
    let starts: Vec<_> = (0..reports.len()).filter(|&index| is_step(&reports[index])).collect();
    reports.truncate(starts.get(step).copied().unwrap_or(reports.len()));
    reports
}

#[test]
fn the_tour() {
    let touring = |reports: &[Report], steps| {
        let mut view = view_of(reports);
        view.begin_tour();
        view.move_tour(steps);
        view
    };
    assert_screens("tour-measuring", &touring(&tour_until(0), 0));
    for step in 1..=TOUR.len() {
        assert_screens(&format!("tour-{step}"), &touring(&tour_until(step), step as isize - 1));
    }
    assert_screens("tour-help", &pressed(touring(&tour_until(1), 0), "?"));
}

#[test]
fn single_commits() {
    let reports = tour_until(2);
    for (name, keys) in [
        ("commits", "2"),
        ("timeline", "3"),
        ("mono", "3cc"),
        ("slowest", "3g"),
        ("zoomed", "3z<<"),
    ] {
        assert_screens(&format!("deep-{name}"), &pressed(view_of(&reports), keys));
    }
    let mut view = pressed(view_of(&reports), "3");
    view.look.ascii = true;
    assert_screens("deep-ascii", &view);
    assert_screens("timeline-unrecorded", &pressed(view_of(&recorded("tour-v1.fsr")), "3"));
}

#[test]
fn a_frozen_timeline_holds_still_and_zooming_back_restores_it() {
    let reports = tour_until(3);
    let lanes = |view: &View| {
        let screen = letters(&frame(view, (160, 48)));
        screen.lines().filter(|row| row.starts_with("binlog sync")).collect::<String>()
    };
    let mut view = pressed(view_of(&tour_until(2)), "3f");
    let frozen = lanes(&view);
    for report in &reports[tour_until(2).len()..] {
        view.push(report.clone());
    }
    view = pressed(view, "zZ<>");
    assert!(frozen.contains("txn") && lanes(&view) == frozen);
    assert_ne!(lanes(&pressed(view, "f")), frozen);
}

#[test]
fn the_timeline_fits_any_terminal_at_any_zoom() {
    let reports = tour_until(3);
    for keys in
        ["2".into(), "3g".into(), format!("3{}", "z>".repeat(30)), format!("3{}", "Z<".repeat(30))]
    {
        let view = pressed(view_of(&reports), &keys);
        for width in [1, 13, 24, 25, 60, 121] {
            for height in [1, 5, 8, 9, 10, 12, 30] {
                assert_eq!(
                    letters(&frame(&view, (width, height))).lines().count(),
                    usize::from(height)
                );
            }
        }
    }
}
