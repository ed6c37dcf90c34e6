//! What the machine says of the server's process, at each cut.

use crate::{
    host::{HostScanner, Mounts, OrLog, Process, Usage},
    model::{Interval, Layout, MountLevels, Sightings, Signals},
};

pub struct HostSampler {
    mounts: Mounts,
    usage: Usage,
    scanner: Option<HostScanner>,
}

#[derive(Default)]
pub struct HostFigures {
    pub mounts: Vec<MountLevels>,
    pub signals: Signals,
    pub sightings: Sightings,
}

impl HostSampler {
    pub fn new() -> Self {
        let scanner = HostScanner::start().or_log("start the scanner");
        Self { mounts: Mounts::default(), usage: Usage::default(), scanner }
    }

    /// Mounts are matched to the files that were synced, so they are of use only when tracing.
    pub fn read(&mut self, server: &Process, is_traced: bool) -> HostFigures {
        HostFigures {
            mounts: if is_traced { self.mounts.read(server) } else { Vec::new() },
            signals: self.usage.read(server),
            sightings: self.scanner.as_ref().map(HostScanner::latest).unwrap_or_default(),
        }
    }

    /// What it finds is in a later interval.
    pub fn look_into(&self, interval: &Interval, server: Process, layout: &Layout) {
        if let Some(scanner) = &self.scanner {
            scanner.ask(server, layout.clone(), interval.suspicions());
        }
    }
}
