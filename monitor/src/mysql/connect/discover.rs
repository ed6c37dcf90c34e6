//! Decides which server is meant.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tracing::debug;

use super::{Endpoint, LocalServer, identity, options::Options};
use crate::{
    host::{Listed, Process},
    model::foreign::printable,
};

const DEFAULT_PORT: u16 = 3306;
const DEFAULT_SOCKETS: [&str; 3] =
    ["/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"];

/// The way to the server that the options name, if they name one.
pub fn named_endpoint(options: &Options) -> Option<Endpoint> {
    let host = options.host.clone().filter(|host| host != "localhost" && !host.is_empty());
    if host.is_some() || options.force_tcp {
        let host = host.unwrap_or("localhost".into());
        return Some(Endpoint::Tcp { host, port: options.port.unwrap_or(DEFAULT_PORT) });
    }
    if options.socket_is_default {
        return None;
    }
    let path = options.socket.as_ref()?;
    if let Some(name) = abstract_name(path) {
        return Some(Endpoint::Abstract(name.into()));
    }
    Some(inside_a_server(path).unwrap_or_else(|| Endpoint::Socket(path.clone())))
}

fn abstract_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix('@')
}

/// `/proc/PID/root/…` would die with that process, so it stands for the server and its successors.
fn inside_a_server(path: &Path) -> Option<Endpoint> {
    let mut parts = path.strip_prefix("/proc").ok()?.iter();
    let process = Process::find(parts.next()?.to_str()?.parse().ok()?)?;
    let inner = Path::new("/").join(parts.as_path().strip_prefix("root").ok()?);
    let server = LocalServer::chosen(process);
    let can_follow = server.was_inspected() && server.process.is_named_like_a_server();
    can_follow.then_some(Endpoint::Found(server, inner))
}

/// The way to the `chosen` process, or without one to the only local server.
pub fn local_endpoint(options: &Options, chosen: Option<&Process>) -> Result<Endpoint> {
    let only = if chosen.is_none() { only_server()? } else { None };
    let process = chosen.or(only.as_ref());
    if let Some(process) = process {
        ensure!(
            !is_starting(process),
            "process {} ({}) is still starting: try again once it takes connections",
            process.pid,
            process.name
        );
        if let Some(socket) = socket_of(process) {
            // Anyone could take such a name over, and there is no file by which to tell.
            if let Some(name) = abstract_name(&socket) {
                bail!("the server listens on an abstract socket: pass -S @{}", printable(name));
            }
            let server = match chosen {
                Some(chosen) => LocalServer::chosen(chosen.clone()),
                None => LocalServer::new(process.clone()),
            };
            return Ok(Endpoint::Found(server, socket));
        }
        if process.working_directory().is_some() {
            bail!(
                "process {} ({}) listens on no socket: name the way in with -S or -h, or trace it \
                 alone with --no-sql",
                process.pid,
                printable(&process.name)
            );
        }
    }
    match usual_sockets(options).find(|socket| socket.exists()) {
        Some(socket) => Ok(Endpoint::DefaultSocket(socket)),
        None if process.is_some() => {
            bail!("a server runs, but its socket is hidden from this user: use sudo, or pass -S")
        }
        None => bail!(
            "found no MySQL or MariaDB server on this machine: start one, name one with -S or -h, \
             or try `fsynctop demo`"
        ),
    }
}

fn usual_sockets(options: &Options) -> impl Iterator<Item = PathBuf> {
    options.socket.iter().cloned().chain(DEFAULT_SOCKETS.map(PathBuf::from))
}

pub fn only_server() -> Result<Option<Process>> {
    let mut servers = Process::servers();
    debug!(?servers, "looked for local servers");
    if servers.len() > 1 {
        let describe = |server: &Process| {
            let socket = socket_of(server).map(|path| path.display().to_string());
            let socket = socket.unwrap_or("socket unknown".into());
            format!("--pid {:<8} {:<9} {socket}", server.pid, server.name)
        };
        bail!(Listed {
            message: format!("found {} servers; choose one with --pid or -S:", servers.len()),
            items: servers.iter().map(describe).collect(),
        });
    }
    Ok(servers.pop())
}

/// A server opens its socket only once it has recovered, which can take long.
pub fn is_starting(process: &Process) -> bool {
    process.is_named_like_a_server()
        && process.descriptors().next().is_some()
        && !identity::listening_sockets(process).iter().any(|path| is_classic(path))
}

/// The server that is meant, or may be, if it is still starting.
pub fn starting_server(named: Option<&Endpoint>, chosen: Option<&Process>) -> Option<Process> {
    let mut servers = chosen.cloned().map_or_else(Process::servers, |chosen| vec![chosen]);
    let Some(named) = named else {
        return servers.pop().filter(|only| servers.is_empty() && is_starting(only));
    };
    let (argument, value) = match named {
        Endpoint::Tcp { port, .. } => ("port", port.to_string()),
        socket => ("socket", socket.to_string()),
    };
    let may_be_meant = |server: &Process| server.argument(argument).is_none_or(|its| its == value);
    let starting = servers.into_iter().filter(may_be_meant).find(is_starting)?;
    identity::is_vacant(named).then_some(starting)
}

/// Why there is no point in logging in yet. Of a server elsewhere, only a login can tell.
pub fn absence(
    options: &Options,
    named: Option<&Endpoint>,
    chosen: Option<&Process>,
) -> Option<String> {
    if let Some(Process { pid, name, .. }) = starting_server(named, chosen) {
        return Some(format!("process {pid} ({name}) is still starting"));
    }
    match named {
        Some(Endpoint::Found(..) | Endpoint::Abstract(_)) => None,
        Some(named) => identity::is_vacant(named).then(|| format!("nothing listens at {named}")),
        None => {
            let mut sockets = usual_sockets(options).map(Endpoint::DefaultSocket);
            let is_absent = chosen.is_none() && Process::servers().is_empty();
            (is_absent && sockets.all(|socket| identity::is_vacant(&socket)))
                .then(|| "no MySQL or MariaDB server runs on this machine".into())
        }
    }
}

/// MySQL's second socket speaks the X protocol.
fn is_classic(socket: &Path) -> bool {
    !socket.file_name().is_some_and(|name| name.to_string_lossy().contains("mysqlx"))
}

fn socket_of(process: &Process) -> Option<PathBuf> {
    let given = process.argument("socket").map(PathBuf::from);
    let mut listening = identity::listening_sockets(process);
    listening.sort_by_key(|path| abstract_name(path).is_some());
    let classic = listening.iter().find(|path| is_classic(path));
    let preferred = listening.iter().find(|path| Some(*path) == given.as_ref());
    preferred.or(classic).or(listening.first()).cloned().or(given)
}
