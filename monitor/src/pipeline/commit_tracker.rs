//! The part of the cut that follows single commits: their figures, and the slices for the timeline.

use std::collections::HashMap;

use crate::model::{
    AccountWork, CommitWatch, Commits, Context, CounterCaveat, Group, Hit, Interval, Notice,
    Owners, Precision, ProbeSet, Probed, Role, Signal, SliceRecorder, SyncEvent, TransactionSource,
    Transactions,
};

#[derive(Default)]
pub struct CommitTracker {
    watch: CommitWatch,
    slices: SliceRecorder,
    /// The commits of each thread, since the last cut.
    by_thread: HashMap<u32, u64>,
    /// The server's own, in the last interval.
    pub is_the_counter_exact: bool,
}

/// The end of an interval, as far as commits are concerned.
pub struct CommitCut<'a> {
    pub at_ns: u64,
    pub hits: Vec<Hit>,
    /// `None` when the commit path is not probed.
    pub probed: Option<Probed>,
    pub doubts_only_rollbacks: bool,
    pub owners: &'a Owners,
}

impl CommitTracker {
    pub fn see_sync(&mut self, event: &SyncEvent, role: Role) {
        self.slices.see_sync(event, role);
        if self.watch.needs_redo_syncs() && role == Role::Redo {
            self.watch.see_redo_sync(event.start_ns..event.end_ns);
        }
    }

    /// Call it after each drain between cuts.
    pub fn follow(&mut self, hits: Vec<Hit>, now_ns: u64) {
        for hit in hits {
            self.watch.hear(hit);
        }
        let groups = self.watch.settle(now_ns);
        self.see_groups(groups);
    }

    fn see_groups(&mut self, groups: Vec<Group>) {
        for commit in groups.iter().flat_map(|group| &group.commits) {
            *self.by_thread.entry(commit.thread).or_default() += 1;
        }
        self.slices.see_groups(groups);
    }

    pub fn cut(&mut self, cut: CommitCut, interval: &mut Interval, context: &mut Context) {
        let CommitCut { at_ns, mut hits, probed, doubts_only_rollbacks, owners } = cut;
        let later = hits.split_off(hits.iter().take_while(|hit| hit.at_ns <= at_ns).count());
        for hit in hits {
            self.watch.hear(hit);
        }
        let groups = self.watch.settle_up_to(at_ns);
        self.see_groups(groups);
        let by_thread = std::mem::take(&mut self.by_thread);
        interval.slices = self.slices.cut(at_ns, interval.end_unix_ms, owners);
        self.is_the_counter_exact = interval.transactions.as_ref().is_some_and(|it| it.exact);
        context.is_deep = probed.is_some();
        let set = probed.as_ref().map(|probed| probed.set);
        let has_lanes = matches!(set, Some(ProbeSet::MySql | ProbeSet::MariaDb));
        self.slices.expect_commits(has_lanes.then_some(at_ns));
        let Some(probed) = probed else {
            self.watch = CommitWatch::default();
            return;
        };

        let (commits, discrepancies) = self.watch.cut(at_ns, &probed, interval, context);
        context.notices.extend(discrepancies.into_iter().map(Notice::DeepDoubted));
        let basis = Basis::of(probed.set, interval, context);
        // They belong to the next interval, but already show which probes work.
        for hit in later {
            self.watch.hear(hit);
        }
        if basis == Basis::NoLogin && !self.watch.has_counted() {
            context.notices.push(Notice::DeepAwaitsBinlog);
            return;
        }
        if self.counts_better(basis, interval) {
            context.notices.retain(|notice| !is_about_the_counter(notice));
            if let Some(commits) = &commits {
                count_by_probes(
                    commits,
                    basis == Basis::CacheUse && doubts_only_rollbacks,
                    interval,
                );
            }
        }
        for (thread, commits_counted) in by_thread.into_iter().filter(|_| commits.is_some()) {
            if let Some(owner) = owners.get(&thread) {
                let work = AccountWork { commits_counted, ..AccountWork::default() };
                interval.accounts.add(Some(&owner.key()), &work);
            }
        }
        interval.commits = commits;
    }

    /// A probe that has never fired may be broken, so the server has to vouch for its zero.
    fn counts_better(&self, basis: Basis, interval: &Interval) -> bool {
        let is_idle = interval.transactions.as_ref().is_none_or(|counted| counted.count == 0)
            || interval.signals.total(Signal::BinlogBytes) == Some(0.0);
        basis != Basis::Counter && (self.watch.has_counted() || is_idle)
    }
}

/// What txn/s would rest on without the probes.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    /// One that is as good as the probes, or a server that is not answering.
    Counter,
    /// It takes rollbacks for commits.
    CacheUse,
    NoBinlog,
    NoLogin,
}

impl Basis {
    fn of(set: ProbeSet, interval: &Interval, context: &Context) -> Self {
        let source = interval.transactions.as_ref().map(|counted| counted.source);
        if source == Some(TransactionSource::BinlogCacheUse) {
            Self::CacheUse
        } else if context.server.is_none() {
            Self::NoLogin
        } else if set == ProbeSet::MySqlWithoutBinlog && !context.settings_are_stale {
            Self::NoBinlog
        } else {
            Self::Counter
        }
    }
}

fn count_by_probes(commits: &Commits, may_be_exact: bool, interval: &mut Interval) {
    interval.transactions = Some(Transactions {
        count: commits.count,
        seconds: commits.seconds,
        source: TransactionSource::CommitProbes,
        missed_seconds: 0.0,
        exact: may_be_exact && commits.precision() == Precision::Exact,
    });
    let traced_seconds = interval.syncs.as_ref().map_or(0.0, |syncs| syncs.seconds);
    interval.gap_seconds = interval.seconds - traced_seconds;
    interval.pair_up();
}

fn is_about_the_counter(notice: &Notice) -> bool {
    matches!(notice, Notice::RollbacksCounted | Notice::Counter(CounterCaveat::NotLogged { .. }))
}
