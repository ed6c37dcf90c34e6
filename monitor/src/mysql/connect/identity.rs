//! Proves which process is at the other end of a connection.
//!
//! Names, ports and paths all repeat across containers and tunnels, so the proof is that the
//! process holds the socket itself.

use std::{
    collections::HashSet,
    ffi::OsStr,
    io::ErrorKind,
    net::{IpAddr, SocketAddr, TcpStream},
    os::unix::{ffi::OsStrExt, net::UnixStream},
    path::{Path, PathBuf},
};

use mysql_async::{Conn, Result};
use procfs_core::{
    ExplicitSystemInfo, FromReadSI,
    net::{TcpNetEntries, TcpNetEntry, TcpState},
};

use super::Endpoint;
use crate::{
    host::{FileId, OrLog, Process},
    mysql::{sql, statements},
};

const UNIX_ACCEPTS_CONNECTIONS: &str = "00010000";

/// `PROCESSLIST` can abort these releases while `terminology_use_previous` is set.
const CRASHED_BY_PROCESSLIST: [(u16, u16, u16); 2] = [(8, 0, 26), (8, 0, 27)];

/// The processes that might answer, with the sockets that they held before we connected.
pub struct Candidates(Vec<(Process, HashSet<u64>)>);

impl Candidates {
    pub fn before_connecting(also: Option<&Process>) -> Self {
        let with_sockets = |process: Process| {
            let sockets = process.socket_inodes();
            (process, sockets)
        };
        Self(Process::servers().into_iter().chain(also.cloned()).map(with_sockets).collect())
    }

    pub async fn identify(
        self,
        conn: &mut Conn,
        endpoint: &Endpoint,
        datadir: &Path,
    ) -> Result<Option<Process>> {
        let works_in_datadir =
            |process: &Process| file_id(process, datadir) == process.working_directory();
        let mut candidates = self.0;
        candidates.retain(|(process, _)| works_in_datadir(process));
        if let Some((process, _)) =
            candidates.iter().find(|(process, _)| listens_at(process, endpoint))
        {
            return Ok(Some(process.clone()));
        }
        if candidates.is_empty() {
            return Ok(None);
        }
        let holder = |is_ours: &dyn Fn(&TcpNetEntry) -> bool| {
            let holds_connection = |(process, earlier): &&(Process, HashSet<u64>)| {
                let sockets = tcp_sockets(process, TcpState::Established);
                sockets.iter().any(|socket| !earlier.contains(&socket.inode) && is_ours(socket))
            };
            candidates.iter().find(holds_connection).map(|(process, _)| process.clone())
        };
        let own = own_connections(endpoint);
        let direct = holder(&|socket| own.iter().any(|ours| is_other_end(socket, ours)));
        if direct.is_some() || CRASHED_BY_PROCESSLIST.contains(&conn.server_version()) {
            return Ok(direct);
        }

        // The server's view of us holds through proxies and address translation.
        let rows = sql::if_allowed(statements::OWN_ADDRESS.rows(conn).await)?.unwrap_or_default();
        let client = sql::first_value(&rows).unwrap_or_default();
        let client_port = client.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
        Ok(holder(&|socket| Some(socket.remote_address.port()) == client_port))
    }
}

pub(super) fn own_connections(endpoint: &Endpoint) -> Vec<TcpNetEntry> {
    let (Endpoint::Tcp { port, .. }, Some(we)) = (endpoint, Process::find(std::process::id()))
    else {
        return Vec::new();
    };
    let mut sockets = tcp_sockets(&we, TcpState::Established);
    sockets.retain(|socket| socket.remote_address.port() == *port);
    sockets
}

fn is_other_end(theirs: &TcpNetEntry, ours: &TcpNetEntry) -> bool {
    let plain = |address: SocketAddr| (address.ip().to_canonical(), address.port());
    [theirs.local_address, theirs.remote_address].map(plain)
        == [ours.remote_address, ours.local_address].map(plain)
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// It is on this machine, and nothing listens there. A server that does is not knocked at.
pub fn is_vacant(endpoint: &Endpoint) -> bool {
    match endpoint {
        Endpoint::Found(..) => true,
        _ if listener(endpoint).is_some() => false,
        Endpoint::Tcp { host, port } => {
            is_loopback(host) && TcpStream::connect((host.as_str(), *port)).is_err()
        }
        Endpoint::Abstract(_) => true,
        Endpoint::Socket(path) | Endpoint::DefaultSocket(path) => UnixStream::connect(path)
            .is_err_and(|error| error.kind() != ErrorKind::PermissionDenied),
    }
}

/// The server that listens at an endpoint, judged without logging in. Good for tracing alone.
pub fn listener(endpoint: &Endpoint) -> Option<Process> {
    let mut servers = Process::servers().into_iter();
    match endpoint {
        Endpoint::Found(server, _) => server.current(),
        Endpoint::Tcp { host, port } => servers.find(|server| {
            is_loopback(host)
                && shares_our_network(server)
                && tcp_sockets(server, TcpState::Listen)
                    .iter()
                    .any(|socket| socket.local_address.port() == *port)
        }),
        _ => servers.find(|server| listens_at(server, endpoint)),
    }
}

/// The paths of a process's listening Unix sockets, oldest first. An abstract one is `@NAME`.
pub fn listening_sockets(process: &Process) -> Vec<PathBuf> {
    let held = process.socket_inodes();
    let parse = |line: &[u8]| {
        // The path is the rest of the line, and need not be text.
        let mut rest = line;
        let mut fields = [""; 7];
        for field in &mut fields {
            let (word, after) = rest.split_at(rest.iter().position(|&byte| byte == b' ')?);
            (*field, rest) = (str::from_utf8(word).ok()?, after.trim_ascii_start());
        }
        let [_, _, _, flags, _, _, inode] = fields;
        let inode: u64 = inode.parse().ok()?;
        let is_wanted = flags == UNIX_ACCEPTS_CONNECTIONS && held.contains(&inode);
        is_wanted.then(|| (inode, PathBuf::from(OsStr::from_bytes(rest))))
    };
    let table =
        std::fs::read(process.path("net/unix")).or_log("list Unix sockets").unwrap_or_default();
    let mut sockets: Vec<_> = table.split(|&byte| byte == b'\n').filter_map(parse).collect();
    sockets.sort();
    sockets.into_iter().map(|(_, path)| path).collect()
}

/// False for TCP, where listening on a port proves nothing about who answers.
fn listens_at(process: &Process, endpoint: &Endpoint) -> bool {
    if let Endpoint::Abstract(_) = endpoint {
        let name = PathBuf::from(endpoint.to_string());
        return shares_our_network(process) && listening_sockets(process).contains(&name);
    }
    let Some(socket_file) = endpoint.socket_file() else { return false };
    listening_sockets(process).iter().any(|path| file_id(process, path) == Some(socket_file))
}

fn shares_our_network(process: &Process) -> bool {
    let ours = FileId::of("/proc/self/ns/net").ok();
    ours.is_some() && FileId::of(process.path("ns/net")).ok() == ours
}

fn file_id(process: &Process, path: &Path) -> Option<FileId> {
    FileId::of_open(&process.locate(path).ok()?)
}

fn tcp_sockets(process: &Process, state: TcpState) -> Vec<TcpNetEntry> {
    // Of these, only the byte order bears on the table.
    let system = ExplicitSystemInfo {
        boot_time_secs: 0,
        ticks_per_second: 0,
        page_size: 0,
        is_little_endian: cfg!(target_endian = "little"),
    };
    let held = process.socket_inodes();
    let mut sockets = Vec::new();
    for table in ["net/tcp", "net/tcp6"] {
        let table = TcpNetEntries::from_file(process.path(table), &system);
        if let Some(TcpNetEntries(entries)) = table.or_log("list TCP sockets") {
            sockets.extend(entries);
        }
    }
    sockets.retain(|socket| socket.state == state && held.contains(&socket.inode));
    sockets
}
