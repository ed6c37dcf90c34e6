//! The kernel program: its parts, and reading its records.

use std::{fs::File, io, num::NonZero, os::fd::AsFd, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};
use aya::{
    Ebpf, Pod,
    maps::{Map, MapData, RingBuf},
    programs::{
        Program, ProgramError, UProbe,
        uprobe::{UProbeLink, UProbeScope},
    },
};
use tokio::io::{Interest, unix::AsyncFd};

use super::{
    btf::Kernel,
    loader::{self, loaded},
    names::Names,
    records::{Completed, Entered, KIND_COMPLETED, KIND_ENTERED, KIND_NAME, NameHeader, Offsets},
    requirements,
    shared::SharedMemory,
};
use crate::{
    host,
    model::{SyncEvent, Waits},
};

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

pub struct Probe {
    ebpf: Ebpf,
    events: AsyncFd<RingBuf<MapData>>,
    pub kernel: Kernel,
    pub shared: Arc<SharedMemory>,
    pub names: Names,
    /// Drained, and not yet taken.
    pub entered: Vec<Entered>,
    nameless: u64,
}

impl Probe {
    pub fn load() -> Result<Self> {
        requirements::check_capabilities()?;
        requirements::allow_locked_memory();
        Self::load_for(requirements::kernel()?)
    }

    pub fn load_for(kernel: Kernel) -> Result<Self> {
        let mut ebpf = loader::load(&kernel)?;
        host::return_freed_memory();
        let events = ebpf.take_map("EVENTS").context("the probe has no ring")?.try_into()?;
        // SAFETY: the ring owns its descriptor, and is never replaced.
        let events = unsafe { AsyncFd::register_with_interest(events, Interest::READABLE) };
        let events = events.map_err(io::Error::from)?;
        let Some(Map::Array(shared)) = ebpf.map("SHARED") else {
            bail!("the probe has no shared array")
        };
        let shared = Arc::new(SharedMemory::map(shared.fd().as_fd())?);
        let (names, entered) = Default::default();
        Ok(Self { ebpf, events, kernel, shared, names, entered, nameless: 0 })
    }

    pub fn program<'a, Kind>(&'a mut self, name: &str) -> Result<&'a mut Kind>
    where
        &'a mut Kind: TryFrom<&'a mut Program, Error = ProgramError>,
    {
        Ok(self.ebpf.program_mut(name).context("the probe lacks a program")?.try_into()?)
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
        let program: &mut UProbe = self.program(&format!("site_{site}"))?;
        loaded(program.load())?;
        let scope = UProbeScope::OneProcess(NonZero::new(pid).context("there is no process 0")?);
        let link =
            program.attach(offset, host::descriptor_path(binary), scope).map_err(|error| {
                let (error, remedy) = (anyhow!(error), requirements::uprobe_remedy());
                anyhow!("the kernel refused a uprobe ({error:#}): {remedy}")
            })?;
        Ok(program.take_link(link)?)
    }

    /// Waits until the probe says that the ring is filling.
    pub async fn filling(&mut self) {
        match self.events.readable_mut().await {
            Ok(mut readiness) => readiness.clear_ready(),
            // Only a runtime that is shutting down fails.
            Err(_) => std::future::pending().await,
        }
    }

    pub fn drain(&mut self, mut receive: impl FnMut(SyncEvent)) {
        for _ in 0..MAX_RECORDS_PER_DRAIN {
            let Some(record) = self.events.get_mut().next() else { break };
            if let Some((completed, _)) = parse(&record, KIND_COMPLETED) {
                let Completed { errno, end_ns, call, .. } = completed;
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
    Some(Waits { syncs: 1, for_cpu_ns, for_storage_ns, ..Waits::default() })
}

/// A record of one kind, and the bytes that follow it.
fn parse<T: Pod>(record: &[u8], kind: u32) -> Option<(T, &[u8])> {
    let (head, rest) = record.split_at_checked(size_of::<T>())?;
    // SAFETY: `head` is as long as `T`, of which any bytes make a valid value.
    head.starts_with(&kind.to_ne_bytes())
        .then(|| (unsafe { head.as_ptr().cast::<T>().read_unaligned() }, rest))
}
