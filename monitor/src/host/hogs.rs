//! Finds the program that takes most of the server's cores or disk, by looking at every process
//! more than once.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    iter,
    time::{Duration, Instant},
};

use rustix::thread::CpuSet;

use super::{FileId, Process, devices::disks_of, usage};
use crate::model::Hog;

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
/// Only so many of the busiest processes are examined further.
const SUSPECTS: usize = 32;
const DESCRIPTORS_EXAMINED: usize = 256;

const YOUNG: Duration = Duration::from_secs(10);
/// A backup hands over a file in a moment and then waits in its sync, so one short look may miss it.
const REMEMBERED: Duration = Duration::from_secs(10);

/// A counter of each process but the server.
struct Look {
    at: Instant,
    counts: HashMap<u32, f64>,
}

#[derive(Default)]
pub struct DiskUsers {
    /// Oldest first.
    looks: VecDeque<Look>,
}

impl Look {
    fn take(server: &Process, counter: fn(u32) -> Option<f64>) -> Self {
        let others = Process::all_ids().filter(|&pid| pid != server.pid);
        let counts = others.filter_map(|pid| Some((pid, counter(pid)?))).collect();
        Self { at: Instant::now(), counts }
    }
}

pub fn of_cores(server: &Process) -> Option<Hog> {
    let cores = usage::allowed_cores(server.pid)?;
    let before = Look::take(server, usage::cpu_seconds);
    std::thread::sleep(BETWEEN_LOOKS);
    let programs = programs(&before, &Look::take(server, usage::cpu_seconds), |process| {
        usage::allowed_cores(process.pid).is_some_and(|its| {
            (0..CpuSet::MAX_CPU).any(|core| cores.is_set(core) && its.is_set(core))
        })
    });
    programs.into_iter().next()
}

impl DiskUsers {
    /// The kernel does not count a process's bytes by device. A suspect has to have a file open, or
    /// its working directory, on one of the disks under `devices`.
    pub fn busiest(&mut self, server: &Process, devices: &HashSet<u64>) -> Option<Hog> {
        self.looks.retain(|look| look.at.elapsed() < REMEMBERED);
        if self.looks.is_empty() {
            let mut first = Look::take(server, disk_bytes);
            // All that a young process has done is of this trouble.
            let is_young = |pid| Process::find(pid).is_some_and(|process| process.age() < YOUNG);
            first.counts.retain(|&pid, &mut bytes| bytes == 0.0 || !is_young(pid));
            self.looks.push_back(first);
            std::thread::sleep(BETWEEN_LOOKS);
        }
        self.looks.push_back(Look::take(server, disk_bytes));
        let disks = disks_of(server, devices);
        let programs = programs(self.looks.front()?, self.looks.back()?, |process| {
            let open =
                process.descriptors().take(DESCRIPTORS_EXAMINED).map(|fd| format!("fd/{fd}"));
            let files = open
                .chain(iter::once("cwd".into()))
                .flat_map(|link| FileId::of(process.path(link)));
            let used: HashSet<_> = files.map(|file| file.device).collect();
            !used.is_disjoint(devices) || !disks_of(process, &used).is_disjoint(&disks)
        });
        let busiest = programs.first()?;
        Some(match command_of_a_script(busiest, &programs) {
            Some(command) => Hog { rate: command.rate + busiest.rate, ..command.clone() },
            None => busiest.clone(),
        })
    }
}

/// A shell that does nothing itself inherits the bytes of each command that ends.
fn command_of_a_script<'a>(script: &Hog, programs: &'a [Hog]) -> Option<&'a Hog> {
    const LITTLE: f64 = 0.1;

    let shell = Process::find(script.pid)?;
    let of_a_thread = |id| usage::disk_bytes(shell.path(format!("task/{id}/io")));
    let own: u64 = shell.threads().filter_map(of_a_thread).sum();
    let is_idle = (own as f64) < LITTLE * disk_bytes(script.pid)?;
    let parent = |hog: &Hog| Process::find(hog.pid)?.status_number("status", "PPid");
    programs.iter().find(|hog| is_idle && parent(hog) == Some(script.pid))
}

fn disk_bytes(pid: u32) -> Option<f64> {
    usage::disk_bytes(format!("/proc/{pid}/io")).map(|bytes| bytes as f64)
}

/// The busiest first. Processes of one name count together, as the workers of a build or a backup do.
fn programs(before: &Look, after: &Look, competes: impl Fn(&Process) -> bool) -> Vec<Hog> {
    let seconds = (after.at - before.at).as_secs_f64();
    let rate = |(&pid, now): (&u32, &f64)| match before.counts.get(&pid) {
        Some(then) => Some((pid, (now - then) / seconds)),
        None => Some((pid, now / Process::find(pid)?.age().max(BETWEEN_LOOKS).as_secs_f64())),
    };
    let mut rates: Vec<(u32, f64)> = after.counts.iter().filter_map(rate).collect();
    rates.retain(|&(_, rate)| rate > 0.0);
    rates.sort_by(|(_, left), (_, right)| right.total_cmp(left));

    let mut programs = HashMap::new();
    for (pid, rate) in rates.into_iter().take(SUSPECTS) {
        let suspect = Process::find(pid).filter(is_a_program);
        if let Some(Process { name, .. }) = suspect.filter(&competes) {
            let first = Hog { name: name.clone(), pid, processes: 0, rate: 0.0 };
            let program = programs.entry(name).or_insert(first);
            program.processes += 1;
            program.rate += rate;
        }
    }
    let mut programs = Vec::from_iter(programs.into_values());
    programs.sort_by(|left, right| right.rate.total_cmp(&left.rate));
    programs
}

/// Nobody can pause a thread of the kernel, which has no command line. The service manager
/// inherits the bytes of each job that ends.
fn is_a_program(process: &Process) -> bool {
    process.name != "systemd" && process.read("cmdline").is_ok_and(|words| !words.is_empty())
}
