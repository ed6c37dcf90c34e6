//! Traces one process at a time, and accounts for the time in between.

use std::{collections::HashSet, mem::take, thread::JoinHandle};

use anyhow::Result;
use tracing::info;

use super::{
    commit_probes::{CommitProbes, FoundSites},
    hooks::{Hook, Hooked},
    probe::Probe,
    sleeps::{Demand, SleepSampler},
    stuck,
    stuck::{StuckSync, Threads},
    sync_writes::SyncWriteWatch,
    target::target_of,
};
use crate::{
    host::{OrLog, Process, Stacks, clock},
    model::{Hit, Notice, Probed, SleepSample, SyncEvent, Traced, Unfinished},
};

/// A sync in flight for this long is checked against /proc, before it is called a stall.
const SUSPECT_NS: u64 = 100_000_000;

/// Whether the process has a file open whose writes are syncs, and if they can be traced.
#[derive(PartialEq)]
pub enum SyncWrites {
    NoSuchFile,
    Traced,
    Untraced { cause: String },
}

struct Followed {
    process: Process,
    sync_writes: SyncWriteWatch,
    stuck: Vec<StuckSync>,
    threads: Threads,
    sleeps: Option<SleepSampler>,
    sites: Option<FoundSites>,
}

pub struct Tracer {
    hooked: Hooked,
    pub stacks: Option<Stacks>,
    /// Why the hook may have missed syncs in the last interval.
    pub fault: Option<Notice>,
    /// The write probes came some time after the file that needs them, in this interval.
    attached_late: bool,
    commit_probes: Option<CommitProbes>,
    detaching: Option<JoinHandle<()>>,
    probe: Probe,
    followed: Option<Followed>,
    reported_lost: u64,
    last_cut_ns: u64,
    /// Since when there has been no process, and how long that lasted earlier in this interval.
    untraced_since_ns: u64,
    untraced_ns: u64,
}

impl Tracer {
    pub fn attach(hook: Option<Hook>) -> Result<Self> {
        let mut probe = Probe::load()?;
        let mut hooked = Hooked::attach(&mut probe, hook);
        // A kernel refuses the cast while its compiler for eBPF is switched off. On arm64 that
        // refusal has to stand: Linux 6.12 oopses when it interprets `bpf_get_current_task`.
        let may_be_interpreted = cfg!(target_arch = "x86_64");
        if let Err(error) = &hooked
            && probe.kernel.cast.is_some()
            && may_be_interpreted
        {
            info!("trying again without the cast: {error:#}");
            probe = Probe::load_for(probe.kernel.clone().without_cast())?;
            hooked = Hooked::attach(&mut probe, hook);
        }
        Ok(Self {
            hooked: hooked?,
            stacks: Stacks::available(),
            fault: None,
            attached_late: false,
            commit_probes: None,
            detaching: None,
            probe,
            followed: None,
            reported_lost: 0,
            last_cut_ns: 0,
            untraced_since_ns: 0,
            untraced_ns: 0,
        })
    }

    /// The hook in use, and why it is that one.
    pub fn hook(&self) -> (Hook, &str) {
        (self.hooked.hook, &self.hooked.because)
    }

    pub fn process(&self) -> Option<&Process> {
        self.followed.as_ref().map(|followed| &followed.process)
    }

    pub fn follow(&mut self, process: Process) -> Result<()> {
        let target = target_of(&process)?;
        let (pid, name) = (process.pid, process.name.clone());
        self.release();
        self.probe.shared.set_target(Some(target));
        let sample = |stacks| {
            SleepSampler::start(self.probe.shared.clone(), stacks, process.clone())
                .or_log("start sampling the syncs")
        };
        self.followed = Some(Followed {
            sleeps: self.stacks.and_then(sample),
            sites: None,
            stuck: stuck::find(&process),
            threads: Threads::default(),
            sync_writes: SyncWriteWatch::start(process.clone()),
            process,
        });
        info!(pid, name, "tracing");
        self.update_write_probes();
        self.untraced_ns += self.untraced_until(clock::kernel_ns());
        Ok(())
    }

    /// Stops tracing, so that a process that inherits the id is not counted.
    pub fn release(&mut self) {
        self.detach_from_commits();
        if let Some(Followed { process, .. }) = self.followed.take() {
            info!(pid = process.pid, "no longer tracing");
            self.probe.shared.set_target(None);
            self.untraced_since_ns = clock::kernel_ns();
        }
    }

    /// Returns false while earlier probes are still there, whose hits would count twice.
    pub fn attach_to_commits(&mut self, has_binlog: bool) -> Result<bool> {
        self.detach_from_commits();
        self.detaching.take_if(|detaching| detaching.is_finished());
        let (Some(Followed { process, sites, .. }), None) = (&mut self.followed, &self.detaching)
        else {
            return Ok(false);
        };
        self.commit_probes =
            Some(CommitProbes::attach(&mut self.probe, process, sites, has_binlog)?);
        Ok(true)
    }

    pub fn detach_from_commits(&mut self) {
        if let Some(probes) = self.commit_probes.take() {
            self.detaching = Some(probes.detach());
        }
    }

    /// What the probes on the commit path have cost the server. `None` when there are none.
    pub fn commit_probes_cost_ns(&self) -> Option<u64> {
        Some(self.commit_probes.as_ref()?.cost_ns)
    }

    /// Those that the drains so far have brought.
    pub fn take_hits(&mut self) -> Vec<Hit> {
        let (entered, lost) = (take(&mut self.probe.entered), self.probe.shared.lost_hits());
        self.commit_probes.as_mut().map_or(Vec::new(), |probes| probes.hits(&entered, lost))
    }

    pub fn cut_commits(&mut self) -> Option<Probed> {
        Some(self.commit_probes.as_mut()?.cut(self.probe.shared.lost_hits()))
    }

    /// Waits until a drain is worth while.
    pub async fn filling(&mut self) {
        self.probe.filling().await
    }

    pub fn drain(&mut self, receive: impl FnMut(SyncEvent)) {
        self.update_write_probes();
        self.hooked.look_at_the_switch();
        self.probe.drain(receive);
    }

    /// Drains the ring, and reports the rest of the interval that ends at `at_ns`.
    pub fn cut(&mut self, at_ns: u64, receive: impl FnMut(SyncEvent)) -> Traced {
        let slots = Vec::from_iter(self.probe.shared.used_slots());
        let abandoned = self.abandon_returned_calls(&slots, at_ns);
        // Calls are read before the drain, which then brings their names.
        let calls: Vec<_> = slots.iter().map(|&slot| self.probe.shared.call(slot)).collect();
        self.drain(receive);
        let unfinished = calls.iter().filter(|call| call.start_ns != 0);
        let mut in_flight: Vec<_> = unfinished
            .map(|call| Unfinished {
                file: self.probe.names.of(call).ok().flatten(),
                start_ns: call.start_ns,
            })
            .collect();
        match &mut self.followed {
            Some(Followed { process, stuck, .. }) if !stuck.is_empty() => {
                let traced: HashSet<_> = calls.iter().map(|call| call.tid).collect();
                stuck::retain_unfinished(stuck, process, &traced);
                in_flight.extend(
                    stuck
                        .iter()
                        .map(|sync| Unfinished { file: sync.file.clone(), start_ns: sync.seen_ns }),
                );
            }
            Some(_) => {}
            None => self.untraced_ns += self.untraced_until(at_ns),
        }
        let lost = self.probe.lost() - self.reported_lost;
        self.reported_lost += lost;
        let lost = lost + abandoned;
        self.last_cut_ns = at_ns;
        let missed_writes =
            take(&mut self.attached_late) || matches!(self.hooked.writes(), Some(Err(_)));
        self.fault = self.hooked.check(&mut self.probe);
        Traced {
            untraced_ns: take(&mut self.untraced_ns),
            lost,
            missed_some: missed_writes || self.fault.is_some(),
            in_flight,
            sleeps: self.take_sleeps(slots),
            ..Traced::default()
        }
    }

    pub fn sample_sleeps(&self, demand: Demand) {
        if let Some(sampler) = self.sleep_sampler() {
            sampler.ask(demand);
        }
    }

    fn take_sleeps(&self, slots: Vec<usize>) -> Vec<SleepSample> {
        let samples = self.sleep_sampler().map(|sampler| sampler.cut(slots)).unwrap_or_default();
        let named =
            |(call, sleep)| Some(SleepSample { file: self.probe.names.of(&call).ok()??, sleep });
        samples.into_iter().filter_map(named).collect()
    }

    fn sleep_sampler(&self) -> Option<&SleepSampler> {
        self.followed.as_ref()?.sleeps.as_ref()
    }

    pub fn sync_writes(&self) -> SyncWrites {
        match self.hooked.writes() {
            None => SyncWrites::NoSuchFile,
            Some(Ok(())) => SyncWrites::Traced,
            Some(Err(error)) => SyncWrites::Untraced { cause: format!("{error:#}") },
        }
    }

    /// The kernel skips a program that would interrupt another, and a call whose exit it skipped
    /// would stay in flight until its thread syncs again. Returns how many there were.
    fn abandon_returned_calls(&mut self, slots: &[usize], now_ns: u64) -> u64 {
        let Some(Followed { process, threads, .. }) = &mut self.followed else { return 0 };
        let mut abandoned = 0;
        for call in slots.iter().map(|&slot| self.probe.shared.call(slot)) {
            let is_suspect = call.start_ns != 0 && call.start_ns + SUSPECT_NS < now_ns;
            if is_suspect && threads.has_surely_returned(process, call.tid) {
                abandoned += u64::from(self.probe.shared.abandon(&call));
            }
        }
        abandoned
    }

    fn untraced_until(&self, now_ns: u64) -> u64 {
        now_ns.saturating_sub(self.untraced_since_ns.max(self.last_cut_ns))
    }

    fn update_write_probes(&mut self) {
        let needed =
            self.followed.as_mut().is_some_and(|followed| followed.sync_writes.has_such_file());
        if !needed {
            self.hooked.detach_from_writes();
        } else if self.hooked.writes().is_none() {
            self.hooked.attach_to_writes(&mut self.probe);
            self.attached_late = true;
        }
    }
}
