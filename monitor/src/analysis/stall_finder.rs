//! Makes pauses and stalls of the gaps in which writers waited, and finds their causes.
//!
//! A gap in which nobody was seen waiting, and no sync hung, is a lull in the traffic.

use std::{collections::VecDeque, ops::Range, time::Duration};

use super::{
    Wait,
    causes::{Evidence, explain},
    flow::{Flow, Gap},
    sources::HELD_ANSWER,
};
use crate::model::{
    Cause, Context, FileKey, Finding, InFlight, Interval, Role, Signal, Signals, Slices, Snapshot,
    SnapshotMean, Stall, TransactionSource, Transactions,
};

const STALL_NS: u64 = (Stall::MIN_SECONDS * 1e9) as u64;
/// Snapshots that are taken often are no further apart than this.
const NEAR_NS: u64 = 150_000_000;
/// A large transaction's bytes are counted before the sync that they slow.
const LOOK_BACK_NS: u64 = 1_500_000_000;
/// Of a pause, writers have to be seen waiting for so much. One that ends a lull is seen at its end.
const WITNESSED_SHARE: f64 = 0.25;
/// A mean of so many sessions is one that waited for the whole pause.
const THROUGHOUT: f64 = 0.9;
const MAX_LONG_SYNCS: usize = 1_000;

#[derive(Clone)]
pub struct LongSync {
    pub role: Role,
    pub time: Range<u64>,
    pub is_over: bool,
}

pub struct StallFinder {
    pub flow: Flow,
    snapshots: VecDeque<Snapshot>,
    long_syncs: Vec<LongSync>,
    /// The latest intervals, each with its end.
    recent: VecDeque<(u64, Interval)>,
    /// The stall that went on at the last cut, with its start.
    open: Option<(u64, Finding)>,
}

/// A time in which writers waited.
struct Hold {
    time: Range<u64>,
    is_exact: bool,
    is_over: bool,
}

fn nanos(time: &Range<u64>) -> u64 {
    time.end.saturating_sub(time.start)
}

fn overlap_ns(left: &Range<u64>, right: &Range<u64>) -> u64 {
    nanos(&(left.start.max(right.start)..left.end.min(right.end)))
}

impl StallFinder {
    pub fn new(threshold: Duration) -> Self {
        let (snapshots, recent) = Default::default();
        Self { flow: Flow::new(threshold), snapshots, long_syncs: Vec::new(), recent, open: None }
    }

    pub fn see_sync(&mut self, sync: LongSync) {
        if nanos(&sync.time) >= self.flow.threshold_ns / 2 && self.long_syncs.len() < MAX_LONG_SYNCS
        {
            self.long_syncs.push(sync);
        }
    }

    pub fn see_snapshot(&mut self, snapshot: Snapshot) {
        let place = self.snapshots.partition_point(|other| other.at_ns <= snapshot.at_ns);
        self.snapshots.insert(place, snapshot);
    }

    /// Gives the interval its pauses and stalls. `is_seen` says whether commits leave a trace.
    pub fn cut(&mut self, at_ns: u64, is_seen: bool, interval: &mut Interval, context: &Context) {
        // A counter that has missed commits has seen some.
        let has_committed =
            interval.transactions.as_ref().map(|_| interval.commit_count() != Some(0));
        let slim = Interval { slices: Slices::default(), commits: None, ..interval.clone() };
        self.recent.push_back((at_ns, slim));
        let gaps = self.flow.cut(at_ns, has_committed, is_seen);
        let earlier = self.open.take();
        let mut holds = Vec::from_iter(
            gaps.iter().filter_map(|gap| self.hold_in(gap, earlier.as_ref(), context)),
        );
        self.add_hung_syncs(&mut holds, &gaps, context);

        let mut is_earlier_told = false;
        for Hold { time, is_exact, is_over } in holds {
            let same = earlier
                .as_ref()
                .filter(|(start_ns, _)| *start_ns < time.end && time.start < start_ns + STALL_NS);
            let time = same.map_or(time.start, |(start_ns, _)| time.start.min(*start_ns))..time.end;
            let shortest_ns =
                if is_over && is_seen { self.flow.threshold_ns.min(STALL_NS) } else { STALL_NS };
            if nanos(&time) < shortest_ns {
                continue;
            }
            let finding = match (self.cause_of(&time, context), same) {
                (Some(now), Some((_, before))) if !is_vague(&now) || is_vague(before) => now,
                (_, Some((_, before))) => before.clone(),
                (Some(now), None) => now,
                (None, None) => continue,
            };
            is_earlier_told |= same.is_some();
            if !is_over {
                self.open = Some((time.start, finding.clone()));
            }
            let stall = stall(time, at_ns, interval, is_exact, is_over, finding);
            if stall.is_a_pause() { &mut interval.pauses } else { &mut interval.stalls }
                .push(stall);
        }
        let began_ns = at_ns.saturating_sub((interval.seconds * 1e9) as u64);
        if let Some((start_ns, finding)) = earlier.filter(|_| !is_earlier_told) {
            let time = start_ns..began_ns.max(start_ns + STALL_NS);
            interval.stalls.insert(0, stall(time, at_ns, interval, false, true, finding));
        }
        if is_seen {
            let paused = interval.pauses.iter().fold(0.0, |sum, pause| sum + pause.seconds);
            interval.signals.add(Signal::Pauses, interval.pauses.len() as f64, interval.seconds);
            interval.signals.add(Signal::PauseSeconds, paused, interval.seconds);
        }
        self.long_syncs.retain(|sync| sync.is_over && sync.time.end > at_ns);
        self.snapshots.retain(|snapshot| snapshot.at_ns + 2 * STALL_NS > began_ns);
        self.recent.retain(|(end_ns, _)| end_ns + LOOK_BACK_NS > at_ns);
    }

    /// The part of a gap for which writers were seen to wait without a break.
    fn hold_in(
        &self,
        gap: &Gap,
        earlier: Option<&(u64, Finding)>,
        context: &Context,
    ) -> Option<Hold> {
        let inside = self.snapshots.iter().filter(|snapshot| gap.time.contains(&snapshot.at_ns));
        let seen = Vec::from_iter(inside.filter_map(|snapshot| {
            Some((snapshot.at_ns, are_writers_held(snapshot, gap, context)?))
        }));
        let mut runs = seen.split(|&(_, are_held)| !are_held);
        let run = if gap.is_over { runs.max_by_key(|run| run.len()) } else { runs.next_back() }?;
        let (first_ns, last_ns) = (run.first()?.0, run.last()?.0);
        let is_unbroken = seen[0].0 == first_ns;
        let is_from_its_start =
            is_unbroken && first_ns - gap.time.start <= NEAR_NS.max(self.flow.shortest_ns());
        let is_to_its_end = seen[seen.len() - 1].0 == last_ns
            && (gap.time.end - last_ns <= NEAR_NS || !gap.is_over);
        let end_ns = if is_to_its_end { gap.time.end } else { last_ns };
        let start_ns = match earlier {
            Some(&(start_ns, _)) if is_unbroken && gap.time.start < start_ns + STALL_NS => start_ns,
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

    /// A hung sync of a log that commits wait for needs no witness. That of another file is a stall
    /// only while nothing commits beside it.
    fn add_hung_syncs(&self, holds: &mut Vec<Hold>, gaps: &[Gap], context: &Context) {
        for LongSync { role, time, is_over } in &self.long_syncs {
            let is_awaited = context.awaited_logs().any(|log| log == *role)
                || (context.settings.is_none() && Role::LOGS.contains(role));
            let is_alone = gaps.iter().any(|gap| 2 * overlap_ns(&gap.time, time) > nanos(time));
            let shortest_ns = if is_awaited { self.flow.shortest_ns() } else { STALL_NS };
            if nanos(time) < shortest_ns || !(is_awaited || is_alone) {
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

    /// From the account of just that time. `None` when writers were merely at work.
    fn cause_of(&self, time: &Range<u64>, context: &Context) -> Option<Finding> {
        let hung = self
            .long_syncs
            .iter()
            .filter(|sync| 2 * overlap_ns(&sync.time, time) > nanos(time).min(2 * STALL_NS));
        let hung =
            hung.max_by_key(|sync| (Role::LOGS.contains(&sync.role), overlap_ns(&sync.time, time)));
        let interval = self.figures_of(time, hung);
        let evidence = Evidence::new(&interval, context);
        let is_seen = |signal| evidence.rate(signal) > Some(0.0);
        if is_seen(Signal::Signalled) {
            return Some(Cause::Signalled.into());
        } else if is_seen(Signal::CgroupFrozen) {
            return Some(Cause::FrozenCgroup.into());
        } else if hung.is_some_and(|sync| Role::LOGS.contains(&sync.role)) {
            return explain(&evidence, Wait::LogSyncs);
        }
        // Statements queue behind the rows of those that cannot commit.
        let rows = evidence.account.rows();
        let is_ahead = |wait| {
            use Wait::*;
            matches!(
                wait,
                Admission | ServerLocks | BlockedWrites | ReplicaAck | FlowControl | Unexplained
            )
        };
        let head = rows.iter().find(|row| row.sessions.0 >= THROUGHOUT && is_ahead(row.wait));
        let row = head.or(rows.first());
        let is_unseen_wait = |wait| match wait {
            // Readers commit too, and without the threads they can pass for one that never ends.
            Wait::Unexplained => {
                is_seen(Signal::StuckWriters) || evidence.rate(Signal::CommitsRunning).is_some()
            }
            Wait::InsideServer | Wait::DataSyncs => evidence.account.total().0 > 1.5,
            _ => false,
        };
        let explained = row.and_then(|row| explain(&evidence, row.wait));
        let on_a_file =
            hung.map(|sync| Finding { file: Some(sync.role), ..Cause::HungSync.into() });
        explained
            .or(on_a_file)
            .or(row.filter(|row| is_unseen_wait(row.wait)).map(|_| Finding::default()))
    }

    /// The snapshots of that time, beside the counters of the intervals around it.
    fn figures_of(&self, time: &Range<u64>, hung: Option<&LongSync>) -> Interval {
        let seconds = nanos(time) as f64 / 1e9;
        let mut mean = SnapshotMean::default();
        for snapshot in self.snapshots.iter().filter(|snapshot| time.contains(&snapshot.at_ns)) {
            if !snapshot.levels.is_empty() {
                mean.push(snapshot.clone());
            }
        }
        let mut signals: Signals = mean.take(time.end);
        let around = Interval::merged(self.recent.iter().map(|(_, interval)| interval));
        for (signal, total) in around.signals.iter() {
            match signal {
                // All of these fell into the pause.
                Signal::LargeBinlogBytes
                | Signal::BinlogCacheSpills
                | Signal::LockWaitMillis
                | Signal::FlowControlMicros => {
                    signals.add(signal, total.amount, total.seconds.min(seconds));
                }
                _ if signals.get(signal).is_none() && !signal.is_of_a_snapshot() => {
                    signals.add(signal, total.amount, total.seconds);
                }
                _ => {}
            }
        }
        let in_flight = hung.map(|sync| InFlight {
            file: FileKey { role: sync.role, path: None },
            age_ns: overlap_ns(&sync.time, time),
        });
        let source = TransactionSource::Unrecognised;
        Interval {
            seconds,
            transactions: Some(Transactions {
                count: 0,
                seconds,
                source,
                exact: true,
                missed_seconds: 0.0,
            }),
            in_flight: Vec::from_iter(in_flight),
            signals,
            ..around
        }
    }
}

fn is_vague(finding: &Finding) -> bool {
    matches!(finding.cause, Cause::Unknown | Cause::HungSync | Cause::BlockedWrites)
}

fn stall(
    time: Range<u64>,
    now_ns: u64,
    interval: &Interval,
    is_exact: bool,
    is_over: bool,
    finding: Finding,
) -> Stall {
    let start_unix_ms =
        interval.end_unix_ms.saturating_sub(now_ns.saturating_sub(time.start) / 1_000_000);
    Stall { start_unix_ms, seconds: nanos(&time) as f64 / 1e9, is_exact, is_over, finding }
}

/// `None` when the snapshot does not tell.
fn are_writers_held(snapshot: &Snapshot, gap: &Gap, context: &Context) -> Option<bool> {
    let level = |signal| snapshot.levels.get(&signal).copied();
    let sum = |signals: &[Signal]| signals.iter().filter_map(|&signal| level(signal)).sum::<f64>();
    if sum(&[Signal::Signalled, Signal::CgroupFrozen]) > 0.0
        || (context.has_thread_pool() && level(Signal::AnswerDelay) >= Some(HELD_ANSWER.0))
    {
        return Some(true);
    }
    let Some(writers) = level(Signal::ActiveWriters) else {
        return (gap.is_certain && level(Signal::LockWaiters) > Some(0.0)).then_some(true);
    };
    if !gap.is_certain {
        return Some(level(Signal::StuckWriters) >= Some(writers.max(1.0)));
    }
    let at_work =
        sum(&[Signal::StatementsRunning, Signal::StatementsReading, Signal::CommitsRunning]);
    // One DDL statement that waits on a quiet server stops no commit.
    Some(
        writers - at_work >= 0.5
            || sum(&[Signal::LockWaiters]) > 0.0
            || sum(&[Signal::TableLockWaiters]) > 1.0,
    )
}
