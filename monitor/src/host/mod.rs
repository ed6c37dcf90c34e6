//! This machine: its clocks, its processes and devices, and the user behind sudo.

mod cgroup;
pub mod clock;
mod devices;
mod disk_stat;
mod dropped;
mod hogs;
mod invoker;
mod io_limits;
mod journal;
mod listed;
mod mounts;
mod panics;
mod process;
mod rooted;
mod scanner;
mod spool;
mod stacks;
pub mod suspension;
mod threads;
mod timer;
mod usage;

pub use disk_stat::StatSource;
pub use dropped::{OrLog, answer};
pub use invoker::Invoker;
pub use listed::Listed;
pub use mounts::{Mounts, file_system_under};
pub use panics::{panic_is_expected, unless_it_panics};
pub use process::{FileId, Process, descriptor_path};
pub use scanner::HostScanner;
pub use spool::Spool;
pub use stacks::{Stacks, own_thread, time_awake};
pub use threads::{ThreadState, Threads};
pub use timer::Timer;
pub use usage::Usage;

/// A static glibc would load the host's name-service modules, which belong to another glibc and
/// can crash it. Files and DNS are built in.
pub fn use_only_built_in_name_services() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const libc::c_char,
                services: *const libc::c_char,
            ) -> libc::c_int;
        }
        for (database, services) in [
            (c"passwd", c"files"),
            (c"group", c"files"),
            (c"initgroups", c"files"),
            (c"hosts", c"files dns"),
        ] {
            // SAFETY: both strings are terminated, and no look-up is under way yet.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}

/// Once a large buffer has been freed, glibc would take later ones from its heaps, and keep them.
pub fn return_large_buffers_at_once() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer. The size is the default, which setting it keeps from growing.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}

/// glibc would otherwise keep the megabytes of a one-off job for good.
pub fn return_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Runs `work` on a thread that ends with it, for changes of identity or namespace that must not
/// reach the rest of the program.
pub fn on_scratch_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| scope.spawn(work).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Gives the calling thread a mount namespace from which no mount can propagate to the host.
pub fn enter_private_mount_namespace() -> rustix::io::Result<()> {
    use rustix::mount::{MountPropagationFlags as Propagation, mount_change};
    // SAFETY: only the mount namespace is unshared; the descriptor table is not.
    unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::NEWNS) }?;
    mount_change(c"/", Propagation::DOWNSTREAM | Propagation::REC)
}

/// Whether a directory lives in memory, where a sync does nothing.
pub fn is_in_memory(directory: &std::path::Path) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    rustix::fs::statfs(directory).is_ok_and(|info| [TMPFS, RAMFS].contains(&(info.f_type as u32)))
}

/// Runs a future on a thread and runtime of its own, so that nothing else can hold it up.
pub fn spawn_runtime<F>(
    name: &str,
    future: F,
) -> std::io::Result<std::thread::JoinHandle<F::Output>>
where
    F: Future<Output: Send> + Send + 'static,
{
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(future))
}
