//! The changes that divide the figures into before and after.

use super::{Assignment, Chapter, Flavor, GroupCommit, Settings, Shape};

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
    /// The recording had stopped for so long before this interval.
    Resumed {
        seconds: f64,
    },
    /// A recording keeps only the words.
    Recorded(String),
}

impl Mark {
    /// Whoever made the changes.
    pub fn of_changes(before: &Settings, now: &Settings, flavor: Flavor) -> Vec<Self> {
        let mut marks = Vec::new();
        if let Some(setting) = now.group_commit.filter(|_| now.group_commit != before.group_commit)
        {
            marks.push(Self::GroupCommit(setting, flavor));
        }
        let is_new = |variable: &Assignment| before.switches().all(|old| old != *variable);
        marks.extend(now.switches().filter(is_new).map(Self::Variable));
        marks
    }
}
