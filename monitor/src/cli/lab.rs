//! The flags of the commands that experiment.

use std::{path::PathBuf, time::Duration};

use clap::{Args, value_parser};

use super::{
    connection::ConnectionArgs,
    load::{CountedLoadArgs, LoadArgs},
    values,
};
use crate::{
    commands::{
        disk::DiskSettings, load::LoadRunSettings, sweep::SweepSettings, tune::TuneSettings,
    },
    lab::{sweep::Axis, tune::Goal},
    mysql::Endpoint,
};

const DEFAULT_LOAD_DURATION: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct LoadCommandArgs {
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    load: CountedLoadArgs,
    /// Stop after this long [default: 10s]
    #[arg(long, value_name = "D", value_parser = values::duration, help_heading = "Load")]
    duration: Option<Duration>,
    /// Run this long before measuring
    #[arg(long, value_name = "D", value_parser = values::duration, conflicts_with = "transactions",
        help_heading = "Load")]
    warmup: Option<Duration>,
    /// Time between progress lines
    #[arg(long, value_name = "D", default_value = "1s", value_parser = values::interval,
        help_heading = "Load")]
    interval: Duration,
}

#[derive(Args)]
pub struct TuneArgs {
    /// What to seek [default: throughput; with --observe, syncs]
    #[arg(long)]
    goal: Option<Goal>,
    /// The replica to watch for --goal replica, with the same login; it is only read
    #[arg(long, value_name = "HOST[:PORT]|SOCKET", value_parser = values::endpoint,
        required_if_eq("goal", "replica"))]
    replica: Option<Endpoint>,
    /// Add no load: try small delays on the server's own traffic
    #[arg(long)]
    observe: bool,
    /// Leave the recommended setting in force
    #[arg(long)]
    apply: bool,
    /// The most time for all trials; it stops sooner once the answer is clear
    #[arg(long, value_name = "D", default_value = "2m", value_parser = values::budget)]
    budget: Duration,
    /// Only put back what a killed run left changed
    #[arg(long, conflicts_with_all = ["goal", "replica", "observe", "apply", "budget"])]
    pub restore: bool,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    load: LoadArgs,
}

#[derive(Args)]
pub struct SweepArgs {
    /// What to vary
    axis: Axis,
    /// The steps, such as 1,2,4
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    values: Vec<u32>,
    /// Time for each step
    #[arg(long, value_name = "D", default_value = "3s", value_parser = values::duration)]
    duration: Duration,
    /// Unmeasured time before each step [default: a fifth of --duration]
    #[arg(long, value_name = "D", value_parser = values::duration)]
    warmup: Option<Duration>,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    load: LoadArgs,
}

#[derive(Args)]
pub struct DiskArgs {
    /// A directory on the disk to measure
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Time for each of the 14 steps
    #[arg(long, value_name = "D", default_value = "2s", value_parser = values::duration)]
    duration: Duration,
    /// Write with O_DIRECT
    #[arg(long)]
    direct: bool,
}

impl LoadCommandArgs {
    pub fn settings(self) -> LoadRunSettings {
        let is_timed = self.load.transactions.is_none();
        LoadRunSettings {
            connection: self.connection.settings(),
            load: self.load.settings(),
            duration: is_timed.then(|| self.duration.unwrap_or(DEFAULT_LOAD_DURATION)),
            warmup: self.warmup,
            interval: self.interval,
        }
    }
}

impl TuneArgs {
    pub fn settings(self) -> Result<TuneSettings, String> {
        let connection = self.connection.settings();
        if self.observe && self.goal == Some(Goal::P99) && !connection.deep.is_on {
            return Err("--observe cannot see the clients' latency without --deep: add that, or \
                        use --goal syncs or throughput"
                .into());
        }
        let goal = match (self.goal, &self.replica) {
            (None | Some(Goal::Replica), Some(_)) => Goal::Replica,
            (_, Some(_)) => return Err("--replica goes with --goal replica".into()),
            (goal, None) => {
                goal.unwrap_or(if self.observe { Goal::Syncs } else { Goal::Throughput })
            }
        };
        Ok(TuneSettings {
            goal,
            observe: self.observe || goal == Goal::Replica,
            replica: self.replica,
            apply: self.apply,
            budget: self.budget,
            restore: self.restore,
            connection,
            load: self.load.settings(),
        })
    }
}

impl SweepArgs {
    pub fn settings(mut self) -> Result<SweepSettings, String> {
        let mut values =
            if self.values.is_empty() { self.axis.default_values() } else { self.values };
        values.sort_unstable();
        values.dedup();
        if values.iter().any(|&value| value > self.axis.limit()) {
            return Err(format!("--values go up to {}", self.axis.limit()));
        }
        // With one client, no other's commit blurs the effect of a commit's size.
        self.load.clients.get_or_insert(1);
        Ok(SweepSettings {
            axis: self.axis,
            values,
            duration: self.duration,
            warmup: self.warmup.unwrap_or(self.duration / 5),
            connection: self.connection.settings(),
            load: self.load.settings(),
        })
    }
}

impl DiskArgs {
    pub fn settings(self) -> DiskSettings {
        DiskSettings { directory: self.directory, duration: self.duration, direct: self.direct }
    }
}
