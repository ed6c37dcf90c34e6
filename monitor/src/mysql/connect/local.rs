//! A server's process on this machine, followed through restarts.

use std::path::PathBuf;

use crate::host::{FileId, Process};

#[derive(Clone, Debug)]
pub struct LocalServer {
    pub process: Process,
    /// The user has named it, and so trusts its owner.
    pub is_chosen: bool,
    pub owner: Option<u32>,
    datadir: Option<FileId>,
    /// Where it leads to that directory for us too, as it does not in another container.
    datadir_path: Option<PathBuf>,
}

impl LocalServer {
    pub fn new(process: Process) -> Self {
        let (datadir, owner) = (process.working_directory(), owner_of(&process));
        let datadir_path = process.path("cwd").read_link().ok();
        let datadir_path = datadir_path.filter(|path| FileId::of(path).ok() == datadir);
        Self { process, is_chosen: false, datadir, datadir_path, owner }
    }

    pub fn chosen(process: Process) -> Self {
        Self { is_chosen: true, ..Self::new(process) }
    }

    pub fn was_inspected(&self) -> bool {
        self.datadir.is_some()
    }

    /// The process, or else the server that now works in its data directory as the same user.
    pub fn current(&self) -> Option<Process> {
        if self.process.is_alive() {
            return Some(self.process.clone());
        }
        if !self.was_inspected() || !self.process.is_named_like_a_server() {
            return None;
        }
        // A restore from a backup puts a new directory in the place of the old.
        let replaced = self.datadir_path.as_ref().and_then(|path| FileId::of(path).ok());
        Process::servers().into_iter().find(|server| {
            let datadir = server.working_directory();
            let is_ours = datadir.is_some() && [self.datadir, replaced].contains(&datadir);
            is_ours && owner_of(server) == self.owner
        })
    }
}

fn owner_of(process: &Process) -> Option<u32> {
    process.status_number("status", "Uid")
}
