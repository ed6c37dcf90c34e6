//! `fsynctop demo`: a throwaway server, loaded and watched.

use std::time::Duration;

use anyhow::{Result, bail};

use super::{Run, connect::Subject, console, taps::Taps, watch::Watch};
use crate::{
    cli::{self, DemoArgs, Format},
    host::{Invoker, Process},
    server::{
        Connector,
        throwaway::{self, Throwaway},
    },
    storage::SimulatedDisk,
    ui::TOUR,
};

/// About what a cloud volume takes.
const TOUR_DISK_LATENCY: Duration = Duration::from_millis(4);

pub async fn run(mut args: DemoArgs, run: Run) -> Result<()> {
    if args.tour {
        if run.format != Format::Tui {
            cli::usage_error("--tour is advanced by key, and so needs a terminal");
        }
        args.load.load.clients = Some(TOUR[0].clients);
    }
    let binary = args.server_binary.clone().map_or_else(throwaway::find_binary, Ok)?;
    run.shutdown.catch_signals().await?;
    let taps = Taps::open(&args.view)?;
    let mut server = Throwaway::new(&binary, Invoker::current())?;
    console::say(&format!(
        "starting a throwaway {} in {}",
        binary.display(),
        server.directory().display()
    ));
    let started = run.shutdown.unless_requested(start(&mut server, &args)).await;
    let Some((connector, simulated_disk)) = started.transpose()? else { return Ok(()) };
    let process = server.pid().and_then(Process::find);
    let subject = Subject {
        connector: Some(connector),
        process,
        no_ebpf: args.no_ebpf,
        is_unattended: false,
        simulated_disk,
    };
    let demo_directory = Some(server.directory().into());
    Watch {
        subject,
        view: args.view,
        load: args.load,
        start_load: true,
        demo_directory,
        is_tour: args.tour,
        taps,
    }
    .run(run)
    .await
}

/// Also returns the latency of the simulated disk, if there is one.
async fn start(server: &mut Throwaway, args: &DemoArgs) -> Result<(Connector, Option<Duration>)> {
    server.initialise().await?;
    let (mut command, owner) = (server.server_command(), Invoker::current());
    let latency = args.disk_latency.or(args.tour.then_some(TOUR_DISK_LATENCY));
    let disk = latency
        .map(|latency| SimulatedDisk::under(&mut command, &server.datadir(), latency, &owner));
    let disk = match disk.transpose() {
        Ok(disk) => disk,
        Err(error) if args.disk_latency.is_none() => {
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
    let latency = latency.filter(|_| disk.is_some());
    if let Some(disk) = disk {
        disk.serve(owner);
    }
    Ok((server.await_login().await?, latency))
}
