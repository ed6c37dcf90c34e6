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
pub struct Cgroup {
    group: PathBuf,
    pid: u32,
}

impl Cgroup {
    pub fn cpu_quota(pid: u32, percent_of_a_core: u32) -> Self {
        let micros = (percent_of_a_core * 1_000).to_string();
        Self::new(pid, "cpu", [("cpu.cfs_quota_us", &micros), ("cpu.max", &micros)])
    }

    pub fn memory_limit(pid: u32, bytes: u64) -> Self {
        let bytes = bytes.to_string();
        Self::new(pid, "memory", [("memory.limit_in_bytes", &bytes), ("memory.max", &bytes)])
    }

    /// On the writes a second to one whole device, such as `/dev/loop3`.
    pub fn write_limit(pid: u32, device: &str, per_second: u32) -> Self {
        let number = fs::read_to_string(device.replace("/dev/", "/sys/block/") + "/dev").unwrap();
        let [version_1, version_2] =
            ["", "wiops="].map(|key| format!("{} {key}{per_second}", number.trim()));
        Self::new(
            pid,
            "blkio",
            [("blkio.throttle.write_iops_device", &version_1), ("io.max", &version_2)],
        )
    }

    /// Leaving it thaws the process.
    pub fn frozen(pid: u32) -> Self {
        Self::new(pid, "freezer", [("freezer.state", "FROZEN"), ("cgroup.freeze", "1")])
    }

    /// `settings` are a file and its value, for each version of cgroups.
    fn new(pid: u32, controller: &str, settings: [(&str, &str); 2]) -> Self {
        let version_2 = Path::new("/sys/fs/cgroup");
        let version_1 = version_2.join(controller);
        let (root, (file, value)) =
            if version_1.exists() { (&*version_1, settings[0]) } else { (version_2, settings[1]) };
        let group =
            tempfile::Builder::new().prefix("fsynctop-test-").tempdir_in(root).unwrap().keep();
        let cgroup = Self { group, pid };
        fs::write(cgroup.group.join("cgroup.procs"), pid.to_string()).unwrap();
        fs::write(cgroup.group.join(file), value).unwrap();
        cgroup
    }
}

impl Drop for Cgroup {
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
