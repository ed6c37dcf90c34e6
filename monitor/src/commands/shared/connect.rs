//! From what the user has said to the server that they mean.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::{
    app::console,
    host::{Invoker, Process},
    mysql::{
        Connector, Endpoint, discover, listener,
        options::{FileChoice, Options, Password, SslMode},
    },
    pipeline::{DeepSettings, Subject},
    trace::Hook,
};

pub struct ConnectionSettings {
    pub files: FileChoice,
    /// From the command line, which overrides the files.
    pub options: Options,
    pub pid: Option<u32>,
    pub no_ebpf: bool,
    pub hook: Option<Hook>,
    pub deep: DeepSettings,
}

impl ConnectionSettings {
    /// What to watch, and the way to log in to it.
    pub fn resolve(&self) -> Result<(Subject, Connector)> {
        self.resolve_after(|_| ())
    }

    /// Waits for a server that is still starting.
    pub fn resolve_once_started(&self) -> Result<(Subject, Connector)> {
        self.resolve_after(|starting| {
            let Process { pid, name, .. } = starting;
            console::say(&format!(
                "process {pid} ({name}) is still starting: waiting until it takes connections. \
                 --no-sql traces it now, and -h reaches a server that has no socket"
            ));
            while discover::is_starting(starting) {
                std::thread::sleep(Duration::from_millis(100));
            }
        })
    }

    fn resolve_after(&self, startup: fn(&Process)) -> Result<(Subject, Connector)> {
        let process = self.chosen_process()?;
        let connector = self.connector(process.as_ref(), startup)?;
        let subject = Subject {
            connector: Some(connector.clone()),
            process,
            no_ebpf: self.no_ebpf,
            hook: self.hook,
            deep: self.deep,
            ..Subject::default()
        };
        Ok((subject, connector))
    }

    /// Says why the server that is meant is not there yet, each time that it is called.
    pub fn absence(&self, no_sql: bool) -> Result<impl Fn() -> Option<String>> {
        let (process, files) = (self.chosen_process()?, (!no_sql).then_some(&self.files));
        let gathered = files.map(|files| files.gather(&Invoker::current())).transpose()?;
        let options = gathered.unwrap_or_default().0.overridden_by(self.options.clone());
        let named = self.named_endpoint(&options, process.as_ref());
        // Tracing alone needs no socket.
        let takes_any = no_sql && named.is_none();
        let is_enough = move || takes_any && !Process::servers().is_empty();
        Ok(move || {
            discover::absence(&options, named.as_ref(), process.as_ref()).filter(|_| !is_enough())
        })
    }

    /// `--pid` is more specific than whatever server an option file names.
    fn named_endpoint(&self, options: &Options, process: Option<&Process>) -> Option<Endpoint> {
        discover::named_endpoint(options).filter(|_| process.is_none() || self.names_a_server())
    }

    pub fn resolve_without_sql(&self) -> Result<Subject> {
        let process = match (self.chosen_process()?, discover::named_endpoint(&self.options)) {
            (Some(process), _) => Some(process),
            (None, Some(endpoint)) => listener(&endpoint),
            (None, None) => discover::only_server()?,
        };
        let process = process.context("found no server to trace: name a process with --pid")?;
        Ok(Subject {
            process: Some(process),
            hook: self.hook,
            deep: self.deep,
            ..Subject::default()
        })
    }

    fn chosen_process(&self) -> Result<Option<Process>> {
        let Some(pid) = self.pid else { return Ok(None) };
        // A thread's id stands for its process.
        let process = Process::find(pid)
            .and_then(|thread| Process::find(thread.status_number("status", "Tgid")?));
        let remedy = || format!("there is no process {pid}: see `pgrep -a 'mysqld|mariadbd'`");
        Ok(Some(process.with_context(remedy)?))
    }

    fn names_a_server(&self) -> bool {
        let Options { host, port, socket, .. } = &self.options;
        host.is_some() || port.is_some() || socket.is_some() || self.files.login_path.is_some()
    }

    fn connector(&self, process: Option<&Process>, startup: fn(&Process)) -> Result<Connector> {
        let invoker = Invoker::current();
        let (options, warnings) = self.files.gather(&invoker)?;
        for warning in warnings {
            console::say(&warning);
        }
        if let Some(Password::Given(password)) = &self.options.password
            && !password.expose().is_empty()
        {
            console::say(
                "other users can see a password on the command line: prefer -p alone, an option \
                 file or --login-path",
            );
        }
        let options = options.overridden_by(self.options.clone());
        let named = self.named_endpoint(&options, process);
        discover::starting_server(named.as_ref(), process).inspect(startup);
        let endpoint = named.map_or_else(|| discover::local_endpoint(&options, process), Ok)?;
        let insists_on_tls =
            !matches!(options.tls.effective_mode(), SslMode::Disabled | SslMode::Preferred);
        if insists_on_tls && !endpoint.is_tcp() {
            console::say("TLS is not used over a Unix socket: for TLS, connect with -h 127.0.0.1");
        }
        Connector::new(endpoint, options, invoker)
    }
}
