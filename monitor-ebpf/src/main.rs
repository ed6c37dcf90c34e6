//! Times one process's syncs and commits, and streams them to the monitor.

#![no_std]
#![no_main]
#![allow(internal_features)]
// The BPF target has no `AtomicU64::fetch_add`.
#![feature(core_intrinsics)]

mod calls;
mod hits;
mod kernel;
mod path;
#[path = "../../monitor/src/trace/records.rs"]
mod records;
mod syncs;

use core::intrinsics::{AtomicOrdering, atomic_xadd};

use aya_ebpf::{
    bindings::{BPF_F_MMAPABLE, BPF_RB_NO_WAKEUP, bpf_pidns_info},
    helpers::{bpf_get_current_pid_tgid, bpf_get_ns_current_pid_tgid},
    macros::map,
    maps::{Array, RingBuf},
};

use records::{Shared, Target};

#[unsafe(link_section = "license")]
#[unsafe(no_mangle)]
static LICENSE: [u8; 13] = *b"Dual MIT/GPL\0";

#[map]
static SHARED: Array<Shared> = Array::with_max_entries(1, BPF_F_MMAPABLE);

#[map]
static EVENTS: RingBuf = RingBuf::with_byte_size(2 << 20, 0);

/// Waking the monitor for each record would cost the server more than the rest of the probe.
const QUIETLY: u64 = BPF_RB_NO_WAKEUP as u64;

/// `None` unless the current process, whose id is `pid`, is the target.
#[inline(always)]
fn recognise(pid: u32, target: &mut Target) -> Option<()> {
    if pid != target.global_pid {
        if target.global_pid != 0 || namespace_ids(target)?.tgid != target.pid {
            return None;
        }
        target.global_pid = pid;
    }
    Some(())
}

#[inline(always)]
fn shared() -> Option<&'static mut Shared> {
    // SAFETY: the map outlives the program, and a thread writes only whole words or its own call.
    SHARED.get_ptr_mut(0).map(|shared| unsafe { &mut *shared })
}

#[inline(always)]
fn current_ids() -> (u32, u32) {
    let ids = bpf_get_current_pid_tgid();
    ((ids >> 32) as u32, ids as u32)
}

/// The current task's ids, if it lives in the target's PID namespace.
#[inline(always)]
fn namespace_ids(target: &Target) -> Option<bpf_pidns_info> {
    let mut ids = bpf_pidns_info { pid: 0, tgid: 0 };
    // SAFETY: the size given is that of `ids`.
    let status = unsafe {
        bpf_get_ns_current_pid_tgid(
            target.namespace_device,
            target.namespace_inode,
            &mut ids,
            size_of::<bpf_pidns_info>() as u32,
        )
    };
    (status == 0).then_some(ids)
}

#[inline(always)]
fn count_lost(lost: &mut u64) {
    // SAFETY: `lost` is an aligned word in a map.
    unsafe { atomic_xadd::<u64, u64, { AtomicOrdering::Relaxed }>(lost, 1) };
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Unreachable: the verifier refuses a program that can get here.
    loop {}
}
