//! Programs that compete with a server, and limits on what it may use.

use std::{
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use rustix::{
    process::{Pid, kill_process_group},
    thread::{CpuSet, sched_getaffinity},
};

use crate::{Signal, output_of};

/// Ends with all its children when dropped.
pub struct Background(Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn shell(script: &str) -> Self {
        Self::start(Command::new("sh").args(["-c", script]))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

#[derive(Clone)]
pub struct Cores(Vec<usize>);

impl Cores {
    pub fn of_this_thread() -> Self {
        let allowed = sched_getaffinity(None).unwrap();
        Self((0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect())
    }

    pub fn first(&self) -> Self {
        Self(self.0[..1].into())
    }

    /// Every thread of the process, and those that they start.
    pub fn confine(&self, pid: u32) {
        let flags = ["--all-tasks", "--pid", "--cpu-list"];
        output_of(Command::new("taskset").args(flags).args([self.list(), pid.to_string()]));
    }

    /// So many processes named `yes`.
    pub fn occupy(&self, loops: usize) -> Background {
        Background::shell(&format!("taskset -c {} yes & ", self.list()).repeat(loops))
    }

    fn list(&self) -> String {
        self.0.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

/// A cgroup of its own for one process, which leaves it again when this is dropped.
pub struct CpuQuota {
    group: PathBuf,
    pid: u32,
}

impl CpuQuota {
    pub fn new(pid: u32, percent_of_a_core: u32) -> Self {
        let (version_1, micros) = (Path::new("/sys/fs/cgroup/cpu"), percent_of_a_core * 1_000);
        let (root, limit) = match version_1.exists() {
            true => (version_1, "cpu.cfs_quota_us"),
            false => (Path::new("/sys/fs/cgroup"), "cpu.max"),
        };
        let group =
            tempfile::Builder::new().prefix("fsynctop-test-").tempdir_in(root).unwrap().keep();
        let quota = Self { group, pid };
        fs::write(quota.group.join(limit), micros.to_string()).unwrap();
        fs::write(quota.group.join("cgroup.procs"), pid.to_string()).unwrap();
        quota
    }
}

impl Drop for CpuQuota {
    fn drop(&mut self) {
        let _ = fs::write(self.group.with_file_name("cgroup.procs"), self.pid.to_string());
        let _ = fs::remove_dir(&self.group);
    }
}

/// A process under SIGSTOP, which goes on when this is dropped.
pub struct Stopped(u32);

impl Stopped {
    pub fn new(pid: u32) -> Self {
        crate::signal(pid, Signal::STOP);
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        crate::signal(self.0, Signal::CONT);
    }
}
