//! The flags of the commands that watch a server.

use std::{path::PathBuf, time::Duration};

use clap::Args;

use super::{connection::ConnectionArgs, load::CountedLoadArgs, values, view::ViewArgs};
use crate::{
    app::Format,
    commands::{demo::DemoSettings, watch::WatchSettings},
    pipeline::DeepSettings,
    trace::Hook,
};

#[derive(Args)]
pub struct WatchArgs {
    #[command(flatten)]
    connection: ConnectionArgs,
    /// Only trace, without logging in: any process, with --pid
    #[arg(long, conflicts_with_all = ["no_ebpf", "start_load"], help_heading = "Connection")]
    no_sql: bool,
    #[command(flatten)]
    view: ViewArgs,
    /// Start the built-in load at once; it asks first
    #[arg(long = "load", help_heading = "Load")]
    start_load: bool,
    #[command(flatten)]
    load: CountedLoadArgs,
}

#[derive(Args)]
pub struct DemoArgs {
    /// The mysqld or mariadbd to run [default: the first one found]
    #[arg(long, value_name = "PATH")]
    server_binary: Option<PathBuf>,
    /// Run the server on a simulated disk whose syncs take this long, such as 4ms
    #[arg(long, value_name = "D", value_parser = values::disk_latency)]
    disk_latency: Option<Duration>,
    /// Tell the story of group commit, then break things and mend them, step by step
    #[arg(long, conflicts_with_all = ["clients", "commit_size", "rate", "transactions"])]
    tour: bool,
    /// Do not trace: take sync counts from the server's counters
    #[arg(long)]
    no_ebpf: bool,
    /// How to see the syncs [default: fentry where the kernel allows it]
    #[arg(long, env = "FSYNCTOP_HOOK", hide_env_values = true)]
    hook: Option<Hook>,
    /// Also time each commit and its stages, with probes in the server [default]
    #[arg(long, conflicts_with_all = ["no_ebpf", "no_deep"])]
    deep: bool,
    /// Trace only the syncs, with no such probes
    #[arg(long)]
    no_deep: bool,
    /// Take those probes off if they cost the server more than this share of one core
    #[arg(long, value_name = "PERCENT", default_value = "200%", value_parser = values::share_of_a_core)]
    deep_limit: f64,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    load: CountedLoadArgs,
}

impl WatchArgs {
    pub fn settings(self) -> Result<WatchSettings, String> {
        if self.load.transactions.is_some() && !self.start_load {
            return Err("--transactions limits the built-in load: add --load".into());
        }
        Ok(WatchSettings {
            connection: self.connection.settings(),
            no_sql: self.no_sql,
            view: self.view.settings(),
            starts_load: self.start_load,
            load: self.load.settings(),
        })
    }
}

impl DemoArgs {
    pub fn settings(self, format: Format) -> Result<DemoSettings, String> {
        if self.tour && format != Format::Tui {
            return Err("--tour is advanced by key, and so needs a terminal".into());
        }
        Ok(DemoSettings {
            server_binary: self.server_binary,
            disk_latency: self.disk_latency,
            is_tour: self.tour,
            no_ebpf: self.no_ebpf,
            hook: self.hook,
            deep: DeepSettings {
                is_on: self.deep || !self.no_deep,
                limit: self.deep_limit,
                may_sample: false,
            },
            view: self.view.settings(),
            load: self.load.settings(),
        })
    }
}
