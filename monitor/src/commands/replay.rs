//! `fsynctop replay`: a recording through the same outputs as a live run.

use std::{fs::File, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use tokio::time::{Instant, sleep_until};

use crate::{
    host::Invoker,
    model::{Context, Report},
    pipeline::Taps,
    recording::Reader,
    runtime::{Format, Run, Screen, console},
    ui::{Action, Dialog, Playback, PlaybackChange, Step, View},
    workflow::{Printer, ViewSettings},
};

const SPEEDS: std::ops::RangeInclusive<f64> = 0.25..=256.0;
/// At high speeds, several intervals go into one frame.
const FRAME_TIME: Duration = Duration::from_millis(40);

/// The recording's reports, as the flags ask for them.
struct Tape {
    reader: Reader<File>,
    taps: Taps,
    /// Each report goes to the taps once, however often it is played.
    tapped: usize,
    min_interval_seconds: f64,
    limit_seconds: f64,
    played_seconds: f64,
}

pub struct ReplaySettings {
    pub file: PathBuf,
    pub view: ViewSettings,
}

pub async fn run(settings: ReplaySettings, run: Run) -> Result<()> {
    let name = settings.file.display().to_string();
    replay(settings, run).await.map_err(|error| match error.is::<console::OutputClosed>() {
        true => error,
        false => error.context(format!("cannot replay {name}")),
    })
}

async fn replay(ReplaySettings { file, view }: ReplaySettings, run: Run) -> Result<()> {
    let invoker = Invoker::current();
    ensure!(invoker.run(|| file.metadata())?.is_file(), "it is not a regular file");
    let reader = Reader::open(invoker.run(|| File::open(&file))?)?;
    let warning = (!reader.is_whole).then(|| {
        format!(
            "{} was cut short: replaying its {} whole intervals",
            file.display(),
            reader.records - 1
        )
    });
    if let Some(warning) = &warning {
        console::say(warning);
    }
    let mut tape = Tape {
        reader,
        taps: view.open_taps()?,
        tapped: 0,
        min_interval_seconds: view.interval.unwrap_or_default().as_secs_f64(),
        limit_seconds: view.duration.map_or(f64::INFINITY, |limit| limit.as_secs_f64()),
        played_seconds: 0.0,
    };
    let start = tape.rewind()?;
    if run.format != Format::Tui {
        let mut printer = Printer::start(run.format, &start)?;
        while let Some(report) = tape.next()? {
            printer.interval(&report)?;
        }
        return printer.summary();
    }
    run.shutdown.catch_signals().await?;
    let mut view = view.open_view(start);
    view.dialog = warning.map(Dialog::Message);
    run.shutdown.unless_requested(play(tape, view)).await.unwrap_or(Ok(()))
}

impl Tape {
    /// Returns the state of things at the start.
    fn rewind(&mut self) -> Result<Arc<Context>> {
        self.reader.rewind()?;
        self.played_seconds = 0.0;
        Ok(self.read()?.unwrap_or_default().context)
    }

    fn read(&mut self) -> Result<Option<Report>> {
        let report = self.reader.next()?;
        if let Some(report) = &report
            && self.reader.position() > self.tapped
        {
            self.taps.feed(report);
            self.tapped = self.reader.position();
        }
        Ok(report)
    }

    fn next(&mut self) -> Result<Option<Report>> {
        // Recorded intervals are a hair longer or shorter than asked for.
        const SLACK_SECONDS: f64 = 0.05;
        let mut merged: Option<Report> = None;
        while self.played_seconds + SLACK_SECONDS < self.limit_seconds
            && merged.as_ref().is_none_or(|so_far| {
                so_far.interval.seconds + SLACK_SECONDS < self.min_interval_seconds
            })
            && let Some(report) = self.read()?
        {
            self.played_seconds += report.interval.seconds;
            merged.get_or_insert_default().merge(&report);
        }
        Ok(merged)
    }
}

struct Player {
    tape: Tape,
    view: View,
    /// How many reports the view has been given.
    shown: usize,
    state: Playback,
}

impl Player {
    /// Returns the length of the interval, or `None` at the end.
    fn advance(&mut self) -> Result<Option<f64>> {
        let Some(report) = self.tape.next()? else {
            (self.state.is_playing, self.state.progress) = (false, 1.0);
            return Ok(None);
        };
        let seconds = report.interval.seconds;
        self.shown += 1;
        self.state.unix_ms = report.interval.end_unix_ms;
        self.state.progress = self.tape.reader.position() as f64 / self.tape.reader.records as f64;
        self.view.push(report);
        Ok(Some(seconds))
    }

    /// Going back plays from the start, so that every window holds what it held live.
    fn go_to(&mut self, target: usize) -> Result<()> {
        if target < self.shown {
            self.view.restart(self.tape.rewind()?);
            (self.shown, self.view.tour) = (0, None);
        }
        while self.shown < target.max(1) && self.advance()?.is_some() {}
        Ok(())
    }

    fn obey(&mut self, change: PlaybackChange) -> Result<()> {
        match change {
            PlaybackChange::Pause => self.state.is_playing = !self.state.is_playing,
            PlaybackChange::Speed(step) => {
                let speed = self.state.speed * if step == Step::Up { 2.0 } else { 0.5 };
                self.state.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end());
            }
            PlaybackChange::Seek(intervals) => {
                self.state.is_playing &= intervals.unsigned_abs() > 1;
                self.go_to(self.shown.saturating_add_signed(intervals))?;
            }
        }
        Ok(())
    }
}

async fn play(tape: Tape, view: View) -> Result<()> {
    let state = Playback { is_playing: true, speed: 1.0, unix_ms: 0, progress: 0.0 };
    let mut player = Player { tape, view, shown: 0, state };
    let mut screen = Screen::open()?;
    let mut due = Instant::now();
    loop {
        player.view.playback = Some(player.state);
        screen.draw(&player.view)?;
        tokio::select! {
            () = sleep_until(due), if player.state.is_playing => {
                let mut pause = Duration::ZERO;
                while pause < FRAME_TIME && let Some(seconds) = player.advance()? {
                    pause += Duration::from_secs_f64(seconds / player.state.speed);
                }
                due = Instant::now() + pause;
            }
            action = screen.input(&mut player.view) => match action? {
                Some(Action::Quit) => return Ok(()),
                Some(Action::Playback(change)) => {
                    player.obey(change)?;
                    due = due.min(Instant::now() + FRAME_TIME);
                }
                _ => {}
            },
        }
    }
}
