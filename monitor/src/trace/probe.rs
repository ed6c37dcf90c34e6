//! The kernel program: loading it, attaching it and reading its records.

use std::{fs::File, num::NonZero, os::fd::AsFd};

use anyhow::{Context, Result, anyhow, bail};
use aya::{
    Ebpf, EbpfLoader, Pod,
    maps::{Map, MapData, RingBuf},
    programs::{
        ProgramError, TracePoint, UProbe,
        trace_point::TracePointLink,
        uprobe::{UProbeLink, UProbeScope},
    },
};
use rustix::mount::{MountFlags, mount};
use tracing::info;

use super::{
    names::Names,
    records::{Completed, Entered, KIND_COMPLETED, KIND_ENTERED, KIND_NAME, NameHeader, Offsets},
    requirements,
    shared::SharedMemory,
    tracefs,
};
use crate::{
    host,
    host::OrLog,
    model::{SyncEvent, Waits},
};

/// Built from `monitor-ebpf` by `cargo xtask build-ebpf`.
static OBJECT: &[u8] = aya::include_bytes_aligned!("probe.bpf.o");

/// Keeps one drain short even when the ring refills as fast as it is read.
const MAX_RECORDS_PER_DRAIN: usize = 65_536;

// SAFETY: each is `repr(C)`, all integers and without padding.
unsafe impl Pod for Offsets {}
// SAFETY: as above.
unsafe impl Pod for Completed {}
// SAFETY: as above.
unsafe impl Pod for NameHeader {}
// SAFETY: as above.
unsafe impl Pod for Entered {}

/// A pair of programs, and the syscalls that they attach to.
pub struct Hooks {
    prefix: &'static str,
    syscalls: &'static [&'static str],
}

pub const SYNCS: Hooks = Hooks { prefix: "sync", syscalls: &["fsync", "fdatasync"] };
pub const WRITES: Hooks =
    Hooks { prefix: "write", syscalls: &["write", "pwrite64", "writev", "pwritev", "pwritev2"] };

/// Detaches when dropped.
pub type Links = Vec<TracePointLink>;

pub struct Probe {
    ebpf: Ebpf,
    events: RingBuf<MapData>,
    pub shared: SharedMemory,
    pub names: Names,
    /// Drained, and not yet taken.
    pub entered: Vec<Entered>,
    nameless: u64,
}

impl Probe {
    pub fn load() -> Result<Self> {
        requirements::check_capabilities()?;
        requirements::allow_locked_memory();
        let offsets = requirements::offsets()?;
        let mut ebpf = loader_without_btf()
            .override_global("OFFSETS", &offsets, true)
            .override_global("O_DSYNC", &(libc::O_DSYNC as u32), true)
            .load(OBJECT)
            .map_err(|error| refused(error.into()))?;
        host::return_freed_memory();
        let events = ebpf.take_map("EVENTS").context("the probe has no ring")?.try_into()?;
        let Some(Map::Array(shared)) = ebpf.map("SHARED") else {
            bail!("the probe has no shared array")
        };
        let shared = SharedMemory::map(shared.fd().as_fd())?;
        Ok(Self { ebpf, events, shared, names: Names::default(), entered: Vec::new(), nameless: 0 })
    }

    /// Exits are attached first: an entry without its exit would look like a stall.
    pub fn attach(&mut self, Hooks { prefix, syscalls }: Hooks) -> Result<Links> {
        let ebpf = &mut self.ebpf;
        tracefs::with_tracefs(|mounted| {
            let mut links = Vec::new();
            for edge in ["exit", "enter"] {
                let program = ebpf.program_mut(&format!("{prefix}_{edge}"));
                let program: &mut TracePoint =
                    program.context("the probe lacks a program")?.try_into()?;
                loaded(program.load())?;
                for syscall in syscalls {
                    let name = format!("sys_{edge}_{syscall}");
                    tracefs::check_tracepoint(mounted, &name)?;
                    let link = program.attach("syscalls", &name).map_err(|error| {
                        let (error, remedy) = (anyhow!(error), requirements::attach_remedy());
                        anyhow!("cannot attach to {name} ({error:#}): {remedy}")
                    })?;
                    links.push(program.take_link(link)?);
                }
            }
            // Dropped in this order, entries go first.
            links.reverse();
            info!(?syscalls, "attached the probe");
            Ok(links)
        })
    }

    /// Attaches program number `site` at `offset` in `binary`, for one process only. It is an entry
    /// probe, which the kernel removes when the link's descriptor is closed, however that happens.
    pub fn attach_site(
        &mut self,
        site: usize,
        binary: &File,
        offset: u64,
        pid: u32,
    ) -> Result<UProbeLink> {
        let program = self.ebpf.program_mut(&format!("site_{site}"));
        let program: &mut UProbe = program.context("the probe lacks a program")?.try_into()?;
        loaded(program.load())?;
        let scope = UProbeScope::OneProcess(NonZero::new(pid).context("there is no process 0")?);
        let link =
            program.attach(offset, host::descriptor_path(binary), scope).map_err(|error| {
                let (error, remedy) = (anyhow!(error), requirements::uprobe_remedy());
                anyhow!("the kernel refused a uprobe ({error:#}): {remedy}")
            })?;
        Ok(program.take_link(link)?)
    }

    /// Returns how many syncs it passed on.
    pub fn drain(&mut self, mut receive: impl FnMut(SyncEvent)) -> usize {
        let mut syncs = 0;
        for _ in 0..MAX_RECORDS_PER_DRAIN {
            let Some(record) = self.events.next() else { break };
            if let Some((completed, _)) = parse(&record, KIND_COMPLETED) {
                let Completed { errno, end_ns, call, .. } = completed;
                syncs += 1;
                match self.names.of(&call) {
                    Ok(file) => receive(SyncEvent {
                        file,
                        start_ns: call.start_ns,
                        end_ns,
                        errno,
                        waits: waits_in(&completed),
                        thread_id: call.tid,
                        thread_name: call.thread_name,
                    }),
                    Err(_) => self.nameless += 1,
                }
            } else if let Some((entered, _)) = parse(&record, KIND_ENTERED) {
                self.entered.push(entered);
            } else if let Some((header, components)) = parse(&record, KIND_NAME) {
                self.names.learn(&header, components);
            }
        }
        syncs
    }

    /// Syncs that happened but were not passed on, since the probe was loaded.
    pub fn lost(&self) -> u64 {
        self.shared.lost() + self.nameless
    }
}

fn waits_in(Completed { end_ns, off_core: after, call, .. }: &Completed) -> Option<Waits> {
    let before = call.off_core;
    if before.all_ns == 0 || after.all_ns == 0 {
        return None;
    }
    // The scheduler's clock is not the probe's, so a part can come out a little over the whole.
    let duration_ns = end_ns.saturating_sub(call.start_ns);
    let off_core_ns = after.all_ns.wrapping_sub(before.all_ns).cast_signed().max(0).cast_unsigned();
    let for_cpu_ns = after.queued_ns.saturating_sub(before.queued_ns).min(duration_ns);
    let for_storage_ns = off_core_ns.min(duration_ns).saturating_sub(for_cpu_ns);
    Some(Waits { syncs: 1, for_cpu_ns, for_storage_ns })
}

/// A new loader parses all of the kernel's BTF, which the probe has no use for, and which would be
/// this program's peak of memory. Where mounting is allowed, it is made to find none.
fn loader_without_btf<'a>() -> EbpfLoader<'a> {
    let mut loader = host::on_scratch_thread(|| {
        host::enter_private_mount_namespace()
            .and_then(|()| mount("tmpfs", "/sys/kernel/btf", "tmpfs", MountFlags::RDONLY, None))
            .or_log("hide the kernel's BTF from the loader");
        EbpfLoader::new()
    });
    loader.btf(None);
    loader
}

/// A record of one kind, and the bytes that follow it.
fn parse<T: Pod>(record: &[u8], kind: u32) -> Option<(T, &[u8])> {
    let (head, rest) = record.split_at_checked(size_of::<T>())?;
    // SAFETY: `head` is as long as `T`, of which any bytes make a valid value.
    head.starts_with(&kind.to_ne_bytes())
        .then(|| (unsafe { head.as_ptr().cast::<T>().read_unaligned() }, rest))
}

/// A program is loaded when it is first attached, and stays so.
fn loaded(outcome: Result<(), ProgramError>) -> Result<()> {
    match outcome {
        Ok(()) | Err(ProgramError::AlreadyLoaded) => Ok(()),
        Err(error) => Err(refused(error.into())),
    }
}

fn refused(error: anyhow::Error) -> anyhow::Error {
    // A verifier log runs to megabytes, and ends with the reason. Only the log gets it whole.
    let text = format!("{error:#}");
    tracing::error!("the kernel refused the probe: {text}");
    let mut reason: Vec<_> = text.lines().rev().take(4).collect();
    reason.reverse();
    anyhow!("the kernel refused the probe ({}): {}", reason.join(" "), requirements::load_remedy())
}
