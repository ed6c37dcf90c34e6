//! Follows stalls from one interval to the next.
//!
//! A sync that hangs is a stall by itself. Otherwise it takes writers that are held at two cuts,
//! with no commit in between: they must then be the same ones, and have waited all along.

use std::collections::VecDeque;

use strum::VariantArray;

use crate::model::{Context, Hold, Interval, Levels, ServerLock, Signal, Stall, Syncs};

/// A file system that refuses writes may still show a few blocks as free.
const FULL_BYTES: u64 = 4 << 20;
/// A smaller transaction cannot hold the binlog for a second on a working disk.
const HUGE_BYTES: f64 = (32 << 20) as f64;
/// A stall shows only after a second, and its cause has gone into the binlog before that.
const LOOK_BACK_MS: u64 = 2_500;

#[derive(Default)]
pub struct StallWatch {
    /// Writers were held at the last cut.
    was_held: bool,
    /// A commit was seen to be old during the open stall. Commits that log nothing, such as those of
    /// readers, can otherwise pass for one that never ends.
    was_stuck: bool,
    last_levels: Levels,
    /// With the time at which each interval ended, oldest first.
    recent_work: VecDeque<(u64, BinlogWork)>,
    /// It may still be too short to report.
    open: Option<(Stall, BinlogWork)>,
}

#[derive(Clone, Copy, Default)]
struct BinlogWork {
    /// Less those of the small transactions.
    bytes: f64,
    spills: f64,
    rotations: u64,
}

impl StallWatch {
    /// The stalls of an interval. `levels` are those at its end.
    pub fn follow(&mut self, interval: &Interval, context: &Context, levels: Levels) -> Vec<Stall> {
        let levels = &self.bridged(levels, interval);
        let work = BinlogWork::of(interval);
        let hold = hold_on_writers(interval, context, levels);
        let seen = interval.hung_sync().or(self.stop_of_commits(interval, levels, hold.clone()));
        let earlier = self.open.take();
        let before = self.recent_work.iter().map(|&(_, work)| work);
        let work_so_far = match &earlier {
            Some((_, since_its_start)) => since_its_start.plus(work),
            None => before.fold(work, BinlogWork::plus),
        };
        self.was_held = hold.is_some();
        self.was_stuck &= earlier.is_some();
        self.was_stuck |= levels.get(&Signal::StuckWriters) > Some(&0.0);
        self.recent_work.push_back((interval.end_unix_ms, work));
        self.recent_work.retain(|(end, _)| end.abs_diff(interval.end_unix_ms) < LOOK_BACK_MS);

        let (earlier, ended_sync) = (earlier.map(|(stall, _)| stall), ended_sync(interval));
        let mut stalls = Vec::new();
        match (earlier, seen) {
            (Some(earlier), Some(seen)) if !has_ended(&earlier, &seen, interval) => {
                self.open = Some((earlier.prolonged(seen, interval), work_so_far));
            }
            (earlier, seen) => {
                stalls.extend(ending(earlier, ended_sync));
                self.open = seen.map(|stall| (stall, work_so_far));
            }
        }
        stalls.extend(self.open.iter().map(|(stall, _)| stall.clone()));
        for stall in &mut stalls {
            stall.hold = work_so_far.explain(stall.hold.clone());
        }
        stalls.retain(|stall| {
            stall.seconds >= Stall::MIN_SECONDS && (stall.hold != Hold::Unknown || self.was_stuck)
        });
        stalls
    }

    /// One late answer about the sessions must not split a stall in two.
    fn bridged(&mut self, levels: Levels, interval: &Interval) -> Levels {
        let last = std::mem::replace(&mut self.last_levels, levels.clone());
        let is_silent = interval.commit_count() == Some(0);
        let has_sessions = |levels: &Levels| levels.contains_key(&Signal::ActiveWriters);
        if is_silent && has_sessions(&last) && !has_sessions(&levels) { last } else { levels }
    }

    fn stop_of_commits(
        &self,
        interval: &Interval,
        levels: &Levels,
        hold: Option<Hold>,
    ) -> Option<Stall> {
        let hold = hold.filter(|_| self.was_held)?;
        let level = |signal| levels.get(&signal).copied().unwrap_or(0.0);
        let has_stopped = match interval.commit_count() {
            Some(commits) => commits == 0,
            // The counter has missed commits, so there were some.
            None if interval.transactions.is_some() => false,
            None if hold == Hold::Frozen => true,
            None => level(Signal::StuckWriters) >= level(Signal::ActiveWriters).max(1.0),
        };
        has_stopped.then(|| Stall {
            start_unix_ms: interval.start_unix_ms(),
            seconds: interval.seconds,
            is_exact: false,
            is_over: false,
            hold,
        })
    }
}

/// What writers wait for at this moment, if any do. The first causes make the later ones.
fn hold_on_writers(interval: &Interval, context: &Context, levels: &Levels) -> Option<Hold> {
    let level = |signal| levels.get(&signal).copied().unwrap_or(0.0);
    let (sightings, writers) = (&interval.sightings, level(Signal::ActiveWriters));
    let locked: f64 = ServerLock::VARIANTS.iter().map(|lock| level(lock.waiters())).sum();
    if sightings.is_frozen {
        Some(Hold::Frozen)
    } else if writers > 0.0 && sightings.free_bytes.is_some_and(|free| free < FULL_BYTES) {
        Some(Hold::Full)
    } else if level(Signal::AckWaiters) > 0.0 {
        Some(Hold::ReplicaAck)
    } else if let Some(lock) = ServerLock::most_awaited(level)
        // A global lock that is not yet granted waits for these commits, and not they for it.
        && (level(Signal::Committing) == 0.0 || locked > writers / 2.0)
        // One DDL statement that waits on a quiet server stops no commit.
        && (lock != ServerLock::Table || locked > 1.0)
    {
        Some(Hold::Lock(lock, sightings.lock_holder.clone()))
    } else if writers > 0.0 && interval.flow_control_share() > Some(0.5) {
        Some(Hold::FlowControl)
    } else if writers > 0.0
        && levels.contains_key(&Signal::CheckpointAge)
        && interval.is_short_of_redo(context)
    {
        Some(Hold::Checkpoint)
    } else if level(Signal::Committing) > 0.0 {
        Some(Hold::Unknown)
    } else {
        (level(Signal::LockWaiters) > 0.0).then_some(Hold::RowLocks)
    }
}

/// The slowest sync that ended in the interval, if it was a stall.
fn ended_sync(interval: &Interval) -> Option<Stall> {
    let slowest = interval.traced()?.slowest.first()?;
    let seconds = slowest.duration_ns as f64 / 1e9;
    (seconds >= Stall::MIN_SECONDS).then_some(Stall {
        start_unix_ms: slowest.start_unix_ms,
        seconds,
        is_exact: true,
        is_over: true,
        hold: Hold::Sync(slowest.file.role),
    })
}

/// A sync that began hanging after the earlier stall was last seen is a stall of its own, if
/// something committed meanwhile.
fn has_ended(earlier: &Stall, seen: &Stall, interval: &Interval) -> bool {
    let has_commits = interval.transactions.is_some() && interval.commit_count() != Some(0);
    has_commits && seen.start_unix_ms > earlier.end_unix_ms()
}

fn ending(earlier: Option<Stall>, ended_sync: Option<Stall>) -> Option<Stall> {
    let Some(earlier) = earlier else { return ended_sync };
    let stall = match ended_sync {
        Some(sync) if sync.seconds >= earlier.seconds => sync,
        Some(sync) => {
            let seconds = earlier.seconds_until(sync.end_unix_ms()).max(earlier.seconds);
            Stall { seconds, is_exact: false, hold: sync.hold, ..earlier }
        }
        None => Stall { is_exact: false, ..earlier },
    };
    Some(Stall { is_over: true, ..stall })
}

impl Stall {
    fn seconds_until(&self, unix_ms: u64) -> f64 {
        unix_ms.saturating_sub(self.start_unix_ms) as f64 / 1e3
    }

    fn prolonged(self, seen: Self, interval: &Interval) -> Self {
        let seconds = self.seconds + interval.seconds;
        // A clock's rounding must not make a sync's own age the shorter one.
        if seen.is_exact && seen.seconds >= seconds - 0.01 {
            return seen;
        }
        let hold = if seen.hold == Hold::Unknown { self.hold } else { seen.hold };
        Self { seconds, is_exact: false, hold, ..self }
    }
}

impl BinlogWork {
    fn of(interval: &Interval) -> Self {
        let total = |signal| interval.signals.total(signal).unwrap_or(0.0);
        Self {
            bytes: total(Signal::LargeBinlogBytes),
            spills: total(Signal::BinlogCacheSpills),
            rotations: interval.traced().map_or(0, Syncs::rotations),
        }
    }

    fn plus(self, more: Self) -> Self {
        Self {
            bytes: self.bytes + more.bytes,
            spills: self.spills + more.spills,
            rotations: self.rotations + more.rotations,
        }
    }

    /// These two causes show only once the binlog's counters have moved.
    fn explain(self, hold: Hold) -> Hold {
        let is_huge = self.spills > 0.0 && self.bytes / self.spills >= HUGE_BYTES;
        match hold {
            Hold::Unknown | Hold::Sync(_) if is_huge => {
                Hold::LargeTransaction { bytes: (self.bytes / self.spills) as u64 }
            }
            Hold::Unknown if self.rotations > 0 => Hold::Rotation,
            _ => hold,
        }
    }
}
