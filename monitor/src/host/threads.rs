//! What a process's threads are doing, from the system call that each of them sleeps in.
//!
//! Reading /proc needs no hook, so a thread pays nothing for it. `syscall` takes CAP_SYS_PTRACE,
//! where `stack` would take CAP_SYS_ADMIN, and `wchan` often names nothing.

use std::{collections::HashMap, io, path::PathBuf};

use super::{Process, usage};

/// Threads come and go, so what is known of them is dropped when there is this much.
const MAX_KNOWN: usize = 20_000;
/// Each costs a read, and the rest can wait for the next snapshot.
const TRANSLATED_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThreadState {
    /// With the share of its recent time on the run queue for which it had no core.
    Runnable {
        queued: f64,
    },
    Reading,
    Writing,
    Syncing,
    /// Asleep outside any system call, which means a page fault.
    Paging,
    /// It waits for its client, or for work.
    Idle,
    /// For a set time, and not for another thread.
    Sleeping,
    Inside,
}

pub struct Threads {
    process: Process,
    /// From a thread's own id to ours. `None` when the process is in our PID namespace.
    ids: Option<HashMap<u32, u32>>,
    /// Each thread's nanoseconds on a core and queued for one, when it was last seen runnable.
    times: HashMap<u32, [u64; 2]>,
}

impl Threads {
    pub fn of(process: Process) -> Self {
        let is_inside =
            process.status_number("status", "NSpid").is_some_and(|own| own != process.pid);
        Self { ids: is_inside.then(HashMap::new), times: HashMap::new(), process }
    }

    /// `own_id` is the one by which the process knows the thread.
    pub fn state_of(&mut self, own_id: u32) -> io::Result<ThreadState> {
        let id = self.translate(own_id).ok_or(io::ErrorKind::NotFound)?;
        self.state(id)
    }

    /// All that it has read from a device, or handed over for one.
    pub fn disk_bytes_of(&mut self, own_id: u32) -> Option<u64> {
        usage::disk_bytes(self.directory(own_id)?.join("io"))
    }

    /// In /proc.
    pub fn directory(&mut self, own_id: u32) -> Option<PathBuf> {
        let id = self.translate(own_id)?;
        Some(self.process.path(format!("task/{id}")))
    }

    /// Of the first so many.
    pub fn all_states(&mut self, most: usize) -> Vec<ThreadState> {
        self.process.threads().take(most).filter_map(|id| self.state(id).ok()).collect()
    }

    /// The files in whose writing the first so many are blocked.
    pub fn files_being_written(&self, most: usize) -> impl Iterator<Item = PathBuf> {
        self.process.threads().take(most).filter_map(|id| {
            let call = self.process.read(format!("task/{id}/syscall")).ok()?;
            let mut words = call.split(' ');
            let is_writing = sleeping_in(words.next()?.parse().ok()?) == ThreadState::Writing;
            let descriptor = words.next()?.strip_prefix("0x").filter(|_| is_writing)?;
            let link =
                self.process.path(format!("fd/{}", u32::from_str_radix(descriptor, 16).ok()?));
            self.process.own_name_for(&link).ok()
        })
    }

    fn state(&mut self, id: u32) -> io::Result<ThreadState> {
        let call = self.process.read(format!("task/{id}/syscall"))?;
        Ok(match call.split(' ').next().and_then(|number| number.parse().ok()) {
            None => ThreadState::Runnable { queued: self.queued_share(id).unwrap_or(0.0) },
            Some(number) => sleeping_in(number),
        })
    }

    fn queued_share(&mut self, id: u32) -> Option<f64> {
        let text = self.process.read(format!("task/{id}/schedstat")).ok()?;
        let mut numbers = text.split(' ').flat_map(str::parse::<u64>);
        let now = [numbers.next()?, numbers.next()?];
        if self.times.len() >= MAX_KNOWN {
            self.times.clear();
        }
        let before = self.times.insert(id, now).unwrap_or_default();
        let [running, queued] = [0, 1].map(|index| now[index].saturating_sub(before[index]) as f64);
        // Both grow only while it has a core, so a thread for which neither has is still queued.
        Some(if running + queued == 0.0 { 1.0 } else { queued / (running + queued) })
    }

    fn translate(&mut self, own_id: u32) -> Option<u32> {
        let Some(ids) = &mut self.ids else { return Some(own_id) };
        if !ids.contains_key(&own_id) {
            if ids.len() >= MAX_KNOWN {
                ids.clear();
            }
            let known = std::collections::HashSet::<u32>::from_iter(ids.values().copied());
            let mut new = Vec::from_iter(self.process.threads().filter(|id| !known.contains(id)));
            for id in new.split_off(new.len().saturating_sub(TRANSLATED_AT_ONCE)) {
                let own = self.process.status_number(&format!("task/{id}/status"), "NSpid");
                ids.extend(own.map(|own| (own, id)));
            }
        }
        ids.get(&own_id).copied()
    }
}

fn sleeping_in(call: libc::c_long) -> ThreadState {
    use libc::*;
    #[allow(non_upper_case_globals, reason = "these are libc's names")]
    match call {
        -1 => ThreadState::Paging,
        SYS_pread64 | SYS_preadv => ThreadState::Reading,
        SYS_write | SYS_writev | SYS_pwrite64 | SYS_pwritev | SYS_fallocate | SYS_ftruncate => {
            ThreadState::Writing
        }
        SYS_fsync | SYS_fdatasync | SYS_msync => ThreadState::Syncing,
        SYS_nanosleep | SYS_clock_nanosleep => ThreadState::Sleeping,
        SYS_ppoll | SYS_recvfrom | SYS_sendto | SYS_epoll_pwait => ThreadState::Idle,
        #[cfg(target_arch = "x86_64")]
        SYS_poll | SYS_epoll_wait => ThreadState::Idle,
        _ => ThreadState::Inside,
    }
}
