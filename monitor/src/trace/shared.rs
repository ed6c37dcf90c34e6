//! The monitor's view of the memory that it shares with the kernel program.

use std::{
    io,
    os::fd::BorrowedFd,
    ptr::null_mut,
    sync::atomic::{AtomicU64, Ordering, fence},
};

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use super::records::{CALL_SLOTS, Call, Shared, Target};
use crate::host::OrLog;

pub struct SharedMemory(*mut Shared);

// SAFETY: the mapping belongs to the process, not to a thread.
unsafe impl Send for SharedMemory {}
// SAFETY: the kernel writes it at any time, so no reader counts on what it has read to stay.
unsafe impl Sync for SharedMemory {}

impl SharedMemory {
    /// `map` must be the program's `SHARED` array.
    pub fn map(map: BorrowedFd) -> io::Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping, which the kernel refuses if the array is smaller.
        let at = unsafe { mmap(null_mut(), size_of::<Shared>(), access, MapFlags::SHARED, map, 0) };
        Ok(Self(at?.cast()))
    }

    pub fn lost(&self) -> u64 {
        // SAFETY: inside the mapping. Volatile, here and below, since the kernel writes too.
        unsafe { (&raw const (*self.0).lost).read_volatile() }
    }

    pub fn lost_hits(&self) -> u64 {
        // SAFETY: inside the mapping.
        unsafe { (&raw const (*self.0).lost_hits).read_volatile() }
    }

    /// The slots that some thread has used.
    pub fn used_slots(&self) -> impl Iterator<Item = usize> {
        // SAFETY: inside the mapping.
        (0..CALL_SLOTS).filter(
            |&slot| unsafe { (&raw const (*self.0).calls[slot].owner).read_volatile() } != 0,
        )
    }

    pub fn call(&self, slot: usize) -> Call {
        // SAFETY: the index is checked, and any bytes make a valid `Call`.
        unsafe { (&raw const (*self.0).calls[slot]).read_volatile() }
    }

    /// Ends a call whose exit the probe has missed. Returns false if the probe has ended it after
    /// all.
    pub fn abandon(&self, abandoned: &Call) -> bool {
        (0..CALL_SLOTS).any(|index| {
            // SAFETY: inside the mapping, and the start is an aligned word.
            let (owner, start_ns) = unsafe {
                let call = &raw mut (*self.0).calls[index];
                let start_ns = AtomicU64::from_ptr(&raw mut (*call).start_ns);
                ((&raw const (*call).owner).read_volatile(), start_ns)
            };
            let order = Ordering::SeqCst;
            owner == abandoned.owner
                && start_ns.compare_exchange(abandoned.start_ns, 0, order, order).is_ok()
        })
    }

    pub fn set_hook(&self, hook: u64) {
        // SAFETY: inside the mapping.
        unsafe { (&raw mut (*self.0).hook).write_volatile(hook) }
    }

    /// Points the probe at another process, or at none.
    pub fn set_target(&self, target: Option<Target>) {
        // SAFETY: inside the mapping. With both ids zero no task matches, so the rest is ours.
        unsafe {
            let current = &raw mut (*self.0).target;
            (&raw mut (*current).pid).write_volatile(0);
            (&raw mut (*current).global_pid).write_volatile(0);
            fence(Ordering::SeqCst);
            (&raw mut (*self.0).calls).write_bytes(0, 1);
            if let Some(target) = target {
                current.write_volatile(Target { pid: 0, ..target });
                fence(Ordering::SeqCst);
                (&raw mut (*current).pid).write_volatile(target.pid);
            }
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping made in `map`, to which no reference outlives `self`.
        unsafe { munmap(self.0.cast(), size_of::<Shared>()) }.or_log("unmap the probe's array");
    }
}
