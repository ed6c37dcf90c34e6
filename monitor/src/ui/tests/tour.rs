//! The tour, from a rehearsal on MySQL.

use strum::VariantArray;

use super::*;
use crate::{
    analysis::{Outline, Overview},
    model::{Chapter, Interval, Trouble},
    ui::{Action, Page},
};

/// Calls `see` with the view after each interval, and whether its step ends there.
fn rehearse(file: &str, mut see: impl FnMut(&mut View, Chapter, bool)) {
    let reports = recorded(file);
    let mut view = view_of(&reports[..1]);
    (view.abilities, view.is_for_export) = (Abilities::default(), true);
    for (index, report) in reports.iter().enumerate().skip(1) {
        view.push(report.clone());
        let next = reports.get(index + 1).map(|next| next.interval.marks.last());
        let chapter = view.tour.unwrap();
        see(&mut view, chapter, matches!(next, None | Some(Some(Mark::Tour(_)))));
    }
}

fn figures(line: &str) -> Vec<f64> {
    let line = line.replace(',', "");
    let words = line.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

#[test]
fn what_each_step_says() {
    let (mut text, mut steps) = (String::new(), Vec::new());
    rehearse("rehearsal.fsr", |view, chapter, is_the_end| {
        if is_the_end {
            let screen = letters(&frame(view, SMALL));
            let rows = screen.lines().take(if chapter.is_in_second_act() { 10 } else { 3 });
            text.extend(rows.filter(|row| !row.is_empty()).map(|row| format!("{row}\n")));
            text.push('\n');
            steps.push(chapter);
        }
    });
    assert_eq!(steps, Chapter::VARIANTS);
    assert_snapshot!("tour-captions", text);
}

#[test]
fn each_kind_of_picture() {
    rehearse("rehearsal.fsr", |view, chapter, is_the_end| {
        let name = match chapter {
            Chapter::OneClient => "tour-timeline",
            Chapter::BiggerCommits => "tour-bars",
            Chapter::Mended(Trouble::ForgottenTransaction) => "tour-trouble",
            _ => return,
        };
        if is_the_end {
            view.look.palette = Palette::Mono;
            assert_screen(name, view, SMALL);
            assert_fits_without_keys(view);
        }
    });
}

/// Drawing outside the buffer panics.
fn assert_fits_without_keys(view: &mut View) {
    view.is_for_export = false;
    assert_fits(view);
    view.is_for_export = true;
}

#[test]
fn every_caption_adds_up_at_every_moment_also_in_an_earlier_releases_tour() {
    for (file, least) in [("rehearsal.fsr", 40), ("tour-deep.fsr", 40)] {
        let mut checked = 0;
        rehearse(file, |view, chapter, _| {
            for (size, row) in [(SMALL, 2), (LARGE, 3)] {
                let screen = letters(&frame(view, size));
                let caption = screen.lines().nth(row).unwrap();
                if chapter.is_in_second_act() || caption.contains("measuring…") {
                    continue;
                }
                let (shown, expected, step) = match (chapter, &figures(caption)[..]) {
                    (Chapter::Napkin, &[one, ms, most]) => (most, one * 1e3 / ms, 1.0),
                    (Chapter::OneClient, &[redo, binlog, all]) => (all, redo + binlog, 0.001),
                    (Chapter::CostOfWaiting, &[with, without, more]) => {
                        (more, with - without, 0.001)
                    }
                    (Chapter::PredictionMeasured, &[now, then, share]) => {
                        (share, 1e2 * now / then, 1.0)
                    }
                    (Chapter::GroupCommit | Chapter::CommitDelay, &[commits, syncs]) => {
                        let lane = screen.lines().filter(|row| row.starts_with("binlog sync"));
                        let labels = figures(&lane.collect::<String>());
                        assert_eq!(labels.len() as f64, syncs, "{screen}");
                        (commits, labels.iter().sum(), 0.0)
                    }
                    (_, &[more, less, factor]) => {
                        (factor, more / less, if factor < 10.0 { 0.1 } else { 1.0 })
                    }
                    _ => panic!("{screen}"),
                };
                assert!((shown - expected).abs() <= step / 2.0, "{screen}");
                checked += 1;
            }
        });
        assert!(checked >= least, "{checked} in {file}");
    }
}

#[test]
fn the_keys_lead_through_both_acts() {
    use Chapter::*;
    use KeyCode::{Char, Esc, Left, Right};
    use Trouble::*;
    let mut view = view_of(&recorded("rehearsal.fsr")[..3]);
    view.begin_tour();
    for (key, expected) in [
        (Left, None),
        (Esc, None),
        (Char('m'), None),
        (Char('+'), None),
        (Right, Some(OneClient)),
        (Char('b'), Some(Shop)),
        (Char('b'), Some(Broken(IopsRunOut))),
        (Char('b'), None),
        (Char('m'), Some(Mended(IopsRunOut))),
        (Char('b'), Some(Broken(ForgottenTransaction))),
        (Right, Some(Mended(ForgottenTransaction))),
        (Left, Some(Broken(ForgottenTransaction))),
        (Char('r'), Some(Broken(ForgottenTransaction))),
    ] {
        assert_eq!(view.press(key.into()), expected.map(Action::Tour), "{key}");
        assert_eq!(view.page, Page::Tour);
    }
    view = pressed(view, "mbmbmb2");
    view.press(Esc.into());
    assert_eq!((view.tour, view.page), (Some(Broken(IopsRunOut)), Page::Tour));
}

#[test]
fn a_step_is_its_longest_try_and_ends_at_any_other_change() {
    let (napkin, other) = (Mark::Tour(Chapter::Napkin), Mark::LoadOff);
    let tries = [(&napkin, 0), (&other, 5), (&other, 9), (&napkin, 2), (&other, 0)];
    let mut view = view_of(&recorded("rehearsal.fsr")[..1]);
    let (mut overview, mut outline) = (Overview::default(), Outline::default());
    view.reset();
    view.tour = Some(Chapter::Napkin);
    for (mark, steady_seconds) in tries {
        for mark in [Some(mark.clone())].into_iter().chain(vec![None; steady_seconds]) {
            let marks = Vec::from_iter(mark);
            let interval = Interval { seconds: 1.0, marks, ..Interval::default() };
            outline.push(&interval, false);
            view.live.history.push(interval);
        }
    }
    overview.extend(&outline);
    // The second mark is the step's own setting, seen late.
    assert_eq!(overview.take(Chapter::Napkin), Some(2..=7));
    assert_eq!(view.live.history.figures_of(Chapter::Napkin).unwrap().seconds, 5.0);
    assert_eq!(pressed(view, "pp").page, Page::Overview, "the step's figures would never come");
}
