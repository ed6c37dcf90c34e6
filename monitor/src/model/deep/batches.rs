//! Works out which commits rode together.
//!
//! A batch is what one leader writes to the binlog in one go. Its writes are counted, so its size is
//! exact, but a write does not say whose it is. Each commit therefore takes a seat in the first
//! batch that has one free, that left after it queued, and that was synced before it ended.

use std::collections::VecDeque;

use super::{
    Commit, Group, Stage,
    route::{Leg, Route},
};

/// Commits end in order, so a batch that a later one overtook this long ago has lost its members.
const OVERTAKEN_NS: u64 = 1_000_000_000;
/// Bounds the memory where some probe never fires.
const MAX_OPEN: usize = 10_000;

pub struct Batch {
    /// Only its own leader's steps.
    pub own: Route,
    pub size: u32,
    pub leader_has_left: bool,
    left_ns: u64,
    /// With the legs that others led for it.
    whole: Route,
    seated: Vec<Commit>,
    followers: u32,
}

/// A commit that has ended, as its own thread saw it.
pub struct Passenger {
    /// Up to the moment at which it queued for the binlog.
    pub so_far: Commit,
    /// The number of the batch that it led.
    pub led: Option<u64>,
    pub end_ns: u64,
    /// What it did between its leader's last step and its own end.
    pub last_stage: Stage,
    /// MariaDB's threads wait for a replica after all that, each for itself.
    pub ack: Option<std::ops::Range<u64>>,
}

#[derive(Default)]
pub struct Batches {
    open: VecDeque<Batch>,
    first_number: u64,
    /// The route of the batch before the first open one.
    ahead: Route,
    unseated: Vec<Passenger>,
}

impl Batch {
    /// With `binlog_order_commits` off, no probe marks the end of the sync.
    fn released_ns(&self) -> Option<u64> {
        let unmarked = self.whole.departure(Leg::Sync).filter(|_| self.leader_has_left);
        self.whole.synced_ns().or(unmarked)
    }

    fn has_room_for_a_follower(&self) -> bool {
        self.followers + 1 < self.size
    }

    fn leads_a_sync(&self) -> bool {
        self.own.departure(Leg::Sync).is_some()
    }

    fn seat(&mut self, passenger: Passenger) {
        let Passenger { so_far: mut commit, led, end_ns, last_stage, ack } = passenger;
        let mut stage = Stage::Queue;
        for step in &self.whole.0 {
            commit.extend(stage, step.at_ns.min(end_ns));
            stage = step.stage;
        }
        commit.extend(if stage == Stage::Queue { last_stage } else { stage }, end_ns);
        if let Some(ack) = ack {
            commit.extend(last_stage, ack.start);
            commit.extend(Stage::ReplicaAck, ack.end);
        }
        self.followers += u32::from(led.is_none());
        self.seated.push(commit);
    }
}

impl Batches {
    /// Returns the new batch's number.
    pub fn open(&mut self, own: Route) -> u64 {
        self.open.push_back(Batch {
            left_ns: own.departure(Leg::Flush).unwrap_or_default(),
            own,
            size: 1,
            leader_has_left: false,
            whole: Route::default(),
            seated: Vec::new(),
            followers: 0,
        });
        self.first_number + self.open.len() as u64 - 1
    }

    pub fn get(&mut self, number: u64) -> Option<&mut Batch> {
        self.open.get_mut(number.checked_sub(self.first_number)? as usize)
    }

    pub fn board(&mut self, passenger: Passenger) {
        self.unseated.push(passenger);
    }

    /// The commits that are written, and not yet in a closed group.
    pub fn pending(&self) -> u64 {
        self.open.iter().map(|batch| u64::from(batch.size)).sum()
    }

    /// The groups that are complete. `waiting_since_ns` is when the oldest unfinished commit queued.
    pub fn close(&mut self, waiting_since_ns: u64, now_ns: u64) -> Vec<Group> {
        let mut ahead = &self.ahead;
        for batch in &mut self.open {
            batch.whole = batch.own.following(ahead);
            ahead = &batch.whole;
        }
        // Batches are synced in order. That also vouches for one whose sync was led by a commit from
        // before the probes.
        let last_released = self.open.iter().rfind(|batch| batch.released_ns().is_some());
        let released_up_to_ns = last_released.map_or(0, |batch| batch.left_ns);
        for passenger in std::mem::take(&mut self.unseated) {
            self.seat(passenger, released_up_to_ns);
        }
        let unseated = self.unseated.iter().map(|passenger| passenger.so_far.time.end);
        let waiting_since_ns = unseated.fold(waiting_since_ns, u64::min);
        let is_long_over = |commit: &Commit| commit.time.end + OVERTAKEN_NS < now_ns;
        let overtaker =
            self.open.iter().rfind(|batch| batch.seated.first().is_some_and(is_long_over));
        let overtaken_before_ns = overtaker.map_or(0, |batch| batch.left_ns);

        // No probe sees the end of some members, such as MariaDB's writes to MyISAM tables.
        let is_over = |batch: &Batch| {
            let expects_nobody =
                batch.seated.len() >= batch.size as usize || waiting_since_ns > batch.left_ns;
            (expects_nobody && batch.left_ns <= released_up_to_ns)
                || batch.left_ns < overtaken_before_ns
        };
        let mut groups = Vec::new();
        while !self.open.is_empty() {
            let length = self.length_of_first_group();
            if !self.open.range(..length).all(is_over) && self.open.len() <= MAX_OPEN {
                break;
            }
            groups.push(self.take_group(length));
        }
        groups
    }

    /// A commit that no batch can hold began before the probes did, or was not logged.
    fn seat(&mut self, passenger: Passenger, released_up_to_ns: u64) {
        if let Some(number) = passenger.led {
            if let Some(batch) = self.get(number) {
                batch.seat(passenger);
            }
            return;
        }
        let first = self.open.partition_point(|batch| batch.left_ns < passenger.so_far.time.end);
        let in_time = self.open.range_mut(first..);
        let mut in_time = in_time.take_while(|batch| batch.left_ns <= passenger.end_ns);
        let Some(batch) = in_time.find(|batch| batch.has_room_for_a_follower()) else { return };
        match batch.released_ns() {
            Some(released_ns) if released_ns <= passenger.end_ns => batch.seat(passenger),
            None if batch.left_ns > released_up_to_ns => self.unseated.push(passenger),
            _ => {}
        }
    }

    /// In batches.
    fn length_of_first_group(&self) -> usize {
        let rides_along =
            |batch: &&Batch| !batch.leads_a_sync() && batch.whole.departure(Leg::Sync).is_some();
        1 + self.open.range(1..).take_while(rides_along).count()
    }

    fn take_group(&mut self, length: usize) -> Group {
        let sync_ns = self.open[0].whole.departure(Leg::Sync);
        let mut group = Group { size: 0, sync_ns, commits: Vec::new() };
        for batch in self.open.drain(..length) {
            group.size += batch.size;
            group.commits.extend(batch.seated);
            self.ahead = batch.whole;
        }
        self.first_number += length as u64;
        group
    }
}
