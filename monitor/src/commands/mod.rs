//! One file for each command. Each takes plain settings, and none imports another.

pub mod compare;
pub mod demo;
pub mod disk;
pub mod doctor;
pub mod load;
pub mod predict;
pub mod replay;
pub mod shared;
pub mod sweep;
pub mod tune;
pub mod watch;

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    app::{Run, console},
    commands::shared::ConnectionSettings,
};

pub enum Command {
    Watch(watch::WatchSettings),
    Demo(demo::DemoSettings),
    Load(load::LoadRunSettings),
    Predict(predict::PredictSettings),
    Tune(tune::TuneSettings),
    Sweep(sweep::SweepSettings),
    Disk(disk::DiskSettings),
    Replay(replay::ReplaySettings),
    Compare(compare::CompareSettings),
    Doctor(ConnectionSettings),
    /// A shell's script, which the command line has made of its own definition.
    Completions(String),
    ManPages {
        directory: PathBuf,
        definition: Box<clap::Command>,
    },
}

impl Command {
    pub async fn run(self, run: Run) -> Result<()> {
        match self {
            Self::Watch(settings) => watch::run(settings, run).await,
            Self::Demo(settings) => demo::run(settings, run).await,
            Self::Load(settings) => load::run(settings, run).await,
            Self::Predict(settings) => predict::run(settings, run).await,
            Self::Tune(settings) => tune::run(settings, run).await,
            Self::Sweep(settings) => sweep::run(settings, run).await,
            Self::Disk(settings) => disk::run(settings, run).await,
            Self::Replay(settings) => replay::run(settings, run).await,
            Self::Compare(settings) => compare::run(&settings, &run),
            Self::Doctor(settings) => doctor::run(settings, run).await,
            Self::Completions(script) => console::print(&script),
            Self::ManPages { directory, definition } => {
                Ok(clap_mangen::generate_to(definition.disable_help_subcommand(true), directory)?)
            }
        }
    }
}
