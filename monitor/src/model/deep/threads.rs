//! Follows each of the server's threads through its commit.

use std::collections::HashMap;

use super::{
    Commit, Group, Hit, Point, Stage,
    batches::{Batch, Batches, Passenger},
    route::{Leg, Milestone, Route},
};

/// A MariaDB thread that has only read is never heard of again. Past this many, the quiet go.
const MAX_THREADS: usize = 20_000;
const QUIET_NS: u64 = 10_000_000_000;

#[derive(Default)]
struct Journey {
    start_ns: u64,
    /// When it joined the binlog's queue.
    queued_ns: Option<u64>,
    syncs_its_own_redo: bool,
    /// What it has done as a leader, before its first write.
    prelude: Route,
    /// The number of the batch that it leads.
    leads: Option<u64>,
    end_ns: Option<u64>,
    /// Since when it waits for a replica, after its end.
    ack_ns: Option<u64>,
}

#[derive(Default)]
pub struct ThreadTracker {
    threads: HashMap<u32, Journey>,
    batches: Batches,
}

impl ThreadTracker {
    pub fn hear(&mut self, Hit { point, thread, at_ns }: Hit) {
        let step = |leg, stage| Milestone { leg, stage, at_ns };
        let led = self.batch_led_by(thread);
        match (point, led) {
            (Point::Enrol, Some(batch)) => {
                let leg = batch.own.last().map_or(Leg::Flush, |last| last.leg);
                batch.own.0.push(step(leg, Stage::Queue));
            }
            (Point::Enrol, None) => self.begin(thread, at_ns).queued_ns = Some(at_ns),
            (Point::Begin, _) => self.begin(thread, at_ns).syncs_its_own_redo = true,
            (Point::Join, _) => self.before_the_write(thread, at_ns).queued_ns = Some(at_ns),
            (Point::RedoFlush, None) => self.prepare(thread, step(Leg::Flush, Stage::RedoSync)),
            (Point::Gather, _) => self.prepare(thread, step(Leg::Flush, Stage::Delay)),
            (Point::Write, Some(batch)) if batch.own.is_in(Stage::BinlogWrite) => batch.size += 1,
            (Point::Write, _) => self.open_batch(thread, step(Leg::Flush, Stage::BinlogWrite)),
            (Point::Delay, Some(batch)) => batch.own.0.push(step(Leg::Sync, Stage::Delay)),
            // Rotating the binlog syncs it too.
            (Point::Sync, Some(batch)) if batch.own.departure(Leg::Sync).is_none() => {
                batch.own.0.push(step(Leg::Sync, Stage::BinlogSync));
            }
            (Point::Synced, Some(batch)) if batch.own.synced_ns().is_none() => {
                batch.own.0.push(step(Leg::Sync, Stage::Queue));
            }
            (Point::Rotation, Some(batch)) => batch.own.0.push(step(Leg::Sync, Stage::Other)),
            (Point::Ack, Some(batch)) => await_replica(&mut batch.own, Leg::Commit, at_ns),
            (Point::LateAck, Some(batch)) => await_replica(&mut batch.own, Leg::AfterCommit, at_ns),
            (Point::Acked, Some(batch)) if batch.own.is_in(Stage::ReplicaAck) => {
                batch.own.0.push(step(Leg::Commit, Stage::Queue));
            }
            (Point::Engine, Some(batch)) => batch.own.0.push(step(Leg::Commit, Stage::Engine)),
            (Point::End, led) => {
                if let Some(batch) = led {
                    batch.leader_has_left = true;
                }
                if let Some(journey) = self.threads.get_mut(&thread) {
                    journey.end_ns.get_or_insert(at_ns);
                }
            }
            (Point::Ack, None) => {
                if let Some(journey) = self.ended(thread) {
                    journey.ack_ns = Some(at_ns);
                }
            }
            (Point::Acked, None) => self.acknowledge(thread, at_ns),
            // The server also comes here outside a commit, as in `FLUSH LOGS`.
            _ => {}
        }
    }

    /// The groups that are complete, of the commits that had ended by `ended_by_ns`.
    pub fn close_groups(&mut self, ended_by_ns: u64) -> Vec<Group> {
        let is_over = |journey: &Journey| {
            !awaits_replica(journey) && journey.end_ns.is_some_and(|end| end <= ended_by_ns)
        };
        let over = self.threads.iter().filter(|(_, journey)| is_over(journey));
        let mut over: Vec<_> = over.map(|(&thread, journey)| (journey.end_ns, thread)).collect();
        over.sort_unstable();
        for (_, thread) in over {
            self.finish(thread, None);
        }
        if self.threads.len() > MAX_THREADS {
            self.threads.retain(|_, journey| journey.start_ns + QUIET_NS > ended_by_ns);
        }
        let queued = self.threads.values().filter_map(|journey| journey.queued_ns);
        self.batches.close(queued.min().unwrap_or(u64::MAX), ended_by_ns)
    }

    /// With no replica, MariaDB can be set to return from where it waits, which no probe sees.
    pub fn call_off_acks(&mut self, begun_before_ns: u64) {
        for journey in self.threads.values_mut() {
            journey.ack_ns.take_if(|&mut ack_ns| ack_ns < begun_before_ns);
        }
    }

    pub fn pending(&self) -> u64 {
        self.batches.pending()
    }

    fn batch_led_by(&mut self, thread: u32) -> Option<&mut Batch> {
        let journey = self.threads.get(&thread).filter(|journey| journey.end_ns.is_none())?;
        self.batches.get(journey.leads?)
    }

    fn ended(&mut self, thread: u32) -> Option<&mut Journey> {
        self.threads.get_mut(&thread).filter(|journey| journey.end_ns.is_some())
    }

    /// Other kinds of waits end in the same function.
    fn acknowledge(&mut self, thread: u32, at_ns: u64) {
        if self.threads.get(&thread).is_some_and(awaits_replica) {
            self.finish(thread, Some(at_ns));
        }
    }

    fn begin(&mut self, thread: u32, at_ns: u64) -> &mut Journey {
        self.finish(thread, None);
        self.threads.entry(thread).or_insert(Journey { start_ns: at_ns, ..Journey::default() })
    }

    /// The thread's commit, or a new one if its start was not seen.
    fn before_the_write(&mut self, thread: u32, at_ns: u64) -> &mut Journey {
        let is_further = |journey: &Journey| journey.leads.or(journey.end_ns).is_some();
        if self.threads.get(&thread).is_some_and(is_further) {
            self.finish(thread, None);
        }
        self.threads.entry(thread).or_insert(Journey { start_ns: at_ns, ..Journey::default() })
    }

    fn prepare(&mut self, thread: u32, step: Milestone) {
        self.before_the_write(thread, step.at_ns).prelude = Route(vec![step]);
    }

    fn open_batch(&mut self, thread: u32, write: Milestone) {
        let mut route = std::mem::take(&mut self.before_the_write(thread, write.at_ns).prelude);
        route.0.push(write);
        let number = self.batches.open(route);
        self.before_the_write(thread, write.at_ns).leads = Some(number);
    }

    /// Forgets the thread, and hands on its commit if that was seen from start to end.
    fn finish(&mut self, thread: u32, acked_ns: Option<u64>) {
        let Some(journey) = self.threads.remove(&thread) else { return };
        if let Some(batch) = journey.leads.and_then(|number| self.batches.get(number)) {
            batch.leader_has_left = true;
        }
        let (Some(queued_ns), Some(end_ns)) = (journey.queued_ns, journey.end_ns) else { return };
        let mut so_far = Commit::starting(thread, journey.start_ns);
        so_far.extend(Stage::RedoSync, queued_ns);
        self.batches.board(Passenger {
            so_far,
            led: journey.leads,
            end_ns,
            // MariaDB's threads also finish the engine's commit themselves. MySQL's only wake up.
            last_stage: if journey.syncs_its_own_redo { Stage::Engine } else { Stage::Other },
            ack: journey.ack_ns.zip(acked_ns).map(|(start, end)| start..end),
        });
    }
}

fn awaits_replica(journey: &Journey) -> bool {
    journey.ack_ns.is_some()
}

/// A leader waits once for each member, which makes one wait for all of them.
fn await_replica(route: &mut Route, leg: Leg, at_ns: u64) {
    let is_wait = |step: &Milestone| step.leg == leg && step.stage == Stage::ReplicaAck;
    match route.0.iter().position(is_wait) {
        Some(first) => route.0.truncate(first + 1),
        None => route.0.push(Milestone { leg, stage: Stage::ReplicaAck, at_ns }),
    }
}
