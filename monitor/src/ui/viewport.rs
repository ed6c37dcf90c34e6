//! Which slice the timeline shows, and how much of it.

use std::{ops::Range, sync::Arc};

use super::Step;
use crate::{
    analysis::History,
    model::{Commit, Slice},
};

/// Enough to see one group follow another.
const COMMITS_IN_VIEW: f64 = 2.2;
const SYNCS_IN_VIEW: f64 = 10.0;
const SHORTEST_NS: u64 = 20_000;

#[derive(Default)]
pub struct TimelineViewport {
    frozen: Option<Arc<Slice>>,
    /// How often the usual span is doubled.
    zoom: i32,
    /// Where the view ends, once it has been panned.
    end_ns: Option<u64>,
}

impl TimelineViewport {
    pub fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    pub fn slice<'a>(&'a self, history: &'a History) -> Option<&'a Arc<Slice>> {
        self.frozen.as_ref().or(history.latest_slice())
    }

    /// The time in view.
    pub fn frame(&self, slice: &Slice) -> Range<u64> {
        let Range { start, end } = slice.time;
        let span = self.span_ns(slice);
        let centred = slice.subject.as_ref().map(|time| time.start.midpoint(time.end) + span / 2);
        let end = self.end_ns.or(centred).unwrap_or(end).min(end).max(start + span);
        end - span..end
    }

    fn span_ns(&self, slice: &Slice) -> u64 {
        let span = usual_span_ns(slice) as f64 * 2f64.powi(self.zoom);
        (span as u64).max(SHORTEST_NS).min(slice.time.end.saturating_sub(slice.time.start)).max(1)
    }

    pub fn toggle_freeze(&mut self, history: &History) {
        self.frozen = if self.is_frozen() { None } else { history.latest_slice().cloned() };
        self.end_ns = None;
    }

    pub fn show_slowest(&mut self, history: &History) {
        if let Some(slowest) = history.slowest_slice() {
            *self = Self { frozen: Some(slowest.clone()), ..Self::default() };
        }
    }

    /// Stops where it would change nothing more.
    pub fn zoom(&mut self, span: Step, history: &History) {
        let Some(slice) = self.slice(history).cloned() else { return };
        let (zoom, before) = (self.zoom, self.frame(&slice));
        self.zoom += if span == Step::Up { 1 } else { -1 };
        let after = self.span_ns(&slice);
        if after == before.end - before.start {
            self.zoom = zoom;
        } else if self.end_ns.is_some() {
            self.end_ns = Some(before.start.midpoint(before.end) + after / 2);
        }
    }

    /// By a quarter of the view. It freezes, since the next slice would be of another time.
    pub fn pan(&mut self, time: Step, history: &History) {
        let Some(slice) = self.slice(history).cloned() else { return };
        let Range { start, end } = self.frame(&slice);
        let step = (end - start) / 4;
        self.end_ns = Some(if time == Step::Up { end + step } else { end - step });
        self.frozen = Some(slice);
    }
}

fn usual_span_ns(slice: &Slice) -> u64 {
    let median = |mut lengths: Vec<u64>| {
        lengths.sort_unstable();
        lengths.get(lengths.len() / 2).copied()
    };
    let commit_ns = median(slice.commits.iter().map(Commit::nanos).collect());
    let sync_ns = median(slice.syncs.iter().map(|sync| sync.time.end - sync.time.start).collect());
    let usual = commit_ns.map(|nanos| nanos as f64 * COMMITS_IN_VIEW);
    let usual = usual.or(sync_ns.map(|nanos| nanos as f64 * SYNCS_IN_VIEW)).unwrap_or(0.0);
    round_up((usual as u64).max(slice.subject_ns() * 3 / 2))
}

/// To one of a few lengths, so that the scale holds still from one slice to the next.
fn round_up(nanos: u64) -> u64 {
    let mut round =
        (0..17).flat_map(|power| [10, 15, 20, 30, 50, 70].map(|digits| digits * 10u64.pow(power)));
    round.find(|&round| round >= nanos).unwrap_or(nanos)
}
