//! The flags of `fsynctop predict`.

use std::{path::PathBuf, time::Duration};

use clap::{Args, value_parser};

use super::{connection::ConnectionArgs, recorded::ExcerptArgs, values};
use crate::{
    analysis::predict::{MOST_SESSIONS, Question, Traffic},
    commands::predict::{PredictSettings, Source},
    model::Assignment,
};

const DEFAULT_DURATION: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct PredictArgs {
    /// A recording, or a directory of them [default: watch the server for a moment]
    #[arg(value_name = "FILE|DIR", conflicts_with_all = ["ConnectionArgs", "duration"])]
    file: Option<PathBuf>,
    /// Ask about so many clients that write back to back
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_SESSIONS.into()))]
    clients: Option<u32>,
    /// Ask about transactions that arrive at this rate
    #[arg(long, value_name = "TXN_PER_S", value_parser = values::rate, conflicts_with = "clients")]
    rate: Option<f64>,
    /// Ask about a disk on which the logs' syncs take this long
    #[arg(long, value_name = "D", value_parser = values::sync_latency)]
    sync_latency: Option<Duration>,
    /// Ask about a setting, such as sync_binlog=1; nothing is set
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::assignment)]
    set: Vec<Assignment>,
    #[command(flatten)]
    excerpt: ExcerptArgs,
    /// Watch for this long [default: 5s]
    #[arg(long, value_name = "D", value_parser = values::duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl PredictArgs {
    pub fn settings(self) -> Result<PredictSettings, String> {
        let excerpt = self.excerpt.settings();
        let source = match self.file {
            Some(path) => Source::Recording(path, excerpt),
            None if excerpt.from.or(excerpt.to).is_some() => {
                return Err("--from and --to are for a recording: name one".into());
            }
            None => Source::Server(
                self.connection.settings().into(),
                self.duration.unwrap_or(DEFAULT_DURATION),
            ),
        };
        let question = Question {
            traffic: self.clients.map(Traffic::Clients).or(self.rate.map(Traffic::Rate)),
            log_sync_us: self.sync_latency.map(|latency| latency.as_secs_f64() * 1e6),
            assignments: self.set,
        };
        Ok(PredictSettings { source, question })
    }
}
