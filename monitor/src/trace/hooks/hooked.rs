//! Chooses the hook, and gives it up for the other if it keeps missing syncs.

use std::{
    mem::replace,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use tracing::{info, warn};

use super::{
    fentry::{self, FunctionLink},
    syscalls::{SYNCS, Syscall, WRITES},
    tracepoints::{self, TracepointLink},
};
use crate::{
    host::OrLog,
    model::Notice,
    trace::{
        probe::Probe,
        records::{HOOK_FENTRY, HOOK_TRACEPOINTS},
    },
};

/// An odd skip is cheaper to mark than the tracepoints are to bear.
const FAULTY_INTERVALS_IN_A_ROW: u32 = 3;
const LOOKING_PERIOD: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Hook {
    Fentry,
    Tracepoints,
}

/// Detaches when dropped.
enum Links {
    Functions(Vec<FunctionLink>),
    Tracepoints { _links: Vec<TracepointLink> },
}

impl Links {
    fn attach(probe: &mut Probe, hook: Hook, syscalls: &[Syscall]) -> Result<Self> {
        let links = match hook {
            Hook::Fentry => Self::Functions(fentry::attach(probe, syscalls)?),
            Hook::Tracepoints => {
                Self::Tracepoints { _links: tracepoints::attach(probe, syscalls)? }
            }
        };
        let names = Vec::from_iter(syscalls.iter().map(|syscall| syscall.name));
        info!(?hook, syscalls = ?names, "attached the probe");
        Ok(links)
    }

    fn skips(&self) -> u64 {
        match self {
            Self::Functions(links) => links.iter().map(FunctionLink::skips).sum(),
            Self::Tracepoints { .. } => 0,
        }
    }
}

pub struct Hooked {
    pub hook: Hook,
    /// Why it is this hook and not the other.
    pub because: String,
    may_change_over: bool,
    syncs: Links,
    /// An error is kept, so that attaching is not retried on every drain.
    writes: Option<Result<Links>>,
    /// Those of links that are gone, and the total at the last check.
    retired_skips: u64,
    known_skips: u64,
    looked_at: Instant,
    /// What is already known against this interval.
    fault: Option<Notice>,
    faulty_intervals: u32,
}

impl Hooked {
    /// With no hook `chosen`, fentry where it works.
    pub fn attach(probe: &mut Probe, chosen: Option<Hook>) -> Result<Self> {
        if let Some(hook) = chosen {
            let hooked = Self::by(probe, hook, "--hook chose it".into());
            return hooked.map_err(|error| match hook {
                Hook::Fentry => anyhow!("{error:#}: leave out --hook"),
                Hook::Tracepoints => error,
            });
        }
        match Self::by(probe, Hook::Fentry, "no other syscall pays for it".into()) {
            Ok(hooked) => Ok(Self { may_change_over: true, ..hooked }),
            Err(refusal) => Self::by(probe, Hook::Tracepoints, format!("{refusal:#}"))
                .map_err(|error| anyhow!("{error:#} (fentry is no way out: {refusal:#})")),
        }
    }

    fn by(probe: &mut Probe, hook: Hook, because: String) -> Result<Self> {
        let syncs = Links::attach(probe, hook, SYNCS)?;
        match hook {
            Hook::Fentry => {
                probe.shared.set_hook(HOOK_FENTRY);
                fentry::check_that_it_fires(probe)?;
            }
            Hook::Tracepoints => probe.shared.set_hook(HOOK_TRACEPOINTS),
        }
        info!(?hook, because, "hooked the syncs");
        Ok(Self {
            hook,
            because,
            may_change_over: false,
            syncs,
            writes: None,
            retired_skips: 0,
            known_skips: 0,
            looked_at: Instant::now(),
            fault: None,
            faulty_intervals: 0,
        })
    }

    /// `None` while they are not wanted.
    pub fn writes(&self) -> Option<Result<(), &anyhow::Error>> {
        Some(self.writes.as_ref()?.as_ref().map(drop))
    }

    pub fn attach_to_writes(&mut self, probe: &mut Probe) {
        self.writes = Some(Links::attach(probe, self.hook, WRITES));
    }

    pub fn detach_from_writes(&mut self) {
        if let Some(links) = self.writes.take() {
            info!("no file is open O_DSYNC any more: detaching from writes");
            self.retired_skips += links.iter().map(Links::skips).sum::<u64>();
            drop_in_the_background(links);
        }
    }

    /// Call it often: a switch that goes off and on between two calls is not noticed.
    pub fn look_at_the_switch(&mut self) {
        if self.hook == Hook::Fentry && self.looked_at.elapsed() >= LOOKING_PERIOD {
            self.looked_at = Instant::now();
            if fentry::is_switched_off() {
                self.fault = Some(Notice::FtraceSwitchedOff);
            }
        }
    }

    /// Call it once an interval. Says why syncs may have gone unseen in that one.
    pub fn check(&mut self, probe: &mut Probe) -> Option<Notice> {
        let is_off = self.hook == Hook::Fentry && fentry::is_switched_off();
        // While the switch is off, it spoils both this interval and the next.
        let lasting = is_off.then_some(Notice::FtraceSwitchedOff);
        let known = replace(&mut self.fault, lasting.clone()).or(lasting);
        let has_skipped = self.has_skipped();
        let fault = known.or(has_skipped.then_some(Notice::ProbeSkipped));
        self.faulty_intervals = if fault.is_some() { self.faulty_intervals + 1 } else { 0 };
        if self.may_change_over && self.faulty_intervals == FAULTY_INTERVALS_IN_A_ROW {
            warn!(?fault, "fentry keeps missing syncs");
            let changed = Self::by(probe, Hook::Tracepoints, "fentry kept missing syncs".into());
            if let Some(changed) = changed.or_log("change over to the tracepoints") {
                // What fentry missed meanwhile falls into the next interval.
                drop_in_the_background(replace(self, Self { fault: fault.clone(), ..changed }));
            }
        }
        fault
    }

    fn has_skipped(&mut self) -> bool {
        let links = self.writes.iter().flatten().chain([&self.syncs]);
        let skips = self.retired_skips + links.map(Links::skips).sum::<u64>();
        replace(&mut self.known_skips, skips) < skips
    }
}

/// Each detach waits for an RCU grace period, which would leave the ring undrained.
fn drop_in_the_background(links: impl Send + 'static) {
    thread::spawn(move || drop(links));
}
