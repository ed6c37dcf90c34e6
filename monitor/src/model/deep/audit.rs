//! Checks the probes against what else is known of the server.
//!
//! A compiler can inline a function and still export it, so that its probe attaches and never
//! fires. Each probe that should have fired has to, and the counts have to agree with the server's
//! own and with the traced syncs.

use std::collections::BTreeSet;

use super::{Commits, Discrepancy, Group, Point, ProbeSet, Stage};
use crate::model::{Context, Interval, Role, Signal};

/// The counts that are compared fade over about this time.
const MEMORY_SECONDS: f64 = 5.0;
/// They are read at slightly different moments.
const TOLERANCE: f64 = 0.05;
/// Fewer untimed commits than this share leave the latency unmarked.
const FEW_UNTIMED: f64 = 0.02;
/// So many groups can have members that began before the probes did.
const EARLY_GROUPS: u64 = 4;

/// Two counts that should be the same.
#[derive(Default)]
struct CrossCheck {
    ours: f64,
    theirs: f64,
    /// How far apart they may be, for the commits that are under way.
    slack: f64,
    differed_before: bool,
}

#[derive(Default)]
pub struct Audit {
    pub fired: BTreeSet<Point>,
    /// Those that were due in the last interval with commits.
    due_before: Vec<Point>,
    silent: BTreeSet<Point>,
    with_counter: CrossCheck,
    with_syncs: CrossCheck,
    timed: CrossCheck,
    groups_seen: u64,
    /// The untimed members of the first groups, since the last comparison.
    excused: u64,
}

impl CrossCheck {
    /// A burst can fall on different sides of one cut, so a difference has to last for two.
    fn differs(&mut self, counts: Option<(u64, u64)>, leeway: Leeway, tolerance: f64) -> bool {
        let Some((ours, theirs)) = counts else {
            // The commits under way now will be in only one of the next counts.
            *self = Self { slack: leeway.pending as f64, ..Self::default() };
            return false;
        };
        let kept = (-leeway.seconds / MEMORY_SECONDS).exp();
        self.ours = self.ours * kept + ours as f64;
        self.theirs = self.theirs * kept + theirs as f64;
        self.slack = (self.slack * kept).max(leeway.pending as f64);
        let allowed = tolerance * self.ours.max(self.theirs) + 2.0 * self.slack + 3.0;
        let differs = (self.ours - self.theirs).abs() > allowed;
        std::mem::replace(&mut self.differed_before, differs) && differs
    }
}

#[derive(Clone, Copy)]
struct Leeway {
    seconds: f64,
    pending: u64,
}

impl Audit {
    pub fn see(&mut self, group: &Group) {
        self.groups_seen += 1;
        if self.groups_seen <= EARLY_GROUPS {
            self.excused += u64::from(group.size).saturating_sub(group.commits.len() as u64);
        }
    }

    /// `interval` holds the server's own count of transactions.
    pub fn compare(
        &mut self,
        commits: &Commits,
        pending: u64,
        interval: &Interval,
        context: &Context,
    ) -> Vec<Discrepancy> {
        let counted = interval.transactions.as_ref().filter(|counted| counted.exact);
        let counted = counted.map(|counted| (commits.count, counted.count));
        let synced = interval.traced().filter(|syncs| !syncs.has_holes());
        let synced = synced.filter(|_| context.group_role() == Role::Binlog);
        let synced = synced.map(|syncs| (commits.groups(), syncs.binlog_groups()));
        let timed =
            Some((commits.histogram.count() + std::mem::take(&mut self.excused), commits.count));
        let leeway = Leeway { seconds: interval.seconds, pending };
        let outcomes = [
            (Discrepancy::WithCounter, self.with_counter.differs(counted, leeway, TOLERANCE)),
            (Discrepancy::WithSyncs, self.with_syncs.differs(synced, leeway, TOLERANCE)),
            (Discrepancy::Untimed, self.timed.differs(timed, leeway, FEW_UNTIMED)),
        ];
        outcomes.into_iter().filter_map(|(found, differs)| differs.then_some(found)).collect()
    }

    /// The points that should have fired by now, and never have.
    pub fn silent_points(
        &mut self,
        set: ProbeSet,
        commits: &Commits,
        interval: &Interval,
        context: &Context,
    ) -> BTreeSet<Point> {
        let is_mariadb = set == ProbeSet::MariaDb;
        let mut chosen = Vec::new();
        if context.commit_delay_us() > Some(0) {
            chosen.push(if is_mariadb { Point::Gather } else { Point::Delay });
        }
        if interval.signals.total(Signal::Acks) > Some(0.0) && !self.fired.contains(&Point::LateAck)
        {
            chosen.push(if is_mariadb { Point::Acked } else { Point::Ack });
        }
        if commits.histogram.count() > 0 {
            self.silent.extend(match is_mariadb {
                true => [Point::Begin, Point::Sync, Point::Synced],
                false => [Point::RedoFlush, Point::Sync, Point::Engine],
            });
            // A setting may have changed after this interval's last commit.
            self.silent.extend(chosen.iter().filter(|point| self.due_before.contains(point)));
            self.due_before = chosen;
        }
        self.silent.retain(|point| !self.fired.contains(point));
        self.silent.clone()
    }
}

/// The stages that cannot be told apart without this point.
pub fn stages_divided_by(point: Point) -> &'static [Stage] {
    use Stage::*;
    match point {
        Point::RedoFlush => &[Queue, RedoSync],
        Point::Begin => &[RedoSync, Engine],
        Point::Gather | Point::Delay => &[Queue, Delay],
        Point::Sync => &[Queue, BinlogWrite, Delay, BinlogSync],
        Point::Synced => &[Queue, BinlogSync, Engine],
        Point::Ack | Point::Acked | Point::Engine => &[Queue, ReplicaAck, Engine],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commits_under_way_when_a_comparison_resumes_are_no_difference() {
        for (pending, differs) in [(8, false), (0, true)] {
            let leeway = |pending| Leeway { seconds: 0.2, pending };
            let mut comparison = CrossCheck::default();
            comparison.differs(None, leeway(pending), TOLERANCE);
            comparison.differs(Some((8, 0)), leeway(0), TOLERANCE);
            assert_eq!(comparison.differs(Some((0, 0)), leeway(0), TOLERANCE), differs);
        }
    }
}
