//! `fsynctop replay --export`: a moment as a picture, or a stretch as an animation.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use ratatui::layout::Size;

use super::tape::Tape;
use crate::{
    app::{console, picture_file},
    commands::shared::ViewSettings,
    host::Invoker,
    recording,
    recording::{Archive, Excerpt, Moment},
    ui::{Page, Picture, View, animation},
    wording::{Clock, units},
};

/// Bounds the file's size. A longer stretch keeps every second frame, and so plays faster.
const MAX_FRAMES: usize = 120;
const SECONDS_A_FRAME: [f64; 2] = [0.1, 1.0];

pub struct Export {
    pub file: PathBuf,
    /// Without it, the whole excerpt is animated.
    pub at: Option<Moment>,
    pub size: Size,
}

pub fn run(path: &Path, mut excerpt: Excerpt, settings: &ViewSettings, to: Export) -> Result<()> {
    if Invoker::current().run(|| to.file.symlink_metadata()).is_ok() {
        return Err(cannot_write(&to.file, io::ErrorKind::AlreadyExists.into()));
    }
    let archive = Archive::open(path)?;
    if let Some(moment) = to.at {
        excerpt = around(moment, &archive)?;
    }
    let mut view = settings.open_view(Default::default());
    view.is_for_export = true;
    let playhead = archive.play_after(excerpt, |earlier| view.push(earlier))?;
    playhead.warnings.iter().for_each(|warning| console::say(warning));
    let tape = Tape::new(playhead, settings.into());

    let (frames, seconds_each) = film(tape, view, to.size, to.at.is_none())?;
    let frames = if to.at.is_some() { &frames[..frames.len().min(1)] } else { &frames };
    let svg = animation(frames, seconds_each)
        .context("that stretch has no figures to show: give a longer one")?;
    picture_file::write(&to.file, &svg).map_err(|error| cannot_write(&to.file, error))?;
    let count = units::counted(frames.len() as u64, "frame");
    console::say(&format!("wrote {}, with {count}", to.file.display()));
    Ok(())
}

/// It begins with the interval in which the moment lies.
fn around(moment: Moment, archive: &Archive) -> Result<Excerpt> {
    let span = archive.span()?;
    let at = moment.within(&span, &Clock::local())?;
    // The screen gives times in whole seconds.
    let is_inside = (span.start - span.start % 1_000..=span.end).contains(&at);
    ensure!(is_inside, "--at lies outside it: {}", recording::describe(&span));
    let at = at.min(span.end.saturating_sub(1)).saturating_sub(span.start);
    let [from, to] = [at, at + 1_000].map(|ms| Some(Moment::Offset(Duration::from_millis(ms))));
    Ok(Excerpt { from, to })
}

/// Also returns the seconds for which each frame shows. A tour has no figures while its step changes.
fn film(
    mut tape: Tape,
    mut view: View,
    size: Size,
    skips_changes: bool,
) -> Result<(Vec<Picture>, f64)> {
    let (mut frames, mut apart) = (Vec::new(), 1);
    let (mut intervals, mut seconds) = (0, 0.0);
    while let Some(report) = tape.next(|_| ())? {
        let length = report.interval.seconds;
        view.push(report);
        if skips_changes && view.page == Page::Tour && view.step_figures().is_none() {
            continue;
        }
        seconds += length;
        if frames.len() == MAX_FRAMES && intervals % apart == 0 {
            (frames, apart) = (frames.into_iter().step_by(2).collect(), 2 * apart);
        }
        if intervals % apart == 0 {
            frames.push(Picture::of(&view, size));
        }
        intervals += 1;
    }
    let [shortest, longest] = SECONDS_A_FRAME;
    let seconds_each = (seconds / frames.len().max(1) as f64).clamp(shortest, longest);
    Ok((frames, seconds_each))
}

fn cannot_write(file: &Path, error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => {
            anyhow!("{} exists already: give --export another name", file.display())
        }
        _ => anyhow!("cannot write {} ({error}): give --export another place", file.display()),
    }
}
