//! A recording's reports, merged and limited as the flags ask.

use std::time::Duration;

use anyhow::Result;

use crate::{
    model::{Interval, Report, Signal},
    recording::Playhead,
};

/// Recorded intervals are a hair longer or shorter than asked for.
const SLACK_SECONDS: f64 = 0.05;

pub struct Tape {
    playhead: Playhead,
    min_interval_seconds: f64,
    seconds_left: f64,
    /// Shorter pauses are left out.
    pub pause_threshold: Duration,
}

impl Tape {
    pub fn new(playhead: Playhead, interval: Option<Duration>, duration: Option<Duration>) -> Self {
        Self {
            playhead,
            pause_threshold: Duration::ZERO,
            min_interval_seconds: interval.unwrap_or_default().as_secs_f64(),
            seconds_left: duration.map_or(f64::INFINITY, |limit| limit.as_secs_f64()),
        }
    }

    /// `see` is given each report as it was recorded.
    pub fn next(&mut self, mut see: impl FnMut(&Report)) -> Result<Option<Report>> {
        let Some(mut merged) = self.read()? else { return Ok(None) };
        see(&merged);
        while merged.interval.seconds + SLACK_SECONDS < self.min_interval_seconds
            && let Some(report) = self.read()?
        {
            see(&report);
            merged.merge(&report);
        }
        Ok(Some(merged))
    }

    fn read(&mut self) -> Result<Option<Report>> {
        if self.seconds_left <= SLACK_SECONDS {
            return Ok(None);
        }
        let mut report = self.playhead.next()?;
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
