//! Counts a tracepoint's events as `perf stat` does.

use std::{fs::File, io::Read, os::fd::FromRawFd, process::Command};

use perf_event_open_sys::{
    bindings::{PERF_ATTR_SIZE_VER0, PERF_TYPE_TRACEPOINT, perf_event_attr},
    perf_event_open,
};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::{descriptors_of_kind, output_of, scratch};

pub struct TracepointCounter(File);

impl TracepointCounter {
    /// For the main thread of `pid`.
    pub fn open(syscall_event: &str, pid: u32) -> Self {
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
        let mut attributes = perf_event_attr {
            type_: PERF_TYPE_TRACEPOINT,
            size: PERF_ATTR_SIZE_VER0,
            config: id.trim().parse().unwrap(),
            ..Default::default()
        };
        // SAFETY: the attributes are as long as they say, and the new descriptor has no other owner.
        unsafe {
            let descriptor = perf_event_open(&mut attributes, pid as i32, -1, -1, 0);
            assert!(descriptor >= 0, "{}", std::io::Error::last_os_error());
            Self(File::from_raw_fd(descriptor))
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
