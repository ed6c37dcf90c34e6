//! `fsynctop compare`: two recordings, or before and after a moment in one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{
    analysis::{Comparison, Side},
    app::Run,
    output::comparison::{ComparisonLine, report},
    recording,
    recording::{Archive, Excerpt, Moment, Playhead},
    wording::Clock,
};

pub struct CompareSettings {
    pub a: PathBuf,
    pub b: Counterpart,
    pub excerpt: Excerpt,
}

pub enum Counterpart {
    Recording(PathBuf),
    After(Moment),
}

pub fn run(CompareSettings { a, b, excerpt }: &CompareSettings, run: &Run) -> Result<()> {
    let failure = |path: &Path| format!("cannot compare {}", path.display());
    let [a, b] = match b {
        Counterpart::Recording(b) => [
            whole(a, *excerpt).with_context(|| failure(a))?,
            whole(b, *excerpt).with_context(|| failure(b))?,
        ],
        Counterpart::After(moment) => halves(a, *excerpt, *moment).with_context(|| failure(a))?,
    };
    let comparison = Comparison::new(a, b);
    run.report(&ComparisonLine::new(&comparison), &report(&comparison, &Clock::local()))
}

fn side_of(path: &Path, playhead: &Playhead) -> Side {
    Side::new(path.display().to_string(), playhead.warnings.clone())
}

fn whole(path: &Path, excerpt: Excerpt) -> Result<Side> {
    let mut playhead = Archive::open(path)?.play(excerpt)?;
    let mut side = side_of(path, &playhead);
    while let Some(report) = playhead.next()? {
        side.push(&report);
    }
    ensure!(side.start_unix_ms.is_some(), "it holds no interval");
    Ok(side)
}

/// The interval in which the moment falls belongs to neither.
fn halves(path: &Path, excerpt: Excerpt, moment: Moment) -> Result<[Side; 2]> {
    let archive = Archive::open(path)?;
    let (span, clock) = (archive.span()?, Clock::local());
    let wanted =
        if moment.is_a_time_of_day() { excerpt.within(&span, &clock)? } else { 0..u64::MAX };
    let at = moment.within(&(span.start.max(wanted.start)..span.end.min(wanted.end)), &clock)?;
    let mut playhead = archive.play(excerpt)?;
    let [mut before, mut after] = [path; 2].map(|path| side_of(path, &playhead));
    let mut is_past = false;
    while let Some(report) = playhead.next()? {
        if report.interval.end_unix_ms < at {
            before.push(&report);
        } else if std::mem::replace(&mut is_past, true) {
            after.push(&report);
        }
    }
    ensure!(
        before.start_unix_ms.and(after.start_unix_ms).is_some(),
        "--at leaves nothing on one side: {}",
        recording::describe(&span)
    );
    Ok([before, after])
}
