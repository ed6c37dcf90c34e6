//! What tracing needs of the machine, each with its remedy.

use anyhow::{Result, anyhow, bail};
use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    thread::{CapabilitySet, capabilities},
};

use super::btf::{KERNEL_BTF, Kernel};
use crate::host::OrLog;

pub fn check_btf() -> Result<String> {
    kernel().map(|_| format!("{KERNEL_BTF} has every member that the probe reads"))
}

fn effective_capabilities() -> CapabilitySet {
    capabilities(None).map_or(CapabilitySet::empty(), |sets| sets.effective)
}

pub fn check_capabilities() -> Result<String> {
    let held = effective_capabilities();
    let needed = [(CapabilitySet::BPF, "CAP_BPF"), (CapabilitySet::PERFMON, "CAP_PERFMON")];
    let missing: Vec<_> =
        needed.iter().filter(|(flag, _)| !held.contains(*flag)).map(|(_, name)| *name).collect();
    if missing.is_empty() || held.contains(CapabilitySet::SYS_ADMIN) {
        return Ok("may load and attach eBPF programs".into());
    }
    bail!("tracing needs {}: run with sudo, or grant the capability", missing.join(" and "))
}

pub(super) fn kernel() -> Result<Kernel> {
    Kernel::read()
        .map_err(|error| anyhow!("{error:#}: tracing needs a kernel with CONFIG_DEBUG_INFO_BTF=y"))
}

/// Before Linux 5.11, the probe's maps count against the limit on locked memory.
pub(super) fn allow_locked_memory() {
    let highest = getrlimit(Resource::Memlock).maximum;
    if setrlimit(Resource::Memlock, Rlimit { current: None, maximum: None }).is_err() {
        // If this is too little, loading fails and says so.
        setrlimit(Resource::Memlock, Rlimit { current: highest, maximum: highest })
            .or_log("raise the limit on locked memory");
    }
}

/// Why the kernel may have refused the probe.
pub(super) fn load_remedy() -> &'static str {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    load_remedy_for(&release, getrlimit(Resource::Memlock).current.is_some())
}

fn load_remedy_for(release: &str, limits_locked_memory: bool) -> &'static str {
    let is_charged =
        ["4.18.", "5.8.", "5.9.", "5.10."].iter().any(|series| release.starts_with(series));
    if is_charged && limits_locked_memory {
        return "this kernel counts it as locked memory: run `ulimit -l unlimited` first, or give \
                the service LimitMEMLOCK=infinity";
    }
    "it needs a 64-bit kernel with BPF ring buffers (Linux 5.8) that is not locked down, and on \
     arm64 net.core.bpf_jit_enable=1; --no-ebpf works without"
}

/// Why the kernel may have refused to open a tracepoint.
pub(super) fn attach_remedy() -> String {
    let paranoia = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
    match paranoia.ok().and_then(|level| level.trim().parse::<i32>().ok()) {
        Some(level @ 3..) if !effective_capabilities().contains(CapabilitySet::SYS_ADMIN) => {
            format!(
                "kernel.perf_event_paranoid is {level}, which overrides CAP_PERFMON: run `sudo \
                 sysctl kernel.perf_event_paranoid=2`, or add CAP_SYS_ADMIN"
            )
        }
        _ => "a seccomp profile or security module may forbid perf_event_open: allow it, or use \
              --no-ebpf"
            .into(),
    }
}

/// Why the kernel may have refused a probe in a process.
pub(super) fn uprobe_remedy() -> &'static str {
    if effective_capabilities().contains(CapabilitySet::SYS_ADMIN) {
        "it needs CONFIG_UPROBE_EVENTS=y, and a kernel that is not locked down"
    } else {
        "run with sudo, or add CAP_SYS_ADMIN"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locked_memory_is_blamed_only_where_it_is_charged_and_limited() {
        let is_blamed =
            |release, is_limited| load_remedy_for(release, is_limited).contains("MEMLOCK");
        assert!(is_blamed("5.10.0-32-amd64", true));
        assert!(!is_blamed("5.10.0-32-amd64", false) && !is_blamed("5.15.0", true));
    }
}
