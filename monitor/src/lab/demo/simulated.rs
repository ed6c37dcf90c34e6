//! The demo's slow disk: a FUSE mount over the data directory that only the server sees.

use std::{
    fs::File, io, os::unix::process::CommandExt, path::Path, process::Command, sync::Arc,
    time::Duration,
};

use super::slow_disk::SlowDisk;
use crate::{host, host::Invoker};

pub struct SimulatedDisk {
    disk: SlowDisk,
    latency: Duration,
}

impl SimulatedDisk {
    /// Makes `command` mount the disk in a namespace of its own, which ends with its process.
    pub fn under(
        command: &mut Command,
        directory: &Path,
        latency: Duration,
        owner: &Invoker,
    ) -> io::Result<Self> {
        host::on_scratch_thread(host::enter_private_mount_namespace)?;
        let disk = SlowDisk::new(owner.run(|| File::open(directory))?.into())?;
        let mount = disk.mounter(directory)?;
        // SAFETY: the closure makes only system calls.
        unsafe {
            command.pre_exec(move || {
                host::enter_private_mount_namespace()?;
                mount()
            })
        };
        Ok(Self { disk, latency })
    }

    /// To be called once the command has been spawned. A sync sleeps, and writes nothing out.
    pub fn serve(self, owner: Invoker) {
        let Self { disk, latency } = self;
        std::thread::spawn(move || {
            owner.assume_on_this_thread()?;
            disk.serve(Arc::new(move |_| {
                std::thread::sleep(latency);
                Ok(())
            }))
        });
    }
}
