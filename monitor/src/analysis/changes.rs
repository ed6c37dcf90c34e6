//! The latest change to the server's settings, so that what follows it can be set against it.
//!
//! It is found from the settings, since a recording keeps only the words of its marks.

use crate::model::{Assignment, Context, Interval, Mark, Settings};

/// A trouble shows within this time of its cause.
const SOON_MS: u64 = 3_000;

#[derive(Clone, Default)]
pub struct Changes {
    settings: Option<Settings>,
    /// As in the history, changes in adjacent intervals count as one.
    pub before: Option<Settings>,
    was_marked: bool,
    latest: Vec<Assignment>,
    unix_ms: u64,
}

impl Changes {
    pub fn note(&mut self, interval: &Interval, context: &Context) {
        let (Some(now), Some(server)) = (&context.settings, &context.server) else { return };
        let Some(before) = self.settings.replace(now.clone()) else { return };
        let is_marked = !interval.marks.is_empty();
        if !std::mem::replace(&mut self.was_marked, is_marked) && is_marked {
            self.before = Some(before.clone());
        }
        let marks = Mark::of_changes(&before, now, server.flavor).into_iter();
        let changed = Vec::from_iter(marks.filter_map(|mark| match mark {
            Mark::Variable(assignment) => Some(assignment),
            _ => None,
        }));
        if !changed.is_empty() {
            (self.latest, self.unix_ms) = (changed, interval.start_unix_ms());
        }
    }

    pub fn just_before(&self, unix_ms: u64) -> Vec<Assignment> {
        let is_soon = (self.unix_ms..=self.unix_ms + SOON_MS).contains(&unix_ms);
        if is_soon { self.latest.clone() } else { Vec::new() }
    }
}
