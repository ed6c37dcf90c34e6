//! The part of the cut that tells the stall finder when commits were seen, and which syncs hung.

use std::time::Duration;

use crate::{
    analysis::{LongSync, StallFinder},
    model::{Context, Hit, Interval, Layout, Notice, Point, Role, SyncEvent, Unfinished},
};

pub struct StallTracker {
    pub finder: StallFinder,
    /// The log whose syncs mark commits. Without one, only the commit probes do.
    marker: Option<Role>,
}

impl StallTracker {
    pub fn new(pause_threshold: Duration) -> Self {
        Self { finder: StallFinder::new(pause_threshold), marker: None }
    }

    pub fn has_a_marker(&self) -> bool {
        self.marker.is_some()
    }

    pub fn see_sync(&mut self, event: &SyncEvent, role: Role) {
        if Some(role) == self.marker {
            self.finder.flow.see_commit(event.end_ns);
        }
        self.finder.see_sync(LongSync { role, time: event.start_ns..event.end_ns, is_over: true });
    }

    pub fn see_unfinished(&mut self, call: &Unfinished, at_ns: u64, layout: &Layout) {
        let role = call.file.as_ref().map_or(Role::Other, |file| layout.role_of(file));
        self.finder.see_sync(LongSync { role, time: call.start_ns..at_ns, is_over: false });
    }

    pub fn see_hits<'a>(&mut self, hits: impl IntoIterator<Item = &'a Hit>) {
        if self.marker.is_none() {
            for hit in
                hits.into_iter().filter(|hit| matches!(hit.point, Point::End | Point::Unlogged))
            {
                self.finder.flow.see_commit(hit.at_ns);
            }
        }
    }

    pub fn cut(&mut self, at_ns: u64, interval: &mut Interval, context: &Context) {
        let is_traced = interval.traced().is_some_and(|syncs| !syncs.has_holes());
        let are_commits_seen = is_traced && (self.marker.is_some() || context.is_deep);
        self.finder.cut(at_ns, are_commits_seen, interval, context);
        self.marker = self.best_marker(interval, context);
    }

    /// The binlog is synced only for commits, and the redo log also by InnoDB itself. Without a login,
    /// or with commits that the binlog lacks, the syncs tell which of them there is.
    fn best_marker(&self, interval: &Interval, context: &Context) -> Option<Role> {
        let syncs = interval.traced()?;
        let is_synced = |log| syncs.files.keys().any(|file| file.role == log);
        let has_commits = interval.commit_count() != Some(0) && is_synced(Role::Redo);
        let is_unlogged =
            |notice: &_| matches!(notice, Notice::CommitsUncounted | Notice::WritesMayBeUnlogged);
        let has_binlog = (context.settings.is_none() || context.group_role() == Role::Binlog)
            && !context.notices.iter().any(is_unlogged);
        if has_binlog
            && (is_synced(Role::Binlog) || (!has_commits && self.marker != Some(Role::Redo)))
        {
            return Some(Role::Binlog);
        }
        let is_durable =
            context.settings.as_ref().is_none_or(|it| it.redo_is_durable() == Some(true));
        is_durable.then_some(Role::Redo)
    }
}
