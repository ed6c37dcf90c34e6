//! What `fsynctop` and `fsynctop demo` share: a monitor, its output, and the load if there is one.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;

use super::{
    LoadSettings, ViewSettings, clean_up,
    controls::{Controls, LoadControl, SettingsControl, TourControl},
    live, print_until_done,
};
use crate::{
    app::{Format, Run},
    lab::load::{Load, Meter},
    model::Mark,
    pipeline::{Monitor, Schedule, Sinks, Subject},
};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Watching {
    pub subject: Subject,
    pub view: ViewSettings,
    pub load: LoadSettings,
    /// The user has agreed to it, or the server is the demo's.
    pub starts_load: bool,
    pub demo_directory: Option<PathBuf>,
    pub tour: Option<TourControl>,
    pub sinks: Sinks,
}

impl Watching {
    pub async fn run(mut self, run: Run) -> Result<()> {
        let meter = Meter::default();
        let Some(connector) = self.subject.connector.clone() else {
            return self.observe(None, meter, &run).await;
        };
        let destination = self.load.destination(connector.clone());
        let load = Load::new(destination.clone(), meter.clone(), run.shutdown.subscribe())?;
        let controls = Controls {
            load: LoadControl {
                load: load.clone(),
                meter: meter.clone(),
                destination,
                shape: self.load.shape,
                has_consent: self.starts_load || run.yes,
            },
            settings: SettingsControl::new(
                connector,
                run.shutdown.clone(),
                self.demo_directory.clone(),
            ),
            tour: self.tour.take(),
        };
        let outcome = self.observe(Some(controls), meter, &run).await;
        clean_up::remove_load(&load, outcome).await
    }

    async fn observe(self, controls: Option<Controls>, meter: Meter, run: &Run) -> Result<()> {
        let load = controls.as_ref().map(|controls| controls.load.load.clone());
        let started_load = if self.starts_load { load.as_ref() } else { None };
        let (shape, duration) = (self.load.shape, self.view.duration);

        // The table is made before the first interval, which would otherwise count its syncs.
        if let Some(load) = started_load {
            load.prepare(shape).await?;
        }
        let mut schedule = Schedule::new(self.view.interval.unwrap_or(DEFAULT_INTERVAL), duration);
        schedule.pause_threshold = self.view.pause_threshold.unwrap_or(schedule.pause_threshold);
        let mut monitor = Monitor::start(self.subject, schedule, meter, self.sinks).await?;
        if let Some(load) = started_load {
            load.run(shape, self.load.transactions).await?;
            monitor.handle().mark(Mark::Load(shape)).await;
        }

        if run.format != Format::Tui {
            let printer = print_until_done(&mut monitor, started_load, duration, run).await;
            monitor.close().await;
            return printer?.summary();
        }
        let mut view = self.view.open_view(monitor.context.clone());
        if controls.as_ref().is_some_and(|controls| controls.tour.is_some()) {
            view.begin_tour();
        }
        if let Some((load, duration)) = load.zip(duration) {
            load.stop_after(duration)?;
        }
        let end = run.shutdown.requested_or_after(duration);
        let outcome = live::show(&mut monitor, controls, view, end).await;
        monitor.close().await;
        outcome
    }
}
