//! What leaders do for a batch of commits, step by step.
//!
//! MySQL's commit path is a pipeline of legs, each with a queue. The first batch in a queue leads
//! the leg, and takes along those that have queued up behind it when it departs. A batch whose own
//! leader took no step on a leg has therefore ridden with the batch before it. In MariaDB one
//! leader goes the whole way.

use super::Stage;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Leg {
    Flush,
    Sync,
    Commit,
    AfterCommit,
}

/// A stage begins, and lasts until the next one does.
#[derive(Clone, Copy, Debug)]
pub struct Milestone {
    pub leg: Leg,
    pub stage: Stage,
    pub at_ns: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Route(pub Vec<Milestone>);

impl Route {
    pub fn last(&self) -> Option<Milestone> {
        self.0.last().copied()
    }

    pub fn is_in(&self, stage: Stage) -> bool {
        self.last().is_some_and(|last| last.stage == stage)
    }

    /// When the leg stopped taking members. They can still join during a delay.
    pub fn departure(&self, leg: Leg) -> Option<u64> {
        let departs = |step: &&Milestone| step.leg == leg && step.stage != Stage::Delay;
        Some(self.0.iter().find(departs)?.at_ns)
    }

    /// When the binlog's sync was seen to be over.
    pub fn synced_ns(&self) -> Option<u64> {
        let is_past = |step: &&Milestone| match step.leg {
            Leg::Flush => false,
            Leg::Sync => step.stage == Stage::Queue,
            Leg::Commit | Leg::AfterCommit => true,
        };
        Some(self.0.iter().find(is_past)?.at_ns)
    }

    /// This route, and the legs of `ahead` that it went on to share.
    pub fn following(&self, ahead: &Self) -> Self {
        let mut route = self.clone();
        let Some(last) = self.last() else { return route };
        let further = || ahead.0.iter().filter(|step| step.leg > last.leg);
        let departure = further().next().and_then(|first| ahead.departure(first.leg));
        if departure.is_some_and(|at_ns| at_ns >= last.at_ns) {
            route.0.extend(further());
        }
        route
    }
}
