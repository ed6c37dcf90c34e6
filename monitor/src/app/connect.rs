//! From flags to the server that they mean.

use anyhow::{Context, Result};

use super::console;
use crate::{
    cli::ConnectionArgs,
    host::{Invoker, Process},
    server::{
        Connector, discover,
        options::{Options, SslMode},
    },
};

/// What to watch, before anything is opened.
#[derive(Clone)]
pub struct Subject {
    /// `None` to trace only.
    pub connector: Option<Connector>,
    /// The process that the user chose.
    pub process: Option<Process>,
    pub no_ebpf: bool,
    /// It runs as a service, so a refused login has to be tried again.
    pub is_unattended: bool,
    pub simulated_disk: Option<std::time::Duration>,
}

impl Subject {
    pub fn from_flags(args: &ConnectionArgs) -> Result<(Self, Connector)> {
        let process = chosen_process(args)?;
        let connector = connector(args, process.as_ref())?;
        Ok((
            Self {
                connector: Some(connector.clone()),
                process,
                no_ebpf: args.no_ebpf,
                is_unattended: false,
                simulated_disk: None,
            },
            connector,
        ))
    }

    pub fn without_sql(args: &ConnectionArgs) -> Result<Self> {
        let process = match (chosen_process(args)?, discover::named_endpoint(&args.options())) {
            (Some(process), _) => Some(process),
            (None, Some(endpoint)) => crate::server::listener(&endpoint),
            (None, None) => discover::only_server()?,
        };
        let process = process.context("found no server to trace: name a process with --pid")?;
        Ok(Self {
            connector: None,
            process: Some(process),
            no_ebpf: false,
            is_unattended: false,
            simulated_disk: None,
        })
    }
}

fn chosen_process(args: &ConnectionArgs) -> Result<Option<Process>> {
    let find = |pid| {
        // A thread's id stands for its process.
        let process =
            Process::find(pid).and_then(|it| Process::find(it.status_number("status", "Tgid")?));
        process
            .with_context(|| format!("there is no process {pid}: see `pgrep -a 'mysqld|mariadbd'`"))
    };
    args.pid.map(find).transpose()
}

fn connector(args: &ConnectionArgs, process: Option<&Process>) -> Result<Connector> {
    let invoker = Invoker::current();
    let (options, warnings) = Options::gather(&args.file_choice(), &invoker)?;
    warnings.iter().for_each(|warning| console::say(warning));
    if matches!(&args.password, Some(Some(password)) if !password.expose().is_empty()) {
        console::say(
            "other users can see a password on the command line: prefer -p alone, an option file or --login-path",
        );
    }
    let options = options.overridden_by(args.options());
    // --pid is more specific than whatever server an option file names.
    let named =
        discover::named_endpoint(&options).filter(|_| process.is_none() || args.names_a_server());
    let endpoint = named.map_or_else(|| discover::local_endpoint(&options, process), Ok)?;
    let insists_on_tls =
        !matches!(options.tls.effective_mode(), SslMode::Disabled | SslMode::Preferred);
    if insists_on_tls && !endpoint.is_tcp() {
        console::say("TLS is not used over a Unix socket: for TLS, connect with -h 127.0.0.1");
    }
    Connector::new(endpoint, options, invoker)
}
