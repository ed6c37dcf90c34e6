//! The recent intervals and the running total, in bounded memory.

use std::{
    collections::{BTreeMap, VecDeque},
    mem::take,
    sync::Arc,
};

use super::Stretch;
use crate::model::{Chapter, Interval, Mark, Slice, Slices, Stall};

/// File entries over all kept intervals, past which the oldest lose their quiet files.
const FILE_BUDGET: usize = 12_000;
const FILES_AFTER_FOLDING: usize = 16;
/// The slowest recent commit is that of the last one to two of these.
const SLOWEST_SECONDS: f64 = 30.0;

/// The stretch of time that the view's figures cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Window {
    Seconds(u32),
    All,
    SinceChange,
}

impl Window {
    pub const LONGEST: u32 = 300;

    pub fn next(self) -> Self {
        match self {
            Self::Seconds(1) => Self::Seconds(10),
            Self::Seconds(10) => Self::Seconds(60),
            Self::Seconds(Self::LONGEST) => Self::All,
            Self::Seconds(_) => Self::Seconds(Self::LONGEST),
            Self::All => Self::SinceChange,
            Self::SinceChange => Self::Seconds(1),
        }
    }
}

#[derive(Clone, Default)]
pub struct History {
    recent: VecDeque<Interval>,
    total: Interval,
    last_change: Option<Change>,
    /// The longest try of each step of the tour that is over, since later ones refer to them.
    steps: BTreeMap<Chapter, Arc<Interval>>,
    /// Kept apart from the intervals, of which there are too many to hold a slice each.
    slices: Slices,
    slowest_before: Option<Arc<Slice>>,
    slices_seconds: f64,
}

/// The latest mark, between the last steady figures before it and all those since. An interval in
/// which a change fell belongs to neither side, so several quick changes count as one.
#[derive(Clone)]
pub struct Change {
    pub before: Stretch,
    pub mark: Mark,
    pub after: Stretch,
}

impl History {
    /// Enough for a chart as wide as a terminal gets.
    pub const MIN_INTERVALS: usize = 320;
    pub const SECONDS_BEFORE_A_CHANGE: u32 = 30;

    pub fn push(&mut self, mut interval: Interval) {
        self.keep_slices(&take(&mut interval.slices), interval.seconds);
        self.total.merge(&interval);
        self.follow_changes(&interval);
        self.recent.push_back(interval);
        let keep = self.covering(Window::LONGEST).max(Self::MIN_INTERVALS);
        self.recent.drain(..self.recent.len().saturating_sub(keep));

        let mut files = 0;
        for syncs in self.recent.iter_mut().rev().filter_map(|interval| interval.syncs.as_mut()) {
            files += syncs.files.len();
            if files > FILE_BUDGET && syncs.files.len() > 2 * FILES_AFTER_FOLDING {
                syncs.fold_quiet_files(FILES_AFTER_FOLDING);
            }
        }
    }

    /// Counts so many intervals by their sum alone. The last mark must not be among them.
    pub fn skip(&mut self, sum: &Interval, intervals: usize) {
        self.total.merge(sum);
        if let Some(change) = &mut self.last_change {
            change.after.push_sum(sum, intervals);
        }
        self.recent.clear();
        (self.slices, self.slowest_before, self.slices_seconds) = Default::default();
    }

    /// Oldest first.
    pub fn recent(&self) -> &VecDeque<Interval> {
        &self.recent
    }

    pub fn span(&self) -> std::ops::Range<u64> {
        self.total.span()
    }

    /// The stalls and pauses that have ended, oldest first.
    pub fn ended_stalls(&self) -> Vec<Stall> {
        super::ended(&self.total)
    }

    pub fn last_change(&self) -> Option<&Change> {
        self.last_change.as_ref()
    }

    pub fn figures_of(&self, chapter: Chapter) -> Option<&Interval> {
        self.steps.get(&chapter).map(Arc::as_ref)
    }

    /// Of sixteen clients without a delay: those that the audience saw in large digits, unless the
    /// speaker hurried through that step.
    pub fn figures_of_the_article(&self) -> Option<&Interval> {
        const ENOUGH_SECONDS: f64 = 2.5;

        let seen = self.figures_of(Chapter::Surprise);
        let enough = seen.filter(|it| it.seconds >= ENOUGH_SECONDS);
        enough.or(self.figures_of(Chapter::GroupCommit)).or(seen)
    }

    pub fn latest_slice(&self) -> Option<&Arc<Slice>> {
        self.slices.latest.as_ref()
    }

    pub fn slowest_slice(&self) -> Option<&Arc<Slice>> {
        let both = [&self.slowest_before, &self.slices.slowest];
        both.into_iter().flatten().max_by_key(|slice| slice.subject_ns())
    }

    fn keep_slices(&mut self, next: &Slices, seconds: f64) {
        if self.slices_seconds >= SLOWEST_SECONDS && next.slowest.is_some() {
            self.slowest_before = self.slices.slowest.take();
            self.slices_seconds = 0.0;
        }
        self.slices.merge(next);
        self.slices_seconds += seconds;
    }

    /// Sums as it goes, since a change can be older than all that is kept.
    fn follow_changes(&mut self, next: &Interval) {
        let is_steady = |interval: &&Interval| interval.marks.is_empty();
        let follows_a_change = self.recent.back().is_some_and(|last| !is_steady(&last));
        match (next.marks.last(), &mut self.last_change) {
            (None, None) => {}
            (None, Some(change)) => change.after.push(next),
            (Some(mark), Some(change)) if follows_a_change => {
                // The setting that a step of the tour makes may be seen an interval later.
                if matches!(mark, Mark::Tour(_)) || !matches!(change.mark, Mark::Tour(_)) {
                    change.mark.clone_from(mark);
                }
            }
            (Some(mark), ended) => {
                if let Some(Change { mark: Mark::Tour(chapter), after, .. }) = ended
                    && after.total.seconds > self.steps.get(chapter).map_or(0.0, |it| it.seconds)
                {
                    self.steps.insert(*chapter, after.total.clone().into());
                }
                let steady = self.recent.iter().rev().take_while(is_steady).count();
                let first =
                    self.recent.len() - steady.min(self.covering(Self::SECONDS_BEFORE_A_CHANGE));
                let before = self.recent.range(first..).collect();
                self.last_change =
                    Some(Change { before, mark: mark.clone(), after: Stretch::default() });
            }
        }
    }

    pub fn window(&self, window: Window) -> Interval {
        match window {
            Window::All => self.total.clone(),
            Window::SinceChange => match &self.last_change {
                Some(change) if change.after.total.seconds > 0.0 => change.after.total.clone(),
                Some(_) => self.window(Window::Seconds(0)),
                None => self.total.clone(),
            },
            Window::Seconds(seconds) => {
                Interval::merged(self.recent.range(self.recent.len() - self.covering(seconds)..))
            }
        }
    }

    /// How many of the latest intervals come closest to `seconds`; at least one, if there is one.
    fn covering(&self, seconds: u32) -> usize {
        let mut covered = 0.0;
        let inside = self.recent.iter().rev().take_while(|interval| {
            let fits = covered == 0.0 || covered + interval.seconds / 2.0 < f64::from(seconds);
            covered += interval.seconds;
            fits
        });
        inside.count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FileKey, Role, Syncs};

    #[test]
    fn changes_in_adjacent_intervals_are_compared_as_one() {
        let mut history = History::default();
        // Each length is a different bit, so that a sum tells which intervals it holds.
        for (bit, mark) in ["", "old", "", "", "first", "second", "", ""].into_iter().enumerate() {
            let marks = Vec::from_iter((!mark.is_empty()).then(|| Mark::Recorded(mark.into())));
            history.push(Interval {
                seconds: f64::from(1 << bit) / 16.0,
                marks,
                ..Interval::default()
            });
        }
        let Change { before, mark, after } = history.last_change().unwrap();
        assert_eq!(*mark, Mark::Recorded("second".into()));
        assert_eq!([before.total.seconds * 16.0, after.total.seconds * 16.0], [12.0, 192.0]);
    }

    #[test]
    fn a_change_is_remembered_for_any_length_of_time() {
        let mut history = History::default();
        for second in 0..1_100 {
            let marks = if second == 99 { vec![Mark::LoadOff] } else { Vec::new() };
            history.push(Interval { seconds: 1.0, marks, ..Interval::default() });
        }
        assert_eq!(history.last_change().unwrap().before.total.seconds, 30.0);
        assert_eq!(history.window(Window::SinceChange).seconds, 1_000.0);
    }

    #[test]
    fn hours_of_new_files_stay_bounded_and_exact() {
        let mut history = History::default();
        for minute in 0..600 {
            let mut syncs = Syncs::default();
            for number in 0..200 {
                let path = Some(format!("/d/{minute}-{number}").into());
                syncs.entry(FileKey { role: Role::Table, path }).count = 1;
            }
            history.push(Interval { seconds: 60.0, syncs: Some(syncs), ..Interval::default() });
        }
        let files = |interval: &Interval| interval.syncs.as_ref().unwrap().files.len();
        assert!(history.recent().iter().map(files).sum::<usize>() < 20_000);
        assert_eq!(files(&history.window(Window::All)), 10_001);
        let count = |window| history.window(window).syncs.unwrap().count();
        assert_eq!(count(Window::All), Some(120_000));
        assert_eq!(count(Window::Seconds(300)), Some(1_000));
        assert_eq!(count(Window::Seconds(1)), Some(200));
    }
}
