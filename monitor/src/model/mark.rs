//! The changes that divide the figures into before and after.

use super::{Assignment, Flavor, GroupCommit, Shape};

#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    Restart {
        pid: u32,
    },
    Load(Shape),
    LoadOff,
    GroupCommit(GroupCommit, Flavor),
    Variable(Assignment),
    Tour(Chapter),
    /// A recording keeps only the words.
    Recorded(String),
}

/// A step of the demo's tour.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Chapter {
    OneClient,
    GroupCommit,
    CommitDelay,
    CostOfWaiting,
    BiggerCommits,
}
