//! `fsynctop demo`: a throwaway server, loaded and watched.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};

use crate::{
    app::{Run, console},
    commands::shared::{LoadSettings, ViewSettings, Watching},
    host::{Invoker, Process},
    lab::demo::{SimulatedDisk, throwaway, throwaway::Throwaway},
    mysql::Connector,
    pipeline::{DeepSettings, Subject},
    trace::Hook,
    ui::TOUR,
};

/// About what a cloud volume takes.
const TOUR_DISK_LATENCY: Duration = Duration::from_millis(4);

pub struct DemoSettings {
    pub server_binary: Option<PathBuf>,
    pub disk_latency: Option<Duration>,
    pub is_tour: bool,
    pub no_ebpf: bool,
    pub hook: Option<Hook>,
    pub deep: DeepSettings,
    pub view: ViewSettings,
    pub load: LoadSettings,
}

pub async fn run(mut settings: DemoSettings, run: Run) -> Result<()> {
    if settings.is_tour {
        settings.load.shape.clients = TOUR[0].clients;
    }
    let binary = settings.server_binary.clone().map_or_else(throwaway::find_binary, Ok)?;
    settings.view.confirm_limits(&run)?;
    run.shutdown.catch_signals().await?;
    let sinks = settings.view.open_sinks()?;
    let mut server = Throwaway::new(&binary, Invoker::current())?;
    console::say(&format!(
        "starting a throwaway {} in {}",
        binary.display(),
        server.directory().display()
    ));
    let started = run.shutdown.unless_requested(start(&mut server, &settings)).await;
    let Some((connector, simulated_disk)) = started.transpose()? else { return Ok(()) };
    let process = server.pid().and_then(Process::find);
    let subject = Subject {
        connector: Some(connector),
        process,
        no_ebpf: settings.no_ebpf,
        hook: settings.hook,
        deep: settings.deep,
        is_unattended: false,
        simulated_disk,
    };
    let demo_directory = Some(server.directory().into());
    Watching {
        subject,
        view: settings.view,
        load: settings.load,
        starts_load: true,
        demo_directory,
        is_tour: settings.is_tour,
        sinks,
    }
    .run(run)
    .await
}

/// Also returns the latency of the simulated disk, if there is one.
async fn start(
    server: &mut Throwaway,
    settings: &DemoSettings,
) -> Result<(Connector, Option<Duration>)> {
    server.initialise().await?;
    let (mut command, owner) = (server.server_command(), Invoker::current());
    let latency = settings.disk_latency.or(settings.is_tour.then_some(TOUR_DISK_LATENCY));
    let disk = latency
        .map(|latency| SimulatedDisk::under(&mut command, &server.datadir(), latency, &owner));
    let disk = match disk.transpose() {
        Ok(disk) => disk,
        Err(error) if settings.disk_latency.is_none() => {
            console::say(&format!(
                "FUSE is not available ({error}): the tour runs on the real disk"
            ));
            None
        }
        Err(error) => {
            bail!("--disk-latency needs /dev/fuse and the right to mount ({error}): run with sudo")
        }
    };
    server.start(command)?;
    let Some(disk) = disk else { return Ok((server.await_login().await?, None)) };
    disk.serve(owner);
    Ok((server.await_login().await?, latency))
}
