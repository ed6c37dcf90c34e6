//! The outputs that get every report as it is made, whatever the terminal is doing.

mod exporter;
mod logger;
mod recorder;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Result;
use exporter::Exporter;
use logger::Logger;
use recorder::Recorder;

use crate::model::{Notice, Report};

#[derive(Clone)]
pub struct TapSettings {
    pub record: Option<PathBuf>,
    pub metrics_listen: Option<SocketAddr>,
}

#[derive(Default)]
pub struct Taps {
    recorder: Option<Recorder>,
    exporter: Option<Exporter>,
    logger: Logger,
}

impl Taps {
    /// `say` is for a problem that shows only after the last report.
    pub fn open(settings: &TapSettings, say: fn(&Notice)) -> Result<Self> {
        let record = |path| Recorder::create(path, say);
        Ok(Self {
            exporter: settings.metrics_listen.map(Exporter::listen).transpose()?,
            recorder: settings.record.as_deref().map(record).transpose()?,
            logger: Logger::default(),
        })
    }

    /// Never waits.
    pub fn feed(&mut self, report: &Report) {
        self.logger.add(report);
        if let Some(recorder) = &mut self.recorder {
            recorder.record(report);
        }
        if let Some(exporter) = &self.exporter {
            exporter.add(report);
        }
    }

    pub fn problem(&self) -> Option<Notice> {
        self.recorder.as_ref()?.problem()
    }
}
