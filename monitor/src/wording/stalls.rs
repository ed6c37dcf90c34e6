//! Stalls and pauses.

use super::{Clock, Words, files::log_name, units};
use crate::{
    analysis,
    analysis::Pauses,
    model::{Cause, Interval, Signal, Stall},
};

/// A report lists every stall, and so many pauses.
const WORST_PAUSES: usize = 5;

/// A line in a list of them.
pub fn stall_entry(stall: &Stall, clock: &Clock) -> String {
    let sign = if stall.is_exact { "" } else { "≥" };
    let (time, length) = (clock.time_and_zone(stall.start_unix_ms), length(stall));
    format!("{time} for {sign}{length}: {}", stall.finding.words())
}

pub fn stall_or_pause(stall: &Stall) -> &'static str {
    if stall.is_a_pause() { "pause" } else { "stall" }
}

/// Longest first.
pub fn worst_moments(interval: &Interval, clock: &Clock) -> Vec<String> {
    let mut all = Vec::from_iter(interval.stalls.iter().chain(&interval.pauses));
    all.sort_by(|left, right| right.seconds.total_cmp(&left.seconds));
    all.truncate(interval.stalls.len() + WORST_PAUSES);
    all.into_iter().map(|stall| stall_entry(stall, clock)).collect()
}

/// How many there were, if any.
pub fn all_pauses(interval: &Interval) -> Option<String> {
    let count = interval.signals.total(Signal::Pauses).filter(|&count| count > 0.0)?;
    let time = units::micros(interval.signals.total(Signal::PauseSeconds)? * 1e6);
    let period = Pauses::of(&analysis::ended(interval)).and_then(|pauses| pauses.period_seconds);
    let period = period.map(|period| format!(", which come every {period:.1}s"));
    Some(format!("{}{}, for {time} in all", units::count(count as u64), period.unwrap_or_default()))
}

fn length(stall: &Stall) -> String {
    if stall.is_a_pause() {
        format!("{:.0}ms", stall.seconds * 1e3)
    } else {
        format!("{:.1}s", stall.seconds)
    }
}

impl Words for Stall {
    fn words(&self) -> String {
        let at_least = if self.is_exact { "" } else { "at least " };
        let length = format!("{at_least}{}", length(self));
        let hung =
            self.finding.file.filter(|_| self.is_exact && self.finding.cause == Cause::HungSync);
        match (hung.map(log_name), self.is_over) {
            (Some(log), false) => {
                format!("The disk has stalled: a {log} sync has waited {length}.")
            }
            (Some(log), true) => format!("The disk stalled: a {log} sync took {length}."),
            (None, false) => {
                format!("Nothing has committed for {length}: {}.", self.finding.words())
            }
            (None, true) => format!("Commits stopped for {length}: {}.", self.finding.words()),
        }
    }
}

pub(super) fn pauses_in_words(pauses: &Pauses, clock: &Clock) -> String {
    let (length, since) = (length(&pauses.longest), clock.time(pauses.first_unix_ms));
    let cause = match pauses
        .longest
        .finding
        .file
        .filter(|_| pauses.longest.finding.cause == Cause::HungSync)
    {
        Some(log) => format!("a {} sync hung on the disk", log_name(log)),
        None => pauses.longest.finding.words(),
    };
    match (pauses.period_seconds, pauses.count) {
        (Some(period), _) => {
            format!("Since {since}, commits stop every {period:.1}s, for up to {length}: {cause}.")
        }
        (None, 1) => {
            let at_least = if pauses.longest.is_exact { "" } else { "at least " };
            format!("At {since}, commits stopped for {at_least}{length}: {cause}.")
        }
        (None, count) => format!(
            "Since {since}, commits have stopped {count} times, for up to {length}: {cause}."
        ),
    }
}
