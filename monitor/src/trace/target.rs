//! How the kernel program recognises a process.

use anyhow::{Context, Result, anyhow};

use super::records::Target;
use crate::host::{FileId, Process};

pub fn target_of(process: &Process) -> Result<Target> {
    let pid = process.pid;
    let namespace = FileId::of(process.path("ns/pid")).map_err(|error| {
        anyhow!("cannot inspect process {pid} ({error}): run with sudo, or add CAP_SYS_PTRACE")
    })?;
    let (major, minor) = (rustix::fs::major(namespace.device), rustix::fs::minor(namespace.device));
    Ok(Target {
        // The kernel packs device numbers differently from stat.
        namespace_device: u64::from(major) << 20 | u64::from(minor),
        namespace_inode: namespace.inode,
        pid: process.status_number("status", "NStgid").context("the process has ended")?,
        global_pid: 0,
    })
}
