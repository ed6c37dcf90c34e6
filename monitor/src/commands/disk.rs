//! `fsynctop disk`: what a disk can sync, alone and in parallel.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};

use crate::{
    app::{Format, Progress, Run, console},
    host,
    lab::disk::{Pattern, Scratch, WRITERS},
    output::{
        disk,
        disk::{DiskStepLine, DiskSummaryLine},
    },
    wording,
    wording::units,
};

pub struct DiskSettings {
    pub directory: PathBuf,
    /// For each step.
    pub duration: Duration,
    pub direct: bool,
}

pub async fn run(settings: DiskSettings, run: Run) -> Result<()> {
    let name = settings.directory.display();
    ensure!(
        settings.directory.is_dir(),
        "{name} is not a directory: name one on the disk to measure"
    );
    if host::is_in_memory(&settings.directory) {
        console::say(&format!(
            "{name} is on tmpfs, where a sync does nothing: these figures describe no disk"
        ));
    }
    let steps = (Pattern::ALL.len() * WRITERS.len()) as u32;
    run.obtain_consent(&wording::consent::disk(&settings.directory, settings.duration * steps))?;
    run.shutdown.catch_signals().await?;

    let scratch = Scratch::new(&settings.directory, settings.direct)?;
    if run.format != Format::Json {
        console::print(&disk::heading())?;
    }
    let (progress, interrupted) = (Progress::new(steps), run.shutdown.subscribe());
    let mut steps = Vec::new();
    for pattern in Pattern::ALL {
        for writers in WRITERS {
            progress.begin(&format!(
                "{}, {}",
                pattern.name(),
                units::counted(writers.into(), "writer")
            ));
            let step = scratch.measure(pattern, writers, settings.duration, &interrupted)?;
            ensure!(!*interrupted.borrow(), "interrupted");
            progress.done(|| run.print(&DiskStepLine::new(&step), &disk::row(&step)))?;
            steps.push(step);
        }
    }
    drop(progress);
    run.print(&DiskSummaryLine::new(&steps), &disk::conclusion(&steps, scratch.device.as_ref()))
}
