//! The outputs that get every report as it is made, whatever the terminal is doing.

mod exporter;
mod folder;
mod logger;
mod recorder;
mod store;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Result;
use exporter::Exporter;
pub use folder::{FolderSettings, Loss, Retention};
use logger::Logger;
use recorder::Recorder;

use crate::model::{Notice, Report};

#[derive(Clone)]
pub struct SinkSettings {
    pub record: Option<PathBuf>,
    pub record_directory: Option<FolderSettings>,
    pub metrics_listen: Option<SocketAddr>,
}

impl SinkSettings {
    pub fn are_wanted(&self) -> bool {
        self.record.is_some() || self.record_directory.is_some() || self.metrics_listen.is_some()
    }
}

#[derive(Default)]
pub struct Sinks {
    recorder: Option<Recorder>,
    exporter: Option<Exporter>,
    logger: Logger,
    /// A replay can wait for the recorder, as a live run cannot.
    pub may_wait: bool,
}

impl Sinks {
    /// `say` is for a problem that shows only after the last report.
    pub fn open(settings: &SinkSettings, say: fn(&Notice)) -> Result<Self> {
        Ok(Self {
            exporter: settings.metrics_listen.map(Exporter::listen).transpose()?,
            recorder: match (&settings.record, &settings.record_directory) {
                (Some(file), _) => Some(Recorder::to_file(file, say)?),
                (_, Some(folder)) => Some(Recorder::to_directory(folder, say)?),
                (None, None) => None,
            },
            ..Self::default()
        })
    }

    pub fn feed(&mut self, report: &Report) {
        self.logger.add(report);
        match &mut self.recorder {
            Some(recorder) if self.may_wait => recorder.record_patiently(report),
            Some(recorder) => recorder.record(report),
            None => {}
        }
        if let Some(exporter) = &self.exporter {
            exporter
                .add(report, self.recorder.as_ref().map(|recorder| recorder.problem().is_none()));
        }
    }

    /// Says so if the recording lacks its end.
    pub fn finish(&mut self) -> Option<Notice> {
        self.recorder.as_mut()?.finish()
    }

    pub fn problem(&self) -> Option<Notice> {
        self.recorder.as_ref()?.problem()
    }
}
