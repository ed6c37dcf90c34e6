//! Tells the gaps in which writers waited from lulls in the traffic, by snapshots and hung syncs.

use std::{collections::VecDeque, ops::Range};

use super::flow::Gap;
use crate::{
    analysis::HELD_ANSWER,
    model::{Context, Role, Signal, Snapshot, Stall},
};

pub const STALL_NS: u64 = (Stall::MIN_SECONDS * 1e9) as u64;
/// Snapshots that are taken often are no further apart than this.
const NEAR_NS: u64 = 150_000_000;
/// Of a pause, writers have to be seen waiting for so much. One that ends a lull is seen at its end.
const WITNESSED_SHARE: f64 = 0.25;

pub struct LongSync {
    pub role: Role,
    pub time: Range<u64>,
    pub is_over: bool,
}

#[derive(Default)]
pub struct Witnesses {
    /// In order.
    pub snapshots: VecDeque<Snapshot>,
    pub long_syncs: Vec<LongSync>,
}

/// A time in which writers waited.
pub struct Hold {
    pub time: Range<u64>,
    pub is_exact: bool,
    pub is_over: bool,
}

pub fn nanos(time: &Range<u64>) -> u64 {
    time.end.saturating_sub(time.start)
}

pub fn overlap_ns(left: &Range<u64>, right: &Range<u64>) -> u64 {
    nanos(&(left.start.max(right.start)..left.end.min(right.end)))
}

impl Witnesses {
    /// The part of a gap for which writers were seen to wait without a break.
    pub fn hold_in(&self, gap: &Gap, earlier_ns: Option<u64>, context: &Context) -> Option<Hold> {
        // Those that were at a lock while commits still flowed do not make a lull a pause.
        let before =
            self.snapshots.iter().rfind(|it| it.at_ns < gap.time.start && it.writers().is_some());
        let before = before.filter(|_| nanos(&gap.time) < STALL_NS);
        let at_locks =
            before.map_or(0.0, |it| sum(it, &[Signal::LockWaiters, Signal::TableLockWaiters]));
        let inside = self.snapshots.iter().filter(|snapshot| gap.time.contains(&snapshot.at_ns));
        let seen = Vec::from_iter(inside.filter_map(|snapshot| {
            Some((snapshot.at_ns, are_writers_held(snapshot, gap, at_locks, context)?))
        }));
        let mut runs = seen.split(|&(_, are_held)| !are_held);
        let run = if gap.is_over { runs.max_by_key(|run| run.len()) } else { runs.next_back() }?;
        let (first_ns, last_ns) = (run.first()?.0, run.last()?.0);
        let is_unbroken = seen[0].0 == first_ns;
        let is_from_its_start =
            is_unbroken && first_ns - gap.time.start <= NEAR_NS.max(gap.shortest_ns);
        let is_to_its_end = seen[seen.len() - 1].0 == last_ns
            && (gap.time.end - last_ns <= NEAR_NS || !gap.is_over);
        let end_ns = if is_to_its_end { gap.time.end } else { last_ns };
        let start_ns = match earlier_ns {
            Some(start_ns) if is_unbroken && gap.time.start < start_ns + STALL_NS => start_ns,
            _ if is_from_its_start => gap.time.start,
            _ => first_ns,
        };
        let is_witnessed = (end_ns - first_ns) as f64
            >= WITNESSED_SHARE * (end_ns - start_ns).min(STALL_NS) as f64;
        // Between snapshots that are far apart, it takes two to show that the writers stayed.
        let is_followed = run.len() > 1 || end_ns - first_ns <= 2 * NEAR_NS;
        let is_exact = gap.is_exact && start_ns == gap.time.start && is_to_its_end;
        (is_witnessed && is_followed).then_some(Hold {
            time: start_ns..end_ns,
            is_exact,
            is_over: gap.is_over,
        })
    }

    /// A sync that hangs through a gap needs no other witness. Commits may flow beside one, even of a
    /// log, such as the next redo file that MySQL prepares.
    pub fn add_hung_syncs(&self, holds: &mut Vec<Hold>, gaps: &[Gap], context: &Context) {
        for LongSync { role, time, is_over } in &self.long_syncs {
            let is_in = |gap: &Gap| {
                let shortest_ns = if context.may_await(*role) { gap.shortest_ns } else { STALL_NS };
                nanos(time) >= shortest_ns && 2 * overlap_ns(&gap.time, time) > nanos(time)
            };
            if !gaps.iter().any(is_in) {
                continue;
            }
            match holds.iter_mut().find(|hold| overlap_ns(&hold.time, time) > 0) {
                Some(hold) => {
                    hold.is_exact |= nanos(time) >= nanos(&hold.time);
                    hold.time = hold.time.start.min(time.start)..hold.time.end.max(time.end);
                    hold.is_over &= is_over;
                }
                None => holds.push(Hold { time: time.clone(), is_exact: true, is_over: *is_over }),
            }
        }
        holds.sort_by_key(|hold| (!hold.is_over, hold.time.start));
    }
}

fn sum(snapshot: &Snapshot, signals: &[Signal]) -> f64 {
    signals.iter().filter_map(|signal| snapshot.levels.get(signal)).sum()
}

/// `None` when the snapshot does not tell.
fn are_writers_held(
    snapshot: &Snapshot,
    gap: &Gap,
    at_locks_before: f64,
    context: &Context,
) -> Option<bool> {
    let level = |signal| snapshot.levels.get(&signal).copied();
    if sum(snapshot, &[Signal::Signalled, Signal::CgroupFrozen]) > 0.0
        || (context.has_thread_pool() && level(Signal::AnswerDelay) >= Some(HELD_ANSWER.0))
    {
        return Some(true);
    }
    let at_rows = sum(snapshot, &[Signal::LockWaiters]);
    let Some(writers) = level(Signal::ActiveWriters) else {
        return (gap.is_certain && at_rows > at_locks_before).then_some(true);
    };
    if !gap.is_certain {
        return Some(level(Signal::StuckWriters) >= Some(writers.max(1.0)));
    }
    let at_work = sum(
        snapshot,
        &[Signal::StatementsRunning, Signal::StatementsReading, Signal::CommitsRunning],
    );
    // One DDL statement that waits on a quiet server stops no commit.
    let at_tables = level(Signal::TableLockWaiters).filter(|&waiters| waiters > 1.0).unwrap_or(0.0);
    Some((writers - at_work).max(at_rows) + at_tables - at_locks_before >= 0.5)
}
