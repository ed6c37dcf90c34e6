//! Samples where the threads that are in a sync sleep, on a thread of its own and within a budget.

use std::{
    io,
    mem::replace,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use super::{records::Call, shared::SharedMemory};
use crate::{
    host::{Process, Stacks, Threads},
    model::Sleep,
};

/// A look costs about 60 µs of CPU time. These are how many a second are taken while samples are
/// wanted, and otherwise.
const OFTEN: f64 = 300.0;
const IN_TROUBLE: f64 = 20.0;
const IN_HEALTH: f64 = 2.0;
/// As many again are saved up for looking often, up to this number.
const MOST_SAVED: f64 = 1_200.0;
/// The table is a megabyte, so between cuts it is searched for new threads only after so many looks
/// that found none.
const LOOKS_A_SEARCH: u32 = 50;
/// Bounds the work of one look, and the memory until the next cut.
const THREADS_A_LOOK: usize = 4;
const MAX_SAMPLES: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Demand {
    pub wants_more: bool,
    pub is_trouble: bool,
}

pub struct SleepSampler {
    board: Arc<Mutex<Board>>,
    thread: Thread,
}

#[derive(Default)]
struct Board {
    demand: Demand,
    /// Those in use, as the last cut found them.
    slots: Option<Vec<usize>>,
    samples: Vec<(Call, Sleep)>,
}

struct Worker {
    shared: Arc<SharedMemory>,
    stacks: Stacks,
    threads: Threads,
    slots: Vec<usize>,
}

impl SleepSampler {
    /// It ends when it is dropped.
    pub fn start(shared: Arc<SharedMemory>, stacks: Stacks, process: Process) -> io::Result<Self> {
        let demand = Demand { wants_more: true, is_trouble: false };
        let board = Arc::new(Mutex::new(Board { demand, ..Board::default() }));
        let (threads, weak) = (Threads::of(process), Arc::downgrade(&board));
        let worker = Worker { shared, stacks, threads, slots: Vec::new() };
        let handle = thread::Builder::new().name("stacks".into()).spawn(|| worker.run(weak))?;
        Ok(Self { board, thread: handle.thread().clone() })
    }

    /// Takes the samples, and tells it which slots are in use.
    pub fn cut(&self, slots: Vec<usize>) -> Vec<(Call, Sleep)> {
        let mut board = lock(&self.board);
        board.slots = Some(slots);
        std::mem::take(&mut board.samples)
    }

    pub fn ask(&self, demand: Demand) {
        let before = replace(&mut lock(&self.board).demand, demand);
        if demand.wants_more && !before.wants_more {
            self.thread.unpark();
        }
    }
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    fn run(mut self, board: Weak<Mutex<Board>>) {
        let (mut saved, mut last) = (MOST_SAVED, Instant::now());
        let mut fruitless = 0;
        while let Some(board) = board.upgrade() {
            let (demand, slots) = lock(&board).orders();
            if let Some(slots) = slots {
                self.slots = slots;
            }
            if demand.wants_more && (self.slots.is_empty() || fruitless >= LOOKS_A_SEARCH) {
                (self.slots, fruitless) = (self.shared.used_slots().collect(), 0);
            }
            let found = self.look();
            fruitless = if found.is_empty() { fruitless.saturating_add(1) } else { 0 };
            lock(&board).hand_in(found);
            drop(board);

            let usual = if demand.is_trouble { IN_TROUBLE } else { IN_HEALTH };
            let earned = 2.0 * usual * replace(&mut last, Instant::now()).elapsed().as_secs_f64();
            saved = (saved + earned - 1.0).clamp(0.0, MOST_SAVED);
            let rate = match demand.wants_more {
                // Each of these looks searches the whole table.
                true if self.slots.is_empty() => IN_TROUBLE / 2.0,
                true if saved >= 1.0 => OFTEN,
                true => 2.0 * usual,
                false => usual,
            };
            // At random, since a fixed beat could fall in step with the syncs.
            thread::park_timeout(Duration::from_secs_f64((0.5 + fastrand::f64()) / rate));
        }
    }

    fn look(&mut self) -> Vec<(Call, Sleep)> {
        let is_syncing = |&slot: &usize| self.shared.call(slot).start_ns != 0;
        let syncing = fastrand::choose_multiple(
            self.slots.iter().copied().filter(is_syncing),
            THREADS_A_LOOK,
        );
        let sample = |slot| {
            let call = self.shared.call(slot);
            // An error means that the thread has ended.
            let sleep = self.stacks.sleep_of(&self.threads.directory(call.tid)?).ok()??;
            let is_the_same =
                call.start_ns != 0 && self.shared.call(slot).start_ns == call.start_ns;
            is_the_same.then_some((call, sleep))
        };
        syncing.into_iter().filter_map(sample).collect()
    }
}

impl Board {
    fn orders(&mut self) -> (Demand, Option<Vec<usize>>) {
        (self.demand, self.slots.take())
    }

    fn hand_in(&mut self, found: Vec<(Call, Sleep)>) {
        self.samples.extend(found);
        self.samples.truncate(MAX_SAMPLES);
    }
}
