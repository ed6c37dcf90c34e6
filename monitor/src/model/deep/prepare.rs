//! Tells a MariaDB commit's redo sync from what else it waits for before the binlog.
//!
//! One pair of probes brackets that sync, the wait for a backup lock and Galera's certification.
//! The traced syncs show when the redo log cannot have been the reason.

use std::{collections::VecDeque, ops::Range};

use super::{Commit, Stage, stage::Span};

/// Two drains' worth on a very fast disk.
const KEPT: usize = 4_096;
/// Preparing takes some time beside the sync.
const NEGLIGIBLE_NS: u64 = 1_000_000;

/// In the order of their ends.
#[derive(Default)]
pub struct RedoSyncs(VecDeque<Range<u64>>);

impl RedoSyncs {
    pub fn push(&mut self, sync: Range<u64>) {
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back(sync);
    }

    /// Where the log was idle for most of the redo stage, that time goes to `Other`.
    pub fn correct(&self, commit: &mut Commit) {
        let Some(first) = commit.spans.first_mut().filter(|span| span.stage == Stage::RedoSync)
        else {
            return;
        };
        let Range { start, end } = first.time;
        let from = self.0.partition_point(|sync| sync.end <= start);
        let during = self.0.range(from..).take_while(|sync| sync.start < end);
        let busy_ns: u64 =
            during.map(|sync| sync.end.min(end).saturating_sub(sync.start.max(start))).sum();
        let idle_ns = (end - start).saturating_sub(busy_ns);
        if idle_ns > busy_ns.max(NEGLIGIBLE_NS) {
            first.time.start += idle_ns;
            commit.spans.insert(0, Span { stage: Stage::Other, time: start..start + idle_ns });
        }
    }
}
