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

use core::intrinsics::{AtomicOrdering, atomic_xadd};

use aya_ebpf::{
    EbpfContext,
    bindings::{BPF_F_MMAPABLE, BPF_RB_NO_WAKEUP, bpf_pidns_info},
    helpers::{
        bpf_get_current_comm, bpf_get_current_pid_tgid, bpf_get_ns_current_pid_tgid,
        bpf_ktime_get_ns,
    },
    macros::{map, tracepoint},
    maps::{Array, RingBuf},
    programs::TracePointContext,
};

use kernel::File;
use records::{
    Completed, KIND_COMPLETED, NAME_SLOTS, NO_FILE, SYSCALL_VALUE_OFFSET, Shared, Target,
};

#[unsafe(link_section = "license")]
#[unsafe(no_mangle)]
static LICENSE: [u8; 13] = *b"Dual MIT/GPL\0";

#[map]
static SHARED: Array<Shared> = Array::with_max_entries(1, BPF_F_MMAPABLE);

#[map]
static EVENTS: RingBuf = RingBuf::with_byte_size(2 << 20, 0);

/// The monitor polls: waking it would cost the server more than the rest of the probe.
const QUIETLY: u64 = BPF_RB_NO_WAKEUP as u64;

#[derive(Clone, Copy, PartialEq)]
enum Syscall {
    Sync,
    Write,
}

#[tracepoint]
fn sync_enter(context: TracePointContext) -> u32 {
    enter(&context, Syscall::Sync);
    0
}

#[tracepoint]
fn sync_exit(context: TracePointContext) -> u32 {
    exit(&context, Syscall::Sync);
    0
}

#[tracepoint]
fn write_enter(context: TracePointContext) -> u32 {
    enter(&context, Syscall::Write);
    0
}

#[tracepoint]
fn write_exit(context: TracePointContext) -> u32 {
    exit(&context, Syscall::Write);
    0
}

#[inline(always)]
fn enter(context: &TracePointContext, syscall: Syscall) -> Option<()> {
    let shared = shared()?;
    let (pid, thread) = current_ids();
    recognise(pid, &mut shared.target)?;

    let descriptor = syscall_value(context) as u32;
    let file = File::of_current_task(descriptor);
    if syscall == Syscall::Write && !file?.writes_are_syncs() {
        return None;
    }
    let name_slot = descriptor as usize % NAME_SLOTS;
    let fingerprint = match file {
        Some(file) => path::identify(file, name_slot, &mut shared.announced[name_slot]),
        None => NO_FILE,
    };

    let Some(call) = calls::claim(&mut shared.calls, thread) else {
        count_lost(&mut shared.lost);
        return None;
    };
    if call.owner != thread {
        call.owner = thread;
        call.tid = namespace_ids(&shared.target).map_or(0, |ids| ids.pid);
        call.thread_name = bpf_get_current_comm().unwrap_or_default();
    } else if call.start_ns != 0 {
        // The kernel skipped the exit program for this thread's last sync.
        count_lost(&mut shared.lost);
    }
    call.file = fingerprint;
    call.name_slot = name_slot as u32;
    call.off_core = kernel::time_off_core();
    // SAFETY: the helper takes no arguments. Read last, so that naming is not timed.
    call.start_ns = unsafe { bpf_ktime_get_ns() };
    Some(())
}

#[inline(always)]
fn exit(context: &TracePointContext, syscall: Syscall) -> Option<()> {
    let shared = shared()?;
    let (pid, thread) = current_ids();
    if pid != shared.target.global_pid {
        return None;
    }
    let call = calls::held_by(&mut shared.calls, thread)?;
    if call.start_ns == 0 {
        if syscall == Syscall::Sync {
            // The kernel skipped the entry program.
            count_lost(&mut shared.lost);
        }
        return None;
    }
    // SAFETY: the helper takes no arguments.
    let end_ns = unsafe { bpf_ktime_get_ns() };
    match EVENTS.reserve::<Completed>(0) {
        Some(mut record) => {
            let errno = syscall_value(context).min(0).unsigned_abs() as u32;
            let off_core = kernel::time_off_core();
            record.write(Completed { kind: KIND_COMPLETED, errno, end_ns, off_core, call: *call });
            record.submit(QUIETLY);
        }
        None => count_lost(&mut shared.lost),
    }
    call.start_ns = 0;
    Some(())
}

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
fn syscall_value(context: &TracePointContext) -> i64 {
    // SAFETY: the monitor checks this offset against the tracepoint's format before it attaches.
    unsafe { context.as_ptr().byte_add(SYSCALL_VALUE_OFFSET).cast::<i64>().read() }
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
