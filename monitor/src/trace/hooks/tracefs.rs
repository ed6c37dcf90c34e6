//! Makes tracefs available for the moment of attaching.

use std::{fs, io, path::Path};

use anyhow::{Context, Result, bail, ensure};
use rustix::mount::{MountFlags, mount};

use crate::{host, trace::records::SYSCALL_VALUE_OFFSET};

const MOUNT_POINTS: [&str; 2] = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"];

/// Runs `work` with tracefs mounted: if need be in a namespace that ends with the call, since a
/// lasting one would keep the host's mounts busy.
pub fn with_tracefs<T: Send>(work: impl FnOnce(&Path) -> Result<T> + Send) -> Result<T> {
    for point in MOUNT_POINTS.map(Path::new) {
        match fs::read_dir(point.join("events")) {
            Ok(_) => return work(point),
            Err(error)
                if error.kind() == io::ErrorKind::PermissionDenied && point == MOUNT_POINTS[0] =>
            {
                bail!("{} is not readable: use sudo, or add CAP_DAC_READ_SEARCH", point.display())
            }
            Err(_) => {}
        }
    }
    let point = MOUNT_POINTS[0];
    host::on_scratch_thread(|| {
        let mounted = host::enter_private_mount_namespace()
            .and_then(|()| mount("tracefs", point, "tracefs", MountFlags::empty(), None));
        if let Err(error) = mounted {
            bail!(
                "tracefs is not mounted, and mounting it failed ({error}): run `sudo mount -t \
                 tracefs tracefs {point}`, or add CAP_SYS_ADMIN"
            );
        }
        work(point.as_ref())
    })
}

/// That of a syscall's tracepoint, if it is laid out as the probe expects.
pub fn tracepoint_id(tracefs: &Path, name: &str) -> Result<u64> {
    let directory = tracefs.join("events/syscalls").join(name);
    let format = fs::read_to_string(directory.join("format")).with_context(|| {
        format!("the kernel has no {name} tracepoint: it needs CONFIG_FTRACE_SYSCALLS=y")
    })?;
    let is_read = |line: &&str| [" fd;", " start;", " ret;"].iter().any(|name| line.contains(name));
    let field = format.lines().find(is_read);
    ensure!(
        field.is_some_and(|field| field.contains(&format!("offset:{SYSCALL_VALUE_OFFSET};"))),
        "this kernel lays out {name} in a way that the probe does not know: use --no-ebpf"
    );
    Ok(fs::read_to_string(directory.join("id"))?.trim().parse()?)
}
