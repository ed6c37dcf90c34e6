//! Logs what changes from one report to the next.

use tracing::{error, info, trace, warn};

use crate::{
    model::{Notice, Report, Severity},
    wording,
    wording::Clock,
    wording::Words,
};

#[derive(Default)]
pub struct Logger {
    notices: Vec<Notice>,
}

impl Logger {
    pub fn add(&mut self, Report { interval, context }: &Report) {
        trace!(interval.seconds, interval.gap_seconds, "an interval");
        for mark in &interval.marks {
            info!("changed: {}", mark.words());
        }
        for stall in interval.stalls.iter().filter(|stall| stall.is_over) {
            warn!("stall at {}", wording::stall_entry(stall, &Clock::UTC));
        }
        for pause in &interval.pauses {
            info!("pause at {}", wording::stall_entry(pause, &Clock::UTC));
        }
        for notice in context.notices.iter().filter(|notice| !self.notices.contains(notice)) {
            match notice.severity() {
                Severity::Note => info!("{}", notice.words()),
                Severity::Warning => warn!("{}", notice.words()),
                Severity::Danger => error!("{}", notice.words()),
            }
        }
        for notice in self.notices.iter().filter(|notice| !context.notices.contains(notice)) {
            info!("no longer so: {}", notice.words());
        }
        self.notices.clone_from(&context.notices);
    }
}
