//! What the machine says of the server's process, at each cut.

use crate::{
    host::{Lookout, Mounts, OrLog, Process, Usage},
    model::{Interval, Layout, MountLevels, Sightings, Signals},
};

pub struct Surroundings {
    mounts: Mounts,
    usage: Usage,
    lookout: Option<Lookout>,
}

#[derive(Default)]
pub struct HostFigures {
    pub mounts: Vec<MountLevels>,
    pub signals: Signals,
    pub sightings: Sightings,
}

impl Surroundings {
    pub fn new() -> Self {
        let lookout = Lookout::start().or_log("start the lookout");
        Self { mounts: Mounts::default(), usage: Usage::default(), lookout }
    }

    /// Mounts are matched to the files that were synced, so they are of use only when tracing.
    pub fn read(&mut self, server: &Process, is_traced: bool) -> HostFigures {
        HostFigures {
            mounts: if is_traced { self.mounts.read(server) } else { Vec::new() },
            signals: self.usage.read(server),
            sightings: self.lookout.as_ref().map(Lookout::latest).unwrap_or_default(),
        }
    }

    /// What it finds is in a later interval.
    pub fn look_into(&self, interval: &Interval, server: Process, layout: &Layout) {
        if let Some(lookout) = &self.lookout {
            lookout.ask(server, layout.clone(), interval.suspicions());
        }
    }
}
