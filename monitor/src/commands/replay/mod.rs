//! `fsynctop replay`: a recording through the same outputs as a live run.

mod export;
mod player;
mod seeker;
mod tape;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow, ensure};
pub use export::Export;
use player::{Feed, Player};
use seeker::Seeker;
use tape::Tape;

use crate::{
    analysis::VerdictSmoother,
    app::{Format, Run, console},
    commands::shared::{Printer, ViewSettings},
    model::{Notice, Report},
    pipeline::Sinks,
    recording::{Archive, Damage, Excerpt, Playhead},
    ui::Dialog,
    wording::Words,
};

/// A dialog has no room for more.
const SHOWN_WARNINGS: usize = 3;

pub struct ReplaySettings {
    pub path: PathBuf,
    pub excerpt: Excerpt,
    pub view: ViewSettings,
    pub export: Option<Export>,
}

pub async fn run(settings: ReplaySettings, run: Run) -> Result<()> {
    let name = settings.path.display().to_string();
    replay(settings, run).await.map_err(|error| match error.is::<console::OutputClosed>() {
        true => error,
        false => error.context(format!("cannot replay {name}")),
    })
}

async fn replay(
    ReplaySettings { path, excerpt, mut view, export }: ReplaySettings,
    run: Run,
) -> Result<()> {
    if let Some(to) = export {
        return export::run(&path, excerpt, &view, to);
    }
    if let Some(folder) = &view.sinks.record_directory {
        let [source, target] = [&path, &folder.path].map(|path| path.canonicalize().ok());
        ensure!(
            target.is_none()
                || (source != target
                    && source.as_deref().and_then(Path::parent) != target.as_deref()),
            "--record-dir would add a copy to the recordings that are read: choose another directory"
        );
    }
    if run.format != Format::Tui {
        return print(&path, excerpt, view, &run);
    }
    let mut feed = None;
    if view.sinks.are_wanted() {
        let playhead = Archive::open(&path)?.play(excerpt)?;
        let sinks = open_sinks(&mut view, &playhead, &run)?;
        feed = Some(Feed { sinks, tape: Tape::new(playhead, (&view).into()), position: 0 });
    }
    // The view opens at once, and looks for damage only where it reads. A directory's other files
    // are still worth seeing.
    let (mut archive, has_feed) = (Archive::open(&path)?, feed.is_some());
    archive.verifies_first = has_feed;
    match show(archive, excerpt, &view, feed, &run).await {
        Err(error) if error.is::<Damage>() && !has_feed => {
            show(Archive::open(&path)?, excerpt, &view, None, &run).await
        }
        outcome => outcome,
    }
}

fn open_sinks(view: &mut ViewSettings, playhead: &Playhead, run: &Run) -> Result<Sinks> {
    view.confirm_limits(run)?;
    let mut sinks = view.open_sinks()?;
    sinks.may_wait = true;
    sinks.feed(&Report { context: playhead.start.clone(), ..Report::default() });
    Ok(sinks)
}

fn print(path: &Path, excerpt: Excerpt, mut view: ViewSettings, run: &Run) -> Result<()> {
    let mut judge = VerdictSmoother::default();
    let playhead = Archive::open(path)?.play_after(excerpt, |earlier| _ = judge.push(&earlier))?;
    judge.forget_troubles();
    playhead.warnings.iter().for_each(|warning| console::say(warning));
    let mut sinks = open_sinks(&mut view, &playhead, run)?;
    let mut printer = Printer::start(run.format, &playhead.start, &playhead.span)?;
    printer.judge = judge;
    let mut tape = Tape::new(playhead, (&view).into());
    while let Some(report) = tape.next(|recorded| sinks.feed(recorded))? {
        printer.interval(&report)?;
    }
    let notices = &mut Arc::make_mut(&mut printer.total.context).notices;
    notices.extend(tape.playhead.warnings.into_iter().map(Notice::FlawedFile));
    printer.summary()?;
    sinks.finish().map_or(Ok(()), |problem| Err(anyhow!(problem.words())))
}

async fn show(
    archive: Archive,
    excerpt: Excerpt,
    settings: &ViewSettings,
    feed: Option<Feed>,
    run: &Run,
) -> Result<()> {
    let tape = Tape::new(archive.play(excerpt)?, settings.into());
    let Playhead { start, warnings, .. } = &tape.playhead;
    warnings.iter().for_each(|warning| console::say(warning));
    let mut view = settings.open_view(start.clone());
    let shown = &warnings[..warnings.len().min(SHOWN_WARNINGS)];
    view.dialog = (!shown.is_empty()).then(|| Dialog::Message(shown.join(". ")));
    let player = Player::new(Seeker::new(tape)?, view, feed);
    run.shutdown.catch_signals().await?;
    run.shutdown.unless_requested(player.play()).await.unwrap_or(Ok(()))
}
