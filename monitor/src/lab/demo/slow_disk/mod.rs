//! A FUSE view of a directory in which a closure decides how each sync goes.
//!
//! The tests include this module by path, so it imports nothing else of the program.

mod nodes;
mod passthrough;

use std::{
    ffi::CString,
    fs::File,
    io,
    os::fd::{AsRawFd, OwnedFd},
    path::Path,
};

use fuser::{Config, Session, SessionACL};
use nodes::Nodes;
use passthrough::{OnSync, Passthrough};
use rustix::mount::{MountFlags, mount};

pub struct SlowDisk {
    device: OwnedFd,
    backing: OwnedFd,
}

impl SlowDisk {
    pub fn new(backing: OwnedFd) -> io::Result<Self> {
        Ok(Self {
            device: File::options().read(true).write(true).open("/dev/fuse")?.into(),
            backing,
        })
    }

    /// Mounts when called. It makes one system call, so it is safe between fork and exec.
    pub fn mounter(&self, at: &Path) -> io::Result<impl Fn() -> io::Result<()> + use<>> {
        let device = self.device.as_raw_fd();
        let options = CString::new(format!(
            "fd={device},rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions"
        ))?;
        let at = CString::new(at.as_os_str().as_encoded_bytes())?;
        let flags = MountFlags::NOSUID | MountFlags::NODEV;
        Ok(move || Ok(mount(c"fsynctop", &*at, c"fuse", flags, &*options)?))
    }

    /// Answers the mount, with this thread's permissions, until it goes away.
    pub fn serve(self, on_sync: OnSync) -> io::Result<()> {
        let mut config = Config::default();
        config.n_threads = Some(2);
        let filesystem = Passthrough { nodes: Nodes::new(self.backing), on_sync };
        Session::from_fd(filesystem, self.device, SessionACL::All, config)?.run()
    }
}
