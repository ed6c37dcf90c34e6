//! The demo's slow disk: a FUSE mount over the data directory that only the server sees.

use std::{fs::File, io, os::unix::process::CommandExt, path::Path, process::Command, sync::Arc};

use super::{Volume, slow_disk::SlowDisk};
use crate::{host, host::Invoker};

pub struct SimulatedDisk(SlowDisk);

impl SimulatedDisk {
    /// Makes `command` mount the disk in a namespace of its own, which ends with its process.
    pub fn under(command: &mut Command, directory: &Path, owner: &Invoker) -> io::Result<Self> {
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
        Ok(Self(disk))
    }

    /// To be called once the command has been spawned. A sync sleeps, and writes nothing out.
    pub fn serve(self, volume: Volume, owner: Invoker) {
        std::thread::spawn(move || {
            owner.assume_on_this_thread()?;
            self.0.serve(Arc::new(move |_, bytes| {
                volume.sync(bytes);
                Ok(())
            }))
        });
    }
}
