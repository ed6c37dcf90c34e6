//! `fsynctop demo`: a throwaway server, loaded and watched.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};

use crate::{
    app::{Run, console},
    commands::shared::{LoadSettings, TourControl, ViewSettings, Watching},
    host::{Invoker, Process, StatSource},
    lab::demo::{Shop, SimulatedDisk, Speed, Volume, throwaway, throwaway::Throwaway},
    model::Chapter,
    mysql::Connector,
    pipeline::{DeepSettings, Subject},
    trace::Hook,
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
        settings.load.shape.clients = Chapter::Napkin.clients();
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
    let Some(Started { connector, simulated_disk, tour }) = started.transpose()? else {
        return Ok(());
    };
    let counters = |volume: Volume| -> StatSource { Arc::new(move || Some(volume.stat())) };
    let process = server.pid().and_then(Process::find);
    let subject = Subject {
        connector: Some(connector),
        process,
        no_ebpf: settings.no_ebpf,
        hook: settings.hook,
        deep: settings.deep,
        is_unattended: false,
        simulated_counters: simulated_disk.clone().filter(|_| settings.is_tour).map(counters),
        simulated_disk,
    };
    let demo_directory = Some(server.directory().into());
    Watching {
        subject,
        view: settings.view,
        load: settings.load,
        starts_load: true,
        demo_directory,
        tour,
        sinks,
    }
    .run(run)
    .await
}

struct Started {
    connector: Connector,
    simulated_disk: Option<Volume>,
    tour: Option<TourControl>,
}

async fn start(server: &mut Throwaway, settings: &DemoSettings) -> Result<Started> {
    server.initialise().await?;
    let (mut command, owner) = (server.server_command(), Invoker::current());
    let latency = settings.disk_latency.or(settings.is_tour.then_some(TOUR_DISK_LATENCY));
    let disk = latency.map(|_| SimulatedDisk::under(&mut command, &server.datadir(), &owner));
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
    // Nobody watches the server being set up, so the disk is slowed only afterwards.
    let simulated_disk = disk.map(|disk| {
        let volume = Volume::new(Speed::without_limits(Duration::ZERO));
        disk.serve(volume.clone(), owner);
        volume
    });
    let connector = server.await_login().await?;
    let shop = match settings.is_tour {
        true => Some(Shop::set_up(server).await.context("cannot set up the tour's shop")?),
        false => None,
    };
    if let Some((volume, latency)) = simulated_disk.as_ref().zip(latency) {
        volume.set(Speed::without_limits(latency));
    }
    let tour = shop.map(|shop| TourControl::new(shop, simulated_disk.clone()));
    Ok(Started { connector, simulated_disk, tour })
}
