//! Counts a tracepoint's events as `perf stat` does.

use std::{fs::File, io::Read, os::fd::FromRawFd, process::Command};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::{descriptors_of_kind, output_of, scratch};

pub struct TracepointCounter(File);

impl TracepointCounter {
    /// For the main thread of `pid`.
    pub fn open(syscall_event: &str, pid: u32) -> Self {
        const TYPE_TRACEPOINT: u64 = 2;

        let place = scratch();
        let script =
            format!("mount -t tracefs tracefs $0; cat $0/events/syscalls/{syscall_event}/id");
        let id = output_of(Command::new("unshare").args([
            "--mount",
            "sh",
            "-ec",
            &script,
            &place.root(),
        ]));
        // The first version of `perf_event_attr`: its type and size, and then the event.
        let attributes = [TYPE_TRACEPOINT | 64 << 32, id.trim().parse().unwrap(), 0, 0, 0, 0, 0, 0];
        // SAFETY: the attributes are as long as they say, and the new descriptor has no other owner.
        unsafe {
            let descriptor = libc::syscall(libc::SYS_perf_event_open, &attributes, pid, -1, -1, 0);
            assert!(descriptor >= 0, "{}", std::io::Error::last_os_error());
            Self(File::from_raw_fd(descriptor as i32))
        }
    }

    /// Those that another process has open.
    pub fn held_by(pid: u32) -> Vec<Self> {
        let process = pidfd_open(Pid::from_raw(pid as i32).unwrap(), PidfdFlags::empty()).unwrap();
        descriptors_of_kind(pid, "[perf_event]")
            .into_iter()
            .map(|number| pidfd_getfd(&process, number, PidfdGetfdFlags::empty()).unwrap())
            .map(|copy| Self(copy.into()))
            .collect()
    }

    pub fn read(&self) -> u64 {
        let mut count = [0; 8];
        (&self.0).read_exact(&mut count).unwrap();
        u64::from_ne_bytes(count)
    }
}
