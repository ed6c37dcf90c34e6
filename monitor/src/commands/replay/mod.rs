//! `fsynctop replay`: a recording through the same outputs as a live run.

mod export;
mod index;
mod player;
mod tape;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow, ensure};
pub use export::Export;
use index::Index;
use player::Player;
use tape::Tape;

use crate::{
    app::{Format, Run, console},
    commands::shared::{Printer, ViewSettings},
    model::{Notice, Report},
    recording::{Archive, Excerpt},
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
    let playhead = Archive::open(&path)?.play(excerpt)?;
    let mut warnings = playhead.warnings.clone();
    for warning in &warnings {
        console::say(warning);
    }
    view.confirm_limits(&run)?;
    let (start, span) = (playhead.start.clone(), playhead.span.clone());
    let mut tape = Tape::new(playhead, view.interval, view.duration);
    tape.pause_threshold = view.pause_threshold.unwrap_or_default();
    let mut sinks = view.open_sinks()?;
    sinks.may_wait = true;
    sinks.feed(&Report { context: start.clone(), ..Report::default() });
    if run.format != Format::Tui {
        let mut printer = Printer::start(run.format, &start, &span)?;
        while let Some(report) = tape.next(|recorded| sinks.feed(recorded))? {
            printer.interval(&report)?;
        }
        let notices = &mut Arc::make_mut(&mut printer.total.context).notices;
        notices.extend(warnings.into_iter().map(Notice::FlawedFile));
        printer.summary()?;
        return sinks.finish().map_or(Ok(()), |problem| Err(anyhow!(problem.words())));
    }
    let index = Index::build(tape)?;
    run.shutdown.catch_signals().await?;
    let mut view = view.open_view(start);
    warnings.truncate(SHOWN_WARNINGS);
    view.dialog = (!warnings.is_empty()).then(|| Dialog::Message(warnings.join(". ")));
    run.shutdown.unless_requested(Player::new(index, view, sinks).play()).await.unwrap_or(Ok(()))
}
