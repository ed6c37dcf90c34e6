//! A whole recording at a glance, and the places in it that are worth a look.

use std::ops::RangeInclusive;

use crate::model::{Chapter, Interval, Mark, Stall};

/// A shorter spell is a flicker, or the start of a stall.
const SLOW_SPELL_SECONDS: f64 = 2.5;

#[derive(Default)]
pub struct Overview {
    /// Transactions a second, for each interval. Without a login, syncs a second.
    pub rates: Vec<Option<f32>>,
    /// In order.
    pub landmarks: Vec<Landmark>,
    pub start_unix_ms: u64,
    pub end_unix_ms: u64,
    /// The landmark of a stall that went on at the end of the last interval.
    ongoing: Option<usize>,
    /// For so long the verdict has been slow.
    slow_seconds: f64,
}

pub struct Landmark {
    /// The number of intervals up to and including its own.
    pub position: usize,
    pub sight: Sight,
}

pub enum Sight {
    /// It lies in the last interval that ended during the stall, where the verdict tells the most.
    Stall,
    Pause,
    /// Near the start of a time in which the verdict was slow.
    SlowSpell,
    Mark(Option<Chapter>),
}

impl Overview {
    pub fn push(&mut self, interval: &Interval, is_slow: bool) {
        if self.rates.is_empty() {
            self.start_unix_ms = interval.start_unix_ms();
        }
        self.end_unix_ms = interval.end_unix_ms;
        let rate = match interval.gap_seconds > 0.0 {
            true => interval.transactions_per_second(),
            false => interval.transactions_per_second().or(interval.syncs_per_second()),
        };
        self.rates.push(rate.map(|rate| rate as f32));
        match interval.marks.last() {
            Some(&Mark::Tour(chapter)) => self.add(Sight::Mark(Some(chapter))),
            Some(_) => self.add(Sight::Mark(None)),
            None => {}
        }
        let is_over = |stall: &&Stall| stall.is_over;
        let ended = interval.stalls.iter().filter(is_over).count();
        let earlier = self.ongoing.take().filter(|_| interval.unrecorded_seconds == 0.0);
        if interval.ongoing_stall().is_some() {
            if let Some(index) = earlier.filter(|_| ended == 0) {
                self.landmarks.remove(index);
            }
            self.ongoing = Some(self.landmarks.len());
            self.add(Sight::Stall);
        } else if ended > usize::from(earlier.is_some()) {
            self.add(Sight::Stall);
        } else if !interval.pauses.is_empty() {
            self.add(Sight::Pause);
        }
        let before = self.slow_seconds;
        self.slow_seconds = if is_slow { before + interval.seconds } else { 0.0 };
        if before < SLOW_SPELL_SECONDS && self.slow_seconds >= SLOW_SPELL_SECONDS {
            self.add(Sight::SlowSpell);
        }
    }

    fn add(&mut self, sight: Sight) {
        self.landmarks.push(Landmark { position: self.rates.len(), sight });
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
    use crate::testing;

    #[test]
    fn each_stall_is_one_landmark_however_many_intervals_it_lasts() {
        let mut overview = Overview::default();
        // For each interval, whether each of its stalls is over.
        let intervals: [&[bool]; 9] =
            [&[], &[false], &[false], &[true], &[], &[true], &[false], &[true, false], &[true]];
        for stalls in intervals {
            let stall = |&is_over| Stall { is_over, ..testing::stalls().remove(0) };
            let stalls = stalls.iter().map(stall).collect();
            overview.push(&Interval { stalls, ..Interval::default() }, false);
        }
        let positions = overview.landmarks.iter().map(|landmark| landmark.position);
        assert_eq!(positions.collect::<Vec<_>>(), [3, 6, 7, 8]);
    }

    #[test]
    fn a_slow_spell_is_one_landmark_and_a_flicker_none() {
        let mut overview = Overview::default();
        for second in "s.ss.sssss..sss".chars() {
            overview.push(&Interval { seconds: 1.0, ..Interval::default() }, second == 's');
        }
        let positions = overview.landmarks.iter().map(|landmark| landmark.position);
        assert_eq!(positions.collect::<Vec<_>>(), [8, 15]);
    }
}
