//! A recording's reports, merged and limited as the flags ask.

use std::time::Duration;

use anyhow::Result;

use crate::{
    commands::shared::ViewSettings,
    model::{Interval, Report, Signal},
    recording::{Playhead, Summary},
};

/// Recorded intervals are a hair longer or shorter than asked for.
const SLACK_SECONDS: f64 = 0.05;

#[derive(Clone, Copy, Default)]
pub struct Pacing {
    pub interval: Option<Duration>,
    pub duration: Option<Duration>,
    pub pause_threshold: Option<Duration>,
}

impl From<&ViewSettings> for Pacing {
    fn from(&ViewSettings { interval, duration, pause_threshold, .. }: &ViewSettings) -> Self {
        Self { interval, duration, pause_threshold }
    }
}

pub struct Tape {
    pub playhead: Playhead,
    pub min_interval_seconds: f64,
    seconds_left: f64,
    /// Shorter pauses are left out.
    pause_threshold: Duration,
}

impl Tape {
    pub fn new(playhead: Playhead, Pacing { interval, duration, pause_threshold }: Pacing) -> Self {
        Self {
            playhead,
            pause_threshold: pause_threshold.unwrap_or_default(),
            min_interval_seconds: interval.unwrap_or_default().as_secs_f64(),
            seconds_left: duration.map_or(f64::INFINITY, |limit| limit.as_secs_f64()),
        }
    }

    /// Lifts the limit on its length, for a caller that moves about in it. Returns the seconds
    /// after which no interval may begin.
    pub fn take_the_limit(&mut self) -> f64 {
        std::mem::replace(&mut self.seconds_left, f64::INFINITY) - SLACK_SECONDS
    }

    /// `see` is given each report as it was recorded.
    pub fn next(&mut self, see: impl FnMut(&Report)) -> Result<Option<Report>> {
        self.next_of_at_most(usize::MAX, see)
    }

    pub fn next_of_at_most(
        &mut self,
        intervals: usize,
        mut see: impl FnMut(&Report),
    ) -> Result<Option<Report>> {
        let Some(mut merged) = self.read(Playhead::next)? else { return Ok(None) };
        see(&merged);
        for _ in 1..intervals {
            if merged.interval.seconds + SLACK_SECONDS >= self.min_interval_seconds {
                break;
            }
            let Some(report) = self.read(Playhead::next)? else { break };
            see(&report);
            merged.merge(&report);
        }
        Ok(Some(merged))
    }

    /// As it was recorded.
    pub fn next_in_this_block(&mut self) -> Result<Option<Report>> {
        self.read(Playhead::next_in_this_block)
    }

    /// A stored one counts every pause.
    pub fn summary(&self, block: usize) -> Option<Summary> {
        self.playhead.summary(block).filter(|_| self.pause_threshold.is_zero())
    }

    fn read(
        &mut self,
        next: fn(&mut Playhead) -> Result<Option<Report>>,
    ) -> Result<Option<Report>> {
        if self.seconds_left <= SLACK_SECONDS {
            return Ok(None);
        }
        let mut report = next(&mut self.playhead)?;
        if let Some(Report { interval: Interval { pauses, signals, .. }, .. }) = &mut report {
            for pause in pauses.extract_if(.., |it| it.seconds < self.pause_threshold.as_secs_f64())
            {
                signals.add(Signal::Pauses, -1.0, 0.0);
                signals.add(Signal::PauseSeconds, -pause.seconds, 0.0);
            }
        }
        self.seconds_left -= report.as_ref().map_or(0.0, |report| report.interval.seconds);
        Ok(report)
    }
}
