//! fentry and fexit on the syscalls' own functions, which no other syscall passes.

use std::{
    fs, io,
    os::fd::{AsFd, AsRawFd},
};

use anyhow::{Context, Result, anyhow, ensure};
use aya::programs::{FEntry, FExit, ProgramFd, links::FdLink};
use rustix::fs::{fdatasync, fsync};

use super::syscalls::Syscall;
use crate::{
    host::{self, Process},
    trace::{btf::Kernel, probe::Probe, target::target_of},
};

/// The kernel's own number, for which libc has no name and no message.
const ENOTSUPP: i32 = 524;
const TRIALS: usize = 3;
const FTRACE_SWITCH: &str = "/proc/sys/kernel/ftrace_enabled";

/// Detaches when dropped.
pub struct FunctionLink {
    _link: FdLink,
    program: ProgramFd,
}

impl FunctionLink {
    /// How often the kernel has skipped the program, for any process, because a thread on the same
    /// core was preempted inside it. A kernel without this count skips none.
    pub fn skips(&self) -> u64 {
        let descriptor = self.program.as_fd().as_raw_fd();
        let text =
            fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).unwrap_or_default();
        let count = text.lines().find_map(|line| line.strip_prefix("recursion_misses:"));
        count.and_then(|count| count.trim().parse().ok()).unwrap_or(0)
    }
}

/// Some kernels let this switch silence programs that are attached.
pub fn is_switched_off() -> bool {
    fs::read(FTRACE_SWITCH).is_ok_and(|value| value.starts_with(b"0"))
}

fn check_kernel(kernel: &Kernel) -> Result<()> {
    // A thread that slept in a sync while we detached would return into freed memory.
    ensure!(kernel.keeps_trampolines, "fexit can crash a kernel older than Linux 5.10.28");
    ensure!(!is_switched_off(), "kernel.ftrace_enabled is 0, which silences fentry");
    Ok(())
}

pub fn attach(probe: &mut Probe, syscalls: &[Syscall]) -> Result<Vec<FunctionLink>> {
    check_kernel(&probe.kernel)?;
    let links = attach_each(probe, syscalls);
    host::return_freed_memory();
    links.map_err(|error| {
        tracing::warn!("the kernel refused fentry: {error:#}");
        let cause = error.root_cause();
        match cause.downcast_ref().and_then(io::Error::raw_os_error) {
            Some(ENOTSUPP) => anyhow!("this kernel has no fentry"),
            _ => anyhow!("the kernel refused fentry: {cause}"),
        }
    })
}

/// A loaded program belongs to one function, so it is loaded anew for each. Its link keeps it.
fn attach_each(probe: &mut Probe, syscalls: &[Syscall]) -> Result<Vec<FunctionLink>> {
    let mut links = Vec::new();
    macro_rules! attach {
        ($kind:ty, $program:expr, $name:expr, $btf:expr) => {
            let program: &mut $kind = probe.program(&$program)?;
            program.load($name, $btf)?;
            let link = program.attach().and_then(|link| program.take_link(link));
            let loaded = program.fd()?.try_clone()?;
            program.unload()?;
            links.push(FunctionLink { _link: link?.into(), program: loaded });
        };
    }
    for Syscall { name, programs } in syscalls {
        let btf = probe.kernel.btf_of(name)?;
        // The exit comes first: an entry without its exit would look like a stall.
        attach!(FExit, format!("{programs}_fexit"), name, &btf);
        attach!(FEntry, format!("{programs}_fentry"), name, &btf);
    }
    links.reverse();
    Ok(links)
}

/// Makes each kind of a file's sync on a pipe, where it fails at once, and looks for it in the ring. A
/// compiler may have copied the function into its caller, and left the hooked one unused.
pub fn check_that_it_fires(probe: &mut Probe) -> Result<()> {
    let this_process = Process::find(std::process::id()).context("/proc lacks this process")?;
    let (pipe, _) = io::pipe()?;
    let target = target_of(&this_process)?;
    // Another monitor that attaches at this moment can spoil a trial.
    let fires = (0..TRIALS).any(|_| {
        probe.shared.set_target(Some(target));
        let outcomes = [fsync(&pipe), fdatasync(&pipe)];
        probe.shared.set_target(None);
        let mut seen = 0;
        probe.drain(|sync| seen += usize::from(sync.errno != 0));
        seen == outcomes.len()
    });
    ensure!(fires, "fentry attached, but did not see a trial sync");
    Ok(())
}
