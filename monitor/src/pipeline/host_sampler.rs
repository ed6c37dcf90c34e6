//! What the machine says of the server's process, at each cut.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crate::{
    analysis::Suspicions,
    host::{HostScanner, Mounts, OrLog, Process, StatSource, ThreadState, Threads, Usage},
    model::{Device, FileName, Layout, Levels, Role, Sightings, Signal, Signals, Storage},
};

/// After so long without an answer, the threads are worth the cost of looking at them all.
const LONG_SILENCE: Duration = Duration::from_millis(900);
const BETWEEN_SEARCHES: Duration = Duration::from_millis(500);
const THREADS_EXAMINED: usize = 500;

pub struct HostSampler {
    /// These two are as of that moment.
    blocked: Option<(Instant, Levels)>,
    is_in_a_log_write: Option<(Instant, bool)>,
    /// When a look at all threads last found one in a page fault.
    paging_seen: Option<Instant>,
    mounts: Mounts,
    usage: Usage,
    scanner: Option<HostScanner>,
    /// At the devices, since the last cut.
    looks: u32,
    /// These two are as of the last cut.
    pub suspicions: Suspicions,
    pub devices: Vec<Device>,
}

#[derive(Default)]
pub struct HostFigures {
    pub storage: Storage,
    pub signals: Signals,
    pub sightings: Sightings,
}

impl HostSampler {
    pub fn new(simulated_disk: Option<StatSource>) -> Self {
        let scanner = HostScanner::start().or_log("start the scanner");
        Self {
            blocked: None,
            is_in_a_log_write: None,
            paging_seen: None,
            mounts: Mounts::new(simulated_disk),
            usage: Usage::default(),
            scanner,
            looks: 0,
            suspicions: Suspicions::default(),
            devices: Vec::new(),
        }
    }

    pub fn read(&mut self, server: &Process) -> HostFigures {
        let signals = self.usage.read(server);
        // A healthy server gets the odd look too.
        let is_urgent = std::mem::take(&mut self.looks) > 3;
        HostFigures {
            storage: self.mounts.read(server, &self.usage.io_limits(is_urgent), is_urgent),
            signals,
            sightings: self.scanner.as_ref().map(HostScanner::report).unwrap_or_default(),
        }
    }

    pub fn look_at_the_devices(&mut self) {
        self.looks += 1;
        self.mounts.look_at(&self.devices);
    }

    /// What it finds comes with a later `read`.
    pub fn look_into_suspicions(&self, server: &Process, layout: &Layout) {
        if let Some(scanner) = &self.scanner {
            scanner.ask(server.clone(), layout.clone(), self.suspicions);
        }
    }

    /// All commits may wait for one thread that no snapshot sees: it stands for no lot of sessions,
    /// or is InnoDB's own.
    pub fn is_in_a_log_write(&mut self, server: &Process, layout: &Layout) -> bool {
        let is_a_log = |path: PathBuf| {
            let file = FileName { path: path.to_string_lossy().into(), is_directory: false };
            Role::LOGS.contains(&layout.role_of(&file))
        };
        let search =
            || Threads::of(server.clone()).files_being_written(THREADS_EXAMINED).any(is_a_log);
        self.is_in_a_log_write.take_if(|(found, _)| found.elapsed() >= BETWEEN_SEARCHES);
        self.is_in_a_log_write.get_or_insert_with(|| (Instant::now(), search())).1
    }

    /// What keeps a server from answering, as far as its process shows it.
    pub fn why_silent(&mut self, server: &Process, silence: Duration) -> Levels {
        if server.is_stopped() {
            return [(Signal::Signalled, 1.0)].into();
        } else if self.usage.is_cgroup_frozen() {
            return [(Signal::CgroupFrozen, 1.0)].into();
        } else if silence < LONG_SILENCE {
            return Levels::new();
        }
        self.blocked.take_if(|(found, _)| found.elapsed() >= LONG_SILENCE);
        let look = || {
            let states = Threads::of(server.clone()).all_states(THREADS_EXAMINED);
            let was_paging = self.paging_seen.is_some_and(|seen| seen.elapsed() < 3 * LONG_SILENCE);
            self.paging_seen = states.contains(&ThreadState::Paging).then(Instant::now);
            (Instant::now(), blocked_threads(&states, was_paging))
        };
        self.blocked.get_or_insert_with(look).1.clone()
    }
}

/// They stand in for the writers, which the server does not list.
fn blocked_threads(states: &[ThreadState], was_paging: bool) -> Levels {
    let mut levels = Levels::new();
    for state in states {
        let signal = match state {
            ThreadState::Writing => Signal::StatementsWriting,
            ThreadState::Syncing => Signal::StatementsSyncing,
            // Every process meets the odd page fault, so one look proves no shortage of memory.
            ThreadState::Paging if was_paging => Signal::StatementsPaging,
            // A server that works may well commit, however slowly it answers.
            ThreadState::Runnable { .. } => return Levels::new(),
            _ => continue,
        };
        for signal in [signal, Signal::ActiveWriters, Signal::StuckWriters] {
            *levels.entry(signal).or_default() += 1.0;
        }
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_fault_explains_a_silence_only_at_the_second_look() {
        let states = [ThreadState::Idle, ThreadState::Paging, ThreadState::Inside];
        assert_eq!(blocked_threads(&states, false), Levels::new());
        assert_eq!(blocked_threads(&states, true).get(&Signal::StatementsPaging), Some(&1.0));
    }
}
