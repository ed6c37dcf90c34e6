//! Every view at two sizes, from fixed recordings.

mod tour;

use crossterm::event::KeyCode;
use ratatui::{buffer::Buffer, layout::Rect};

use super::{Abilities, Dialog, Look, Palette, Playback, View, draw};
use crate::{
    analysis::{Outline, Overview},
    model::{Mark, Report, Stall},
    testing,
    testing::{assert_snapshot, recorded},
};

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 48);

/// A live view that has been given these reports.
fn view_of(reports: &[Report]) -> View {
    let look = Look { palette: Palette::Dark, ascii: false };
    let mut view = View::new(reports[0].context.clone(), look, None, crate::wording::Clock::UTC);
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
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    draw(view, &mut buffer);
    buffer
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

fn assert_screen(name: &str, view: &View, size: (u16, u16)) {
    assert_snapshot!(name, letters(&frame(view, size)));
}

#[test]
fn each_page() {
    for (name, file, keys, size) in [
        ("overview", "tour-v1.fsr", "", SMALL),
        ("overview-large", "0.1.0/variants.fsr", "", LARGE),
        ("overview-counters", "0.1.0/counters.fsr", "", SMALL),
        ("commits", "0.1.0/mariadb.fsr", "2", SMALL),
        ("commits-counters", "0.1.0/counters.fsr", "2", SMALL),
        ("latency", "0.1.0/variants.fsr", "4", LARGE),
        ("latency-storage", "crowded-disk.fsr", "4", SMALL),
        ("tune", "tour-v1.fsr", "5", SMALL),
        ("tune-predicted", "predict/mariadb-demo.fsr", "5", SMALL),
        ("headroom", "situations/cloud-mysql.fsr", "", SMALL),
        ("presentation", "tour-v1.fsr", "p", SMALL),
        ("sorted", "tour-v1.fsr", "sSjjww ", SMALL),
        ("help", "tour-v1.fsr", "?", SMALL),
        ("narrow", "tour-v1.fsr", "", (50, 16)),
        ("timeline-unrecorded", "tour-v1.fsr", "3", SMALL),
    ] {
        assert_screen(name, &pressed(view_of(&recorded(file)), keys), size);
    }
}

/// Drawing outside the buffer panics.
#[test]
fn each_page_of_each_recording_keeps_its_footer_in_any_terminal() {
    for file in ["tour-v1.fsr", "0.1.0/mariadb.fsr", "0.1.0/counters.fsr", "0.1.0/variants.fsr"] {
        let reports = recorded(file);
        for keys in ["1", "2", "3", "4", "5", "2cc", "r"] {
            assert_fits(&pressed(view_of(&reports), keys));
        }
    }
}

fn assert_fits(view: &View) {
    for width in [1, 13, 24, 25, 60, 121] {
        for height in [1, 5, 8, 9, 10, 12, 30] {
            let screen = letters(&frame(view, (width, height)));
            let has_help = screen.lines().last().is_some_and(|footer| footer.contains("help"));
            assert!(has_help || width < 60 || height < 12, "{screen}");
        }
    }
}

#[test]
fn a_stall_and_those_before_it() {
    let mut reports = recorded("tour-v1.fsr");
    reports[1].interval.stalls = testing::stalls();
    let ongoing = testing::stalls().pop().map(|stall| Stall { is_over: false, ..stall });
    reports.last_mut().unwrap().interval.stalls.extend(ongoing);
    assert_screen("stalled", &pressed(view_of(&reports), "2"), LARGE);
    assert_screen("stalled-presentation", &pressed(view_of(&reports), "p"), SMALL);
}

#[test]
fn tab_and_the_numbers_lead_to_the_same_pages() {
    let mut view = view_of(&recorded("tour-v1.fsr")[..1]);
    for number in ["2", "3", "4", "5", "1"] {
        view.press(KeyCode::Tab.into());
        let by_tab = view.page;
        view = pressed(view, &format!("p{number}"));
        assert_eq!(view.page, by_tab);
    }
}

#[test]
fn colours() {
    let reports = recorded("0.1.0/variants.fsr");
    for (page, key) in [("dark", ""), ("light", "c"), ("latency", "4")] {
        let view = pressed(view_of(&reports), key);
        assert_snapshot!(format!("colours-{page}"), styles(&frame(&view, (120, 36))));
    }
}

#[test]
fn in_ascii_without_colour() {
    let mut view = pressed(view_of(&recorded("tour-v1.fsr")), "cc");
    view.look.ascii = true;
    assert_screen("ascii", &view, SMALL);
}

#[test]
fn dialogs() {
    let mut view = view_of(&recorded("tour-v1.fsr"));
    view.dialog = Some(Dialog::Consent("The load inserts into a table of its own. ".repeat(3)));
    assert_screen("consent", &view, SMALL);
}

#[test]
fn the_demos_unlocked_settings_without_durability() {
    let mut view = view_of(&recorded("0.1.0/variants.fsr")[..10]);
    (view.abilities.durability, view.settings_are_unlocked) = (true, true);
    assert_screen("unlocked", &pressed(view, "5"), SMALL);
}

#[test]
fn a_replay() {
    let mut reports = recorded("tour-v1.fsr");
    let mut view = view_of(&reports[..20]);
    let unix_ms = reports[19].interval.end_unix_ms;
    view.abilities = Abilities::default();
    let (mut overview, mut outline) = (Overview::default(), Outline::default());
    reports[30].interval.stalls = testing::stalls();
    for report in &reports[1..] {
        outline.push(&report.interval, false);
    }
    overview.extend(&outline);
    let overview = overview.into();
    view.playback =
        Some(Playback { is_playing: true, speed: 2.0, unix_ms, position: 19, overview });
    assert_screen("replay", &view, SMALL);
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
fn a_changes_predicted_effect_stands_beside_the_measured_one() {
    let reports = recorded("situations/commit_delay-mysql--deep.fsr");
    assert_screen("tune-changed", &pressed(view_of(&reports), "5"), (120, 24));
}

#[test]
fn single_commits() {
    let reports = tour_until(2);
    for (name, keys, size) in [
        ("commits", "2", LARGE),
        ("timeline", "3", LARGE),
        ("slowest-mono", "3gcc", SMALL),
        ("zoomed", "3z<<", SMALL),
    ] {
        assert_screen(&format!("deep-{name}"), &pressed(view_of(&reports), keys), size);
    }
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
        assert_fits(&pressed(view_of(&reports), &keys));
    }
}
