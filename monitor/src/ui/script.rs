//! The demo's story in five steps.

use super::Page;
use crate::model::Chapter;

pub struct TourStep {
    pub chapter: Chapter,
    pub clients: u32,
    pub commit_size: u32,
    pub has_delay: bool,
    pub page: Page,
}

const CROWD: TourStep = TourStep {
    chapter: Chapter::GroupCommit,
    clients: 16,
    commit_size: 1,
    has_delay: false,
    page: Page::Timeline,
};

pub const TOUR: [TourStep; 5] = [
    TourStep { chapter: Chapter::OneClient, clients: 1, ..CROWD },
    CROWD,
    TourStep { chapter: Chapter::CommitDelay, has_delay: true, ..CROWD },
    TourStep { chapter: Chapter::CostOfWaiting, has_delay: true, page: Page::Commits, ..CROWD },
    TourStep {
        chapter: Chapter::BiggerCommits,
        commit_size: 32,
        page: Page::Presentation,
        ..CROWD
    },
];
