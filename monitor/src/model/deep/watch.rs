//! Folds the probes' hits into each interval's commits.

use std::{
    collections::BTreeMap,
    mem::{replace, take},
    ops::Range,
};

use super::{
    Commits, Discrepancy, Group, Hit, Point, ProbeSet,
    audit::{Audit, stages_divided_by},
    prepare::RedoSyncs,
    threads::ThreadTracker,
};
use crate::model::{Context, Interval, Signal};

/// A MariaDB thread that has just ended its commit may be about to wait for a replica.
const GRACE_NS: u64 = 10_000_000;

/// A wait for a replica of this age would be in the server's list of sessions.
const SURELY_SEEN_NS: u64 = 500_000_000;

/// What the probes know at a cut, beside their hits.
#[derive(Clone, Debug)]
pub struct Probed {
    pub set: ProbeSet,
    /// They have been on since the last cut.
    pub is_whole: bool,
    pub lost: u64,
    pub functions: BTreeMap<Point, Function>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: &'static str,
    pub is_missing: bool,
}

#[derive(Default)]
pub struct CommitWatch {
    threads: ThreadTracker,
    is_mariadb: bool,
    last_cut_ns: u64,
    audit: Audit,
    redo_syncs: RedoSyncs,
    commits: Commits,
}

impl CommitWatch {
    pub fn hear(&mut self, hit: Hit) {
        self.commits.hits += 1;
        self.commits.count += u64::from(hit.point == Point::Unlogged);
        self.audit.fired.insert(hit.point);
        self.threads.hear(hit);
    }

    pub fn needs_redo_syncs(&self) -> bool {
        self.is_mariadb
    }

    pub fn see_redo_sync(&mut self, sync: Range<u64>) {
        self.redo_syncs.push(sync);
    }

    /// Counts and returns the groups that are surely complete.
    pub fn settle(&mut self, now_ns: u64) -> Vec<Group> {
        self.settle_up_to(now_ns.saturating_sub(GRACE_NS))
    }

    pub fn settle_up_to(&mut self, at_ns: u64) -> Vec<Group> {
        let mut groups = self.threads.close_groups(at_ns);
        for group in &mut groups {
            if self.needs_redo_syncs() {
                for commit in &mut group.commits {
                    self.redo_syncs.correct(commit);
                }
            }
            self.audit.see(group);
            self.commits.add(group);
        }
        groups
    }

    /// Whether the probe that counts commits has shown that it works.
    pub fn has_counted(&self) -> bool {
        [Point::Write, Point::Unlogged].iter().any(|point| self.audit.fired.contains(point))
    }

    /// Closes the interval, whose other figures the commits are checked against.
    pub fn cut(
        &mut self,
        at_ns: u64,
        probed: &Probed,
        interval: &Interval,
        context: &Context,
    ) -> (Option<Commits>, Vec<Discrepancy>) {
        let mut commits = take(&mut self.commits);
        self.is_mariadb = probed.set == ProbeSet::MariaDb;
        let start_ns = replace(&mut self.last_cut_ns, at_ns);
        if interval.signals.rate(Signal::AckWaiters) == Some(0.0) {
            self.threads.call_off_acks(start_ns.min(at_ns.saturating_sub(SURELY_SEEN_NS)));
        }
        if !probed.is_whole {
            return (None, Vec::new());
        }
        (commits.seconds, commits.lost) = (interval.seconds, probed.lost);
        if probed.set == ProbeSet::MySqlWithoutBinlog {
            commits.is_in_doubt = true;
            return (Some(commits), Vec::new());
        }
        let mut found = self.audit.compare(&commits, self.threads.pending(), interval, context);
        commits.is_in_doubt = !found.is_empty();
        for point in self.audit.silent_points(probed.set, &commits, interval, context) {
            let stages = stages_divided_by(point);
            commits.blurred.extend(stages);
            // Without these, a part of the commit lies outside what is timed.
            commits.is_in_doubt |= matches!(point, Point::Begin | Point::Acked | Point::Engine);
            let Some(&Function { name, is_missing }) = probed.functions.get(&point) else {
                continue;
            };
            found.push(Discrepancy::Silent { function: name, is_missing, stages });
        }
        if probed.lost > 0 {
            self.threads = ThreadTracker::default();
        }
        (Some(commits), found)
    }
}
