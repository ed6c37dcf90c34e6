//! A whole recording at a glance, and the places in it that are worth a look.

use std::ops::RangeInclusive;

use super::{Event, Outline};
use crate::model::Chapter;

#[derive(Clone, Default)]
pub struct Overview {
    /// Transactions a second, for each interval. Without a login, syncs a second.
    pub rates: Vec<Option<f32>>,
    /// In order.
    pub landmarks: Vec<Landmark>,
    pub start_unix_ms: u64,
    pub end_unix_ms: u64,
    /// The last landmark of a stall that still went on.
    ongoing: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Landmark {
    /// The number of intervals up to and including its own.
    pub position: usize,
    pub sight: Sight,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    /// It lies in the last interval that ended during the stall, where the verdict tells the most.
    Stall,
    Pause,
    /// Near the start of a time in which the verdict was slow.
    SlowSpell,
    Mark(Option<Chapter>),
}

impl Overview {
    pub fn extend(&mut self, outline: &Outline) {
        if self.rates.is_empty() {
            self.start_unix_ms = outline.span.start;
        }
        self.end_unix_ms = outline.span.end;
        for (index, event) in &outline.events {
            self.note(self.rates.len() + index + 1, event);
        }
        self.rates.extend(&outline.rates);
    }

    fn note(&mut self, position: usize, event: &Event) {
        let earlier = self.ongoing.take().filter(|&index| {
            self.landmarks[index].position + 1 == position && event.unrecorded_seconds == 0.0
        });
        let landmark = |sight| Landmark { position, sight };
        self.landmarks.extend(event.is_marked.then(|| landmark(Sight::Mark(event.chapter))));
        if event.is_stalled {
            if let Some(index) = earlier.filter(|_| event.ended_stalls == 0) {
                self.landmarks.remove(index);
            }
            self.ongoing = Some(self.landmarks.len());
            self.landmarks.push(landmark(Sight::Stall));
        } else if event.ended_stalls > usize::from(earlier.is_some()) {
            self.landmarks.push(landmark(Sight::Stall));
        } else if event.has_paused {
            self.landmarks.push(landmark(Sight::Pause));
        }
        self.landmarks.extend(event.starts_a_slow_spell.then(|| landmark(Sight::SlowSpell)));
    }

    /// The positions of the last mark up to this one, or in a tour of all, since its steps refer to
    /// each other.
    pub fn marks_that_matter(&self, position: usize) -> Vec<usize> {
        let marks = self.landmarks.iter().filter(|it| !it.is_bad() && it.position <= position);
        let count = if self.chapter_at(position).is_some() { usize::MAX } else { 1 };
        marks.rev().take(count).map(|mark| mark.position).collect()
    }

    /// The positions of a step of a recorded tour, after its mark. Of several tries, the longest.
    pub fn take(&self, wanted: Chapter) -> Option<RangeInclusive<usize>> {
        let marks = self.landmarks.iter().filter_map(|landmark| match landmark.sight {
            Sight::Mark(chapter) => Some((landmark.position, chapter)),
            _ => None,
        });
        let starts = marks.clone().filter(|&(_, chapter)| chapter == Some(wanted));
        let takes = starts.map(|(start, _)| {
            // The step's own setting may be seen an interval late.
            let next = marks.clone().find(|&(at, step)| at > start + usize::from(step.is_none()));
            start + 1..=next.map_or(self.rates.len(), |(at, _)| at - 1)
        });
        takes.filter(|take| !take.is_empty()).max_by_key(|take| take.end() - take.start())
    }

    /// The step of a recorded tour at this position.
    pub fn chapter_at(&self, position: usize) -> Option<Chapter> {
        let mut passed =
            self.landmarks.iter().rev().filter(|landmark| landmark.position <= position);
        passed.find_map(|landmark| match landmark.sight {
            Sight::Mark(chapter) => chapter,
            _ => None,
        })
    }
}

impl Landmark {
    pub fn is_bad(&self) -> bool {
        !matches!(self.sight, Sight::Mark(_))
    }

    pub fn stops_commits(&self) -> bool {
        matches!(self.sight, Sight::Stall | Sight::Pause)
    }

    pub fn is_stall(&self) -> bool {
        matches!(self.sight, Sight::Stall)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{Interval, Stall},
        testing,
    };

    #[test]
    fn each_stall_is_one_landmark_however_many_intervals_it_lasts() {
        let mut overview = Overview::default();
        // For each interval, whether each of its stalls is over.
        let intervals: [&[bool]; 9] =
            [&[], &[false], &[false], &[true], &[], &[true], &[false], &[true, false], &[true]];
        for stalls in intervals {
            let stall = |&is_over| Stall { is_over, ..testing::stalls().remove(0) };
            let stalls = stalls.iter().map(stall).collect();
            let mut outline = Outline::default();
            outline.push(&Interval { stalls, ..Interval::default() }, false);
            overview.extend(&outline);
        }
        let positions = overview.landmarks.iter().map(|landmark| landmark.position);
        assert_eq!(positions.collect::<Vec<_>>(), [3, 6, 7, 8]);
    }
}
