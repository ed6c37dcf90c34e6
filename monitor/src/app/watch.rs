//! `fsynctop`: watch a server, with or without the built-in load.

use std::{future::pending, path::PathBuf, time::Duration};

use anyhow::Result;

use super::{
    Run,
    connect::Subject,
    controls::{Controls, LoadControl, SettingsControl},
    engine::Schedule,
    live,
    monitor::Monitor,
    printer::Printer,
    taps::Taps,
};
use crate::{
    cli::{self, CountedLoadArgs, Format, ViewArgs, WatchArgs},
    lab::load::{Load, Meter},
};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(1);

/// What `watch` and `demo` have in common.
pub struct Watch {
    pub subject: Subject,
    pub view: ViewArgs,
    pub load: CountedLoadArgs,
    /// The user has agreed to it, or the server is the demo's.
    pub start_load: bool,
    pub demo_directory: Option<PathBuf>,
    pub is_tour: bool,
    pub taps: Taps,
}

pub async fn run(args: WatchArgs, run: Run) -> Result<()> {
    if args.load.transactions.is_some() && !args.start_load {
        cli::usage_error("--transactions limits the built-in load: add --load");
    }
    let mut subject = match args.no_sql {
        true => Subject::without_sql(&args.connection)?,
        false => Subject::from_flags(&args.connection)?.0,
    };
    subject.is_unattended = args.view.metrics_listen.is_some();
    if let Some(connector) = subject.connector.clone().filter(|_| args.start_load) {
        super::load::obtain_consent(
            &args.load.load.destination(connector),
            args.load.load.shape(),
            &run,
        )
        .await?;
    }
    run.shutdown.catch_signals().await?;
    let taps = Taps::open(&args.view)?;
    Watch {
        subject,
        view: args.view,
        load: args.load,
        start_load: args.start_load,
        demo_directory: None,
        is_tour: false,
        taps,
    }
    .run(run)
    .await
}

impl Watch {
    pub async fn run(self, run: Run) -> Result<()> {
        let meter = Meter::default();
        let Some(connector) = self.subject.connector.clone() else {
            return self.observe(None, meter, &run).await;
        };
        let destination = self.load.load.destination(connector.clone());
        let settings =
            SettingsControl::new(connector, run.shutdown.clone(), self.demo_directory.clone());
        let load = Load::new(destination.clone(), meter.clone(), run.shutdown.subscribe())?;
        let has_consent = self.start_load || run.yes;
        let control = LoadControl {
            load: load.clone(),
            meter: meter.clone(),
            destination,
            shape: self.load.load.shape(),
            has_consent,
        };
        let outcome = self.observe(Some(Controls { load: control, settings }), meter, &run).await;
        super::load::clean_up(&load, outcome).await
    }

    async fn observe(self, controls: Option<Controls>, meter: Meter, run: &Run) -> Result<()> {
        let started = controls
            .as_ref()
            .filter(|_| self.start_load)
            .map(|it| (it.load.load.clone(), it.load.shape));
        if let Some((load, shape)) = &started {
            load.prepare(*shape).await?;
        }
        let schedule = Schedule {
            interval: self.view.interval.unwrap_or(DEFAULT_INTERVAL),
            duration: self.view.duration,
        };
        let mut monitor = Monitor::start(self.subject, schedule, meter, self.taps).await?;
        if let Some((load, shape)) = &started {
            load.run(*shape, self.load.transactions).await?;
            monitor.handle().mark(shape.to_string()).await;
        }
        if run.format != Format::Tui {
            let load = started.map(|(load, _)| load);
            let printer =
                print_until_done(&mut monitor, load.as_ref(), self.view.duration, run).await;
            monitor.close().await;
            return printer?.summary();
        }
        let mut view = self.view.look.view(monitor.context.clone());
        if self.is_tour {
            view.begin_tour();
        }
        if let Some((controls, duration)) = controls.as_ref().zip(self.view.duration) {
            controls.load.load.stop_after(duration)?;
        }
        let end = time_is_up(self.view.duration, run);
        let outcome = live::show(&mut monitor, controls, view, end).await;
        monitor.close().await;
        outcome
    }
}

async fn time_is_up(duration: Option<Duration>, run: &Run) {
    let timer = async {
        match duration {
            Some(duration) => tokio::time::sleep(duration).await,
            None => pending().await,
        }
    };
    run.shutdown.unless_requested(timer).await;
}

/// Prints intervals until the time is up, a signal comes or the load ends.
pub async fn print_until_done(
    monitor: &mut Monitor,
    load: Option<&Load>,
    duration: Option<Duration>,
    run: &Run,
) -> Result<Printer> {
    let mut printer = Printer::start(run.format, &monitor.context)?;
    // On a thread of its own, the end comes even while the output is blocked.
    let (load, engine, run) = (load.cloned(), monitor.handle(), run.clone());
    let (announce, mut ended) = tokio::sync::oneshot::channel();
    crate::host::spawn_runtime("ending", async move {
        let outcome = match &load {
            Some(load) => {
                let mut endings = load.endings();
                tokio::select! {
                    () = time_is_up(duration, &run) => load.stop().await,
                    ending = endings.next() => ending,
                }
            }
            None => {
                time_is_up(duration, &run).await;
                Ok(())
            }
        };
        let _ = announce.send(outcome);
        engine.finish().await;
    })?;
    while let Some(report) = monitor.next().await {
        printer.interval(&report)?;
    }
    if let Ok(Err(error)) = ended.try_recv() {
        printer.summary()?;
        return Err(error);
    }
    Ok(printer)
}
