//! Which steps the tour has, and where its keys lead.

use strum::VariantArray;

use super::{Action, Page, View, viewport::TimelineViewport};
use crate::model::{Chapter, Interval, Mark, Mode, Trouble};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TourMove {
    Next,
    Previous,
    /// To the next trouble, or from the first act to the second.
    Break,
    Mend,
    /// From another view to the step's own picture.
    Return,
    Repeat,
}

impl View {
    /// Those that can be shown here, in order.
    pub fn chapters(&self) -> Vec<Chapter> {
        let context = &self.live.context;
        let can_be_shown = |chapter: Chapter| match chapter {
            _ if Some(chapter) == self.tour => true,
            _ if let Some(playback) = &self.playback => playback.overview.take(chapter).is_some(),
            Chapter::Napkin
            | Chapter::Surprise
            | Chapter::Prediction
            | Chapter::PredictionMeasured => context.mode == Mode::Ebpf,
            Chapter::Broken(Trouble::IopsRunOut) | Chapter::Mended(Trouble::IopsRunOut) => {
                context.simulated_disk_us.is_some()
            }
            _ => true,
        };
        Chapter::VARIANTS.iter().copied().filter(|&chapter| can_be_shown(chapter)).collect()
    }

    /// Returns the first step, unless it is a recording without any.
    pub fn begin_tour(&mut self) -> Option<Chapter> {
        let first = *self.chapters().first()?;
        self.settings_are_unlocked = !self.is_recorded();
        self.show_step(first);
        Some(first)
    }

    /// `None` where the key leads nowhere.
    pub fn destination(&self, step: TourMove) -> Option<Chapter> {
        let (here, all) = (self.tour?, self.chapters());
        let (before, after) = all.split_at(all.iter().position(|&chapter| chapter == here)?);
        let mut later = after.iter().copied().skip(1);
        match (step, here) {
            (TourMove::Next, _) => later.next(),
            (TourMove::Previous, _) => before.last().copied(),
            (TourMove::Break, Chapter::Broken(_)) => None,
            (TourMove::Break, _) if here.is_in_second_act() => {
                later.chain(before.iter().copied()).find(|chapter| chapter.is_broken())
            }
            (TourMove::Break, _) => later.find(|chapter| chapter.is_in_second_act()),
            (TourMove::Mend, Chapter::Broken(trouble)) => {
                later.find(|&chapter| chapter == Chapter::Mended(trouble))
            }
            (TourMove::Mend, _) => None,
            (TourMove::Return | TourMove::Repeat, _) => Some(here),
        }
    }

    pub fn move_tour(&mut self, step: TourMove) -> Option<Action> {
        let chapter = self.destination(step)?;
        // In another view, the speaker may have changed the load or a setting.
        if step == TourMove::Return && self.is_staged() {
            self.page = Page::Tour;
            return None;
        }
        self.show_step(chapter);
        Some(Action::Tour(chapter))
    }

    fn show_step(&mut self, chapter: Chapter) {
        (self.tour, self.page, self.paused) = (Some(chapter), Page::Tour, None);
        self.viewport = TimelineViewport::default();
    }

    /// The latest change on the server is the one that this step made.
    pub(super) fn is_staged(&self) -> bool {
        let change = self.figures().history.last_change();
        change.is_some_and(|change| Some(&change.mark) == self.tour.map(Mark::Tour).as_ref())
    }

    /// Those since this step began, once there are any.
    pub fn step_figures(&self) -> Option<&Interval> {
        let change = self.figures().history.last_change().filter(|_| self.is_staged())?;
        Some(&change.after.total).filter(|total| total.seconds > 0.0)
    }

    pub fn shows_the_timeline(&self) -> bool {
        let has_lanes = matches!(
            self.tour,
            Some(Chapter::OneClient | Chapter::GroupCommit | Chapter::CommitDelay)
        );
        match self.page {
            Page::Tour => has_lanes && self.figures().context.is_deep,
            page => page == Page::Timeline,
        }
    }
}
