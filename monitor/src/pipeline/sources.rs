//! Opens what can be opened of the probe and the SQL connection, and says why the rest cannot.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tokio::time::timeout;

use super::DeepSettings;
use crate::{
    host::{Process, StatSource},
    lab::demo::Volume,
    model::Notice,
    mysql,
    mysql::{ConnectError, Connector, Endpoint, Peer, Sampler, sql::PATIENCE},
    trace,
    trace::{Hook, Tracer},
};

const PATIENCE_BEFORE_TRACING: Duration = Duration::from_secs(3);

/// What to watch, before anything is opened.
#[derive(Clone, Default)]
pub struct Subject {
    /// `None` to trace only.
    pub connector: Option<Connector>,
    /// The process that the user chose.
    pub process: Option<Process>,
    pub no_ebpf: bool,
    /// `None` for the cheapest that works.
    pub hook: Option<Hook>,
    pub deep: DeepSettings,
    /// It runs as a service, so a refused login has to be tried again.
    pub is_unattended: bool,
    pub simulated_disk: Option<Volume>,
    /// Only in the tour does it have limits, and so count as a device.
    pub simulated_counters: Option<StatSource>,
}

pub struct Sources {
    pub tracer: Option<Tracer>,
    pub sampler: Option<Sampler>,
    /// Why there is no tracer, unless the user wanted none.
    pub untraced_because: Option<Notice>,
    /// Only a login can tell which process to trace, and the first has failed.
    pub awaits_a_process: bool,
}

impl Sources {
    pub async fn open(
        Subject { connector, process: chosen, no_ebpf, hook, is_unattended, .. }: Subject,
    ) -> Result<Self> {
        let Some(connector) = connector else {
            let tracer = chosen.map(|process| trace_process(process, hook)).transpose()?;
            return Ok(Self {
                tracer,
                sampler: None,
                untraced_because: None,
                awaits_a_process: false,
            });
        };
        let (mut sampler, first_login) =
            Sampler::start(connector.clone(), chosen.clone(), is_unattended)?;
        // A stalled disk can hold up the first queries, and is just what tracing has to show.
        let can_trace_alone =
            !no_ebpf && (chosen.is_some() || mysql::listener(&connector.endpoint).is_some());
        let patience = if can_trace_alone { PATIENCE_BEFORE_TRACING } else { PATIENCE };
        let answer = timeout(patience, first_login).await.ok().and_then(Result::ok);
        let silence =
            || ConnectError::Unreachable(format!("{} is not answering", connector.endpoint));
        let opened = answer.unwrap_or_else(|| Err(silence()));
        let process = process_to_trace(&connector, &opened, chosen)?;
        let awaits_a_process = !no_ebpf && opened.is_err() && process.is_none();
        let tracing = match process {
            _ if no_ebpf => Ok(None),
            Some(process) => trace_process(process, hook).map(Some),
            None => Err(why_not_found(&connector.endpoint)),
        };
        let (tracer, untraced_because) = match tracing {
            Ok(tracer) => (tracer, None),
            Err(error) => (None, Some(Notice::CountersOnly { cause: format!("{error:#}") })),
        };
        sampler.counts_syncs = tracer.is_none();
        if let (Err(error), None, false) = (&opened, &tracer, is_unattended) {
            bail!(error.clone());
        }
        Ok(Self { tracer, sampler: Some(sampler), untraced_because, awaits_a_process })
    }
}

fn trace_process(process: Process, hook: Option<Hook>) -> Result<Tracer> {
    let mut tracer = Tracer::attach(hook)?;
    tracer.follow(process)?;
    Ok(tracer)
}

/// With a login, only the process that is proven to be that server.
pub fn process_to_trace(
    connector: &Connector,
    opened: &Result<Peer, ConnectError>,
    chosen: Option<Process>,
) -> Result<Option<Process>> {
    let Ok(peer) = opened else {
        return Ok(chosen.or_else(|| mysql::listener(&connector.endpoint)));
    };
    match chosen {
        Some(chosen)
            if chosen.working_directory().is_some() && peer.process.as_ref() != Some(&chosen) =>
        {
            bail!(
                "process {} is not the server at {} ({}), and their figures must not be mixed: \
                 leave out --pid, or trace it alone with --no-sql",
                chosen.pid,
                connector.endpoint,
                peer.server.address()
            )
        }
        _ => Ok(peer.process.clone()),
    }
}

pub fn why_not_found(endpoint: &Endpoint) -> anyhow::Error {
    let is_hidden = |server: &Process| {
        server.working_directory().is_none() || server.descriptors().next().is_none()
    };
    let is_remote = matches!(endpoint, Endpoint::Tcp { .. }) && Process::servers().is_empty();
    match trace::check_capabilities() {
        Err(error) if !is_remote => error,
        _ if Process::servers().iter().any(is_hidden) => anyhow!(
            "the server's process cannot be inspected: run with sudo, or add CAP_SYS_PTRACE and \
             CAP_DAC_READ_SEARCH"
        ),
        _ => anyhow!(
            "no process in sight is the server at {endpoint}: to trace it, run on its host and in \
             its PID namespace or a parent one; if it is not named mysqld or mariadbd, pass --pid"
        ),
    }
}
