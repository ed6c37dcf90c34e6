//! The outputs that get every report as it is made, whatever the terminal is doing.

mod exporter;
mod recorder;
mod spool;

use anyhow::Result;

use crate::{cli::ViewArgs, model::Report};
use exporter::Exporter;
use recorder::Recorder;

#[derive(Default)]
pub struct Taps {
    recorder: Option<Recorder>,
    exporter: Option<Exporter>,
}

impl Taps {
    pub fn open(args: &ViewArgs) -> Result<Self> {
        Ok(Self {
            exporter: args.metrics_listen.map(Exporter::listen).transpose()?,
            recorder: args.record.as_deref().map(Recorder::create).transpose()?,
        })
    }

    /// Never waits.
    pub fn feed(&mut self, report: &Report) {
        self.recorder.iter_mut().for_each(|recorder| recorder.record(report));
        self.exporter.iter().for_each(|exporter| exporter.add(report));
    }

    pub fn problem(&self) -> Option<String> {
        self.recorder.as_ref()?.problem()
    }
}
