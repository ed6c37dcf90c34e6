//! The probes on one process's commit path.

use std::{
    fs::File,
    mem::replace,
    sync::{Arc, LazyLock},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use aya::programs::uprobe::UProbeLink;
use tracing::info;

use super::{
    probe::Probe,
    prologue::STEPPED_NS,
    records::Entered,
    sites::{Sites, start_of},
};
use crate::{
    host::{Process, clock, return_freed_memory, suspension::Wakefulness},
    model::{Hit, Probed},
};

/// Each set of probes holds a clone until its last link is closed.
static ATTACHED: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

pub struct CommitProbes {
    links: Vec<UProbeLink>,
    attached: Arc<()>,
    /// Nobody would check the probes' cost while this program is suspended.
    wakefulness: Wakefulness,
    sites: Sites,
    /// When the last of them was attached. Earlier hits come from only some.
    since_ns: u64,
    has_been_cut: bool,
    reported_lost: u64,
    charged_lost: u64,
    /// What their hits have cost the server so far.
    pub cost_ns: u64,
}

/// The offsets stay with the very file that they were read from, so they cannot be another's.
pub struct FoundSites {
    binary: File,
    sites: Sites,
    has_binlog: bool,
}

impl FoundSites {
    fn in_process(process: &Process, has_binlog: bool) -> Result<Self> {
        let binary = binary_of(process)?;
        let sites = Sites::find(&binary, has_binlog)?;
        return_freed_memory();
        Ok(Self { binary, sites, has_binlog })
    }
}

/// The running binary itself, also in a container, and after an upgrade has replaced its file.
fn binary_of(process: &Process) -> Result<File> {
    File::open(process.path("exe")).map_err(|error| {
        anyhow!("cannot read the server's binary ({error}): run with sudo, or add CAP_SYS_PTRACE")
    })
}

/// Call it before the program exits. An exit kills the other threads, and in a thread that is being
/// killed the kernel fails to take a breakpoint out of the server.
pub fn await_detachment() {
    const PATIENCE: Duration = Duration::from_secs(20);

    let started = Instant::now();
    while Arc::strong_count(&ATTACHED) > 1 && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn sites_in(process: &Process, has_binlog: bool) -> Result<Sites> {
    Sites::find(&binary_of(process)?, has_binlog)
}

/// Asks the kernel for such a probe in this program, where it touches no server.
pub fn try_a_uprobe() -> Result<()> {
    let binary = File::open("/proc/self/exe")?;
    Probe::load()?.attach_site(0, &binary, start_of(&binary)?, std::process::id()).map(drop)
}

impl CommitProbes {
    pub fn attach(
        probe: &mut Probe,
        process: &Process,
        found: &mut Option<FoundSites>,
        has_binlog: bool,
    ) -> Result<Self> {
        found.take_if(|found| found.has_binlog != has_binlog);
        let FoundSites { binary, sites, .. } = match found {
            Some(found) => &*found,
            None => found.insert(FoundSites::in_process(process, has_binlog)?),
        };
        let (attached, wakefulness) = (ATTACHED.clone(), Wakefulness::begin());
        let mut links = Vec::new();
        for (number, site) in sites.found.iter().enumerate() {
            links.push(probe.attach_site(number, binary, site.offset, process.pid)?);
        }
        info!(pid = process.pid, ?sites.functions, "probing the commit path");
        let lost = probe.shared.lost_hits();
        Ok(Self {
            links,
            attached,
            wakefulness,
            sites: sites.clone(),
            since_ns: clock::kernel_ns(),
            has_been_cut: false,
            reported_lost: lost,
            charged_lost: lost,
            cost_ns: 0,
        })
    }

    /// `lost` counts since the probe was loaded.
    pub fn hits(&mut self, entered: &[Entered], lost: u64) -> Vec<Hit> {
        self.cost_ns += (lost - replace(&mut self.charged_lost, lost)) * STEPPED_NS;
        let mut hits = Vec::with_capacity(entered.len());
        for &Entered { site, thread, at_ns, .. } in entered {
            if let Some(site) = self.sites.found.get(site as usize)
                && at_ns >= self.since_ns
            {
                self.cost_ns += site.hit_cost_ns;
                hits.push(Hit { point: site.point, thread, at_ns });
            }
        }
        hits
    }

    pub fn cut(&mut self, lost: u64) -> Probed {
        Probed {
            set: self.sites.set,
            is_whole: replace(&mut self.has_been_cut, true),
            lost: lost - replace(&mut self.reported_lost, lost),
            functions: self.sites.functions.clone(),
        }
    }

    /// Each detach waits for an RCU grace period, which would leave the ring undrained.
    pub fn detach(self) -> JoinHandle<()> {
        info!("no longer probing the commit path");
        std::thread::spawn(move || {
            drop(self.links);
            drop((self.attached, self.wakefulness));
        })
    }
}
