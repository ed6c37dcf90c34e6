//! Plays a recording in the view, and obeys the keys that move through it.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

use super::{seeker::Seeker, tape::Tape};
use crate::{
    analysis::Landmark,
    app::Screen,
    model::Chapter,
    pipeline::Sinks,
    ui::{Action, Dialog, Playback, PlaybackChange, Step, View},
};

const SPEEDS: std::ops::RangeInclusive<f64> = 0.25..=256.0;
/// At high speeds, several intervals go into one frame.
const FRAME_TIME: Duration = Duration::from_millis(40);
/// So few intervals are quicker to play through than to seek past.
const SHORT_HOP: usize = 10;

pub struct Player {
    seeker: Seeker,
    view: View,
    state: Playback,
    feed: Option<Feed>,
    /// The end of a recorded tour's step, where playing waits for the speaker.
    hold_at: Option<usize>,
}

/// Each report goes to the sinks once, however often it is played.
pub struct Feed {
    pub sinks: Sinks,
    pub tape: Tape,
    pub position: usize,
}

impl Feed {
    fn catch_up(&mut self, target: usize) -> Result<()> {
        while self.position < target {
            self.tape.next_of_at_most(1, |report| self.sinks.feed(report))?;
            self.position += 1;
        }
        Ok(())
    }
}

impl Player {
    pub fn new(seeker: Seeker, view: View, feed: Option<Feed>) -> Self {
        let overview = seeker.overview.clone();
        let state = Playback { is_playing: true, speed: 1.0, unix_ms: 0, position: 0, overview };
        Self { seeker, view, state, feed, hold_at: None }
    }

    pub async fn play(mut self) -> Result<()> {
        let mut screen = Screen::open()?;
        self.view.playback = Some(self.state.clone());
        if !self.view.is_page_chosen
            && let Some(first) = self.view.begin_tour()
        {
            self.play_step(first)?;
        }
        let mut due = Instant::now() + self.length_of_the_last_interval();
        loop {
            self.view.playback = Some(self.state.clone());
            screen.draw(&self.view)?;
            tokio::select! {
                () = sleep_until(due), if self.state.is_playing => {
                    let mut pause = Duration::ZERO;
                    while pause < FRAME_TIME && let Some(seconds) = self.advance(self.seeker.intervals())? {
                        pause += Duration::from_secs_f64(seconds / self.state.speed);
                    }
                    due = Instant::now() + pause;
                }
                action = screen.input(&mut self.view) => match action? {
                    Some(Action::Quit) => return Ok(()),
                    Some(Action::Playback(change)) => {
                        self.obey(change)?;
                        due = due.min(Instant::now() + FRAME_TIME);
                    }
                    Some(Action::Tour(chapter)) => {
                        self.play_step(chapter)?;
                        due = Instant::now() + self.length_of_the_last_interval();
                    }
                    _ => {}
                },
            }
            if let Some(feed) = &mut self.feed {
                feed.catch_up(self.state.position)?;
            }
        }
    }

    /// Returns the length of the interval, or `None` at the end.
    fn advance(&mut self, end: usize) -> Result<Option<f64>> {
        let position = self.state.position;
        if self.hold_at.take_if(|hold| *hold == position).is_some() || position == end {
            self.state.is_playing = false;
            return Ok(None);
        }
        let report = self.seeker.next_before(self.hold_at.map_or(end, |hold| hold.min(end)))?;
        let seconds = report.interval.seconds;
        self.state.position = self.seeker.position;
        self.state.unix_ms = report.interval.end_unix_ms;
        self.view.push(report);
        Ok(Some(seconds))
    }

    fn length_of_the_last_interval(&self) -> Duration {
        let seconds = self.view.live.history.recent().back().map_or(0.0, |last| last.seconds);
        Duration::from_secs_f64(seconds / self.state.speed)
    }

    fn play_step(&mut self, chapter: Chapter) -> Result<()> {
        let Some(take) = self.seeker.overview.take(chapter) else { return Ok(()) };
        self.go_to(*take.start())?;
        (self.view.tour, self.hold_at) = (Some(chapter), Some(*take.end()));
        self.state.is_playing = true;
        Ok(())
    }

    fn go_to(&mut self, target: usize) -> Result<()> {
        let target = target.max(1).min(self.seeker.intervals());
        self.hold_at.take_if(|end| *end < target);
        if (self.state.position..=self.state.position + SHORT_HOP).contains(&target) {
            while self.state.position < target && self.advance(target)?.is_some() {}
            return Ok(());
        }
        let figures = self.seeker.seek(target)?;
        self.state.position = target;
        self.state.unix_ms = figures.history.recent().back().map_or(0, |last| last.end_unix_ms);
        self.view.jump(figures, self.seeker.overview.chapter_at(target));
        Ok(())
    }

    /// Goes to the nearest landmark of the wanted kind, and pauses there.
    fn visit(
        &mut self,
        direction: Step,
        kind: &str,
        is_wanted: fn(&Landmark) -> bool,
    ) -> Result<()> {
        let (overview, here) = (self.seeker.overview.clone(), self.state.position);
        let wanted = overview.landmarks.iter().filter(|landmark| is_wanted(landmark));
        let mut positions = wanted.map(|landmark| landmark.position);
        let (found, side) = match direction {
            Step::Up => (positions.find(|&position| position > here), "later"),
            Step::Down => (positions.rfind(|&position| position < here), "earlier"),
        };
        let Some(position) = found else {
            self.view.dialog = Some(Dialog::Message(format!("There is no {side} {kind}.")));
            return Ok(());
        };
        self.state.is_playing = false;
        self.go_to(position)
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
                let recorded = intervals.saturating_mul(self.seeker.stride().cast_signed());
                self.go_to(self.state.position.saturating_add_signed(recorded))?;
            }
            PlaybackChange::ToLandmark(step) => self.visit(step, "bad moment or mark", |_| true)?,
            PlaybackChange::ToBadMoment(step) => {
                self.visit(step, "stall, pause or slow spell", Landmark::is_bad)?
            }
        }
        Ok(())
    }
}
