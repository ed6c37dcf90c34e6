//! A seek against playing from the start, which reads no outline and no sum.

use std::{fs::File, path::Path};

use super::*;
use crate::{
    analysis::Verdict,
    model::Mark,
    recording::{Archive, Excerpt, Moment, Writer},
    testing::recorded,
};

fn tape(path: &Path, excerpt: Excerpt) -> Tape {
    Tape::new(Archive::open(path).unwrap().play(excerpt).unwrap(), Default::default())
}

/// A healthy server whose disk then slows down for 1,000 intervals, in three files. There is a gap
/// after the first, and the last is cut short.
fn a_directory() -> tempfile::TempDir {
    let real = recorded("situations/disk_slows_down-mariadb.fsr");
    let mut smoother = VerdictSmoother::default();
    let names = Vec::from_iter(real[1..].iter().map(|report| smoother.push(report).name()));
    let healthy = &real[1 + names.iter().position(|&name| name == "healthy").unwrap() + 1];
    let slow = &real[names.iter().rposition(|&name| name == "slow_log").unwrap()];

    let directory = tempfile::tempdir().unwrap();
    let file = |name: usize| File::create(directory.path().join(format!("{name}.fsr"))).unwrap();
    let (mut writer, mut unix_ms) = (Writer::new(file(0)).unwrap(), 1_800_000_000_000);
    writer.append(&real[0]).unwrap();
    for number in 0..2_400 {
        if [300, 1_500].contains(&number) {
            writer.finish().unwrap();
            writer.go_on_in(file(number)).unwrap();
            writer.append(&real[0]).unwrap();
        }
        let mut report = if (1_100..2_100).contains(&number) { slow } else { healthy }.clone();
        unix_ms += (report.interval.seconds * 1e3) as u64 + if number == 300 { 9_000 } else { 0 };
        report.interval.end_unix_ms = unix_ms;
        report.interval.marks =
            Vec::from_iter([130, 520].contains(&number).then_some(Mark::LoadOff));
        writer.append(&report).unwrap();
    }
    directory
}

/// Returns the verdicts' names at those positions.
fn assert_seeks_as_it_plays(
    path: &Path,
    excerpt: Excerpt,
    positions: &[usize],
) -> Vec<&'static str> {
    let (mut seeker, mut tape) = (Seeker::new(tape(path, excerpt)).unwrap(), tape(path, excerpt));
    let (mut played, mut outliner) = (Figures::default(), Outliner::default());
    let (mut position, mut names) = (0, Vec::new());
    while let Some(report) = tape.next(|_| position += 1).unwrap() {
        outliner.push(&report);
        played.push(report);
        if !positions.contains(&position) {
            continue;
        }
        let sought = seeker.seek(position).unwrap();
        let gist = |verdict: &Verdict| {
            (verdict.name(), verdict.state.is_trouble().then_some(verdict.since_unix_ms))
        };
        assert_eq!(
            sought.judge.verdict().map(gist),
            played.judge.verdict().map(gist),
            "{position}"
        );
        names.extend(sought.judge.verdict().map(Verdict::name));
        assert!(sought.history.recent() == played.history.recent(), "{position}");
        // Sums of floats depend on their order.
        let totals = |of: &Figures, window| {
            let sum = of.history.window(window);
            let lengths = [sum.seconds, sum.unrecorded_seconds].map(|it| (it * 1e3).round());
            (lengths, sum.sync_latency(), sum.paired, sum.stalls, sum.pauses, sum.marks.len())
        };
        for window in [Window::All, Window::SinceChange] {
            assert_eq!(totals(&sought, window), totals(&played, window), "{position}");
        }
        let before = |of: &Figures| of.history.last_change().map(|it| it.before.total.clone());
        assert_eq!(before(&sought), before(&played), "{position}");
    }
    let mut overview = Overview::default();
    overview.extend(&outliner.finish().0);
    assert_eq!(seeker.overview.rates, overview.rates);
    assert_eq!(seeker.overview.landmarks, overview.landmarks);
    names
}

#[test]
fn a_seek_gives_what_playing_from_the_start_gives() {
    let directory = a_directory();
    let positions = [1, 256, 257, 301, 521, 1_090, 1_110, 1_501, 2_090, 2_400];
    let names = assert_seeks_as_it_plays(directory.path(), Excerpt::default(), &positions);
    assert_eq!(names[5..], ["healthy", "slow_log", "slow_log", "slow_log", "healthy"]);
}

#[test]
fn so_it_does_in_an_excerpt_and_in_version_1() {
    let [from, to] = [100, 900].map(|it| Some(Moment::Offset(std::time::Duration::from_secs(it))));
    let names = assert_seeks_as_it_plays(a_directory().path(), Excerpt { from, to }, &[1, 790]);
    assert_eq!(names.len(), 2);
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/0.2.0/directory");
    assert_eq!(assert_seeks_as_it_plays(&released, Excerpt::default(), &[1, 3]).len(), 2);
}

#[test]
fn a_duration_counts_recorded_time_as_it_does_in_text() {
    let (directory, duration) = (a_directory(), Some(std::time::Duration::from_secs(600)));
    let [mut played, sought] = [(); 2].map(|()| {
        let playhead = Archive::open(directory.path()).unwrap().play(Excerpt::default()).unwrap();
        Tape::new(playhead, super::super::tape::Pacing { duration, ..Default::default() })
    });
    let count = std::iter::from_fn(|| played.next(|_| ()).unwrap()).count();
    assert!((301..2_400).contains(&count), "{count}");
    assert_eq!(Seeker::new(sought).unwrap().intervals(), count);
}

#[test]
fn groups_of_sums_add_up_to_every_interval() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = Writer::new(file.as_file()).unwrap();
    let count = (FEWEST_GROUPS * GROUP + 5) * INTERVALS_IN_A_BLOCK;
    for second in 0..=count as u64 {
        let interval =
            Interval { seconds: 1.0, end_unix_ms: second * 1_000, ..Interval::default() };
        writer.append(&Report { interval, ..Report::default() }).unwrap();
    }
    let mut seeker = Seeker::new(tape(file.path(), Excerpt::default())).unwrap();
    for position in [count, 7, count - 300] {
        assert_eq!(
            seeker.seek(position).unwrap().history.window(Window::All).seconds,
            position as f64
        );
    }
    assert_eq!(seeker.group_sums.len(), FEWEST_GROUPS);
}
