//! The syscall tracepoints. Nearly every kernel has them, but while one is attached, each syscall
//! of each process takes a slower way into the kernel.

use std::{
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd},
};

use anyhow::{Result, anyhow};
use aya::programs::TracePoint;
use nix::errno::Errno;
use perf_event_open_sys::{
    bindings::{PERF_ATTR_SIZE_VER0, PERF_FLAG_FD_CLOEXEC, PERF_TYPE_TRACEPOINT, perf_event_attr},
    ioctls, perf_event_open,
};

use super::{syscalls::Syscall, tracefs};
use crate::trace::{loader::loaded, probe::Probe, requirements};

/// Detaches when dropped.
pub struct TracepointLink {
    _event: OwnedFd,
}

impl TracepointLink {
    /// The program runs on every core, whether its perf event is enabled or not. aya enables it, so
    /// that the kernel also delivers each call on core 0 to a counter that nobody reads.
    fn new(program: BorrowedFd, tracepoint_id: u64) -> io::Result<Self> {
        let mut attributes = perf_event_attr {
            type_: PERF_TYPE_TRACEPOINT,
            size: PERF_ATTR_SIZE_VER0,
            config: tracepoint_id,
            ..Default::default()
        };
        attributes.set_disabled(1);
        // SAFETY: the attributes are as long as they say, and the new descriptor has no other owner.
        unsafe {
            let opened = perf_event_open(&mut attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC.into());
            let event = OwnedFd::from_raw_fd(Errno::result(opened)?);
            Errno::result(ioctls::SET_BPF(event.as_raw_fd(), program.as_raw_fd() as u32))?;
            Ok(Self { _event: event })
        }
    }
}

pub fn check_tracefs() -> Result<String> {
    tracefs::with_tracefs(|mounted| {
        tracefs::tracepoint_id(mounted, "sys_enter_fsync")?;
        Ok("the syscall tracepoints are there".into())
    })
}

/// Exits are attached first: an entry without its exit would look like a stall.
pub fn attach(probe: &mut Probe, syscalls: &[Syscall]) -> Result<Vec<TracepointLink>> {
    tracefs::with_tracefs(|mounted| {
        let mut links = Vec::new();
        for edge in ["exit", "enter"] {
            for Syscall { name, programs } in syscalls {
                let program: &mut TracePoint = probe.program(&format!("{programs}_{edge}"))?;
                loaded(program.load())?;
                let name = format!("sys_{edge}_{name}");
                let id = tracefs::tracepoint_id(mounted, &name)?;
                links.push(TracepointLink::new(program.fd()?.as_fd(), id).map_err(|error| {
                    anyhow!("cannot attach to {name} ({error}): {}", requirements::attach_remedy())
                })?);
            }
        }
        // Dropped in this order, entries go first.
        links.reverse();
        Ok(links)
    })
}
