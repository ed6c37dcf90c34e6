//! The ways to a server.

use std::{
    fmt, io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
};

use rustix::fs::{Mode, OFlags};

use super::local::LocalServer;
use crate::host::FileId;

#[derive(Clone, Debug)]
pub enum Endpoint {
    Tcp {
        host: String,
        port: u16,
    },
    /// A socket that the user named.
    Socket(PathBuf),
    /// A socket without a file, which the user named as `@NAME`.
    Abstract(String),
    /// A socket where servers usually listen.
    DefaultSocket(PathBuf),
    /// The socket of a process, perhaps in a container.
    Found(LocalServer, PathBuf),
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(formatter, "{host}:{port}"),
            Self::Abstract(name) => write!(formatter, "@{name}"),
            Self::Socket(path) | Self::DefaultSocket(path) | Self::Found(_, path) => {
                path.display().fmt(formatter)
            }
        }
    }
}

impl Endpoint {
    pub fn is_tcp(&self) -> bool {
        matches!(self, Self::Tcp { .. })
    }

    /// Pins the socket file, so that the one checked is the one used.
    pub fn open_socket(&self) -> io::Result<Option<OwnedFd>> {
        let here =
            |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        Ok(Some(match self {
            Self::Tcp { .. } | Self::Abstract(_) => return Ok(None),
            Self::Socket(path) | Self::DefaultSocket(path) => here(path)?,
            Self::Found(server, path) => match server.current() {
                Some(process) if process.working_directory().is_some() => process.locate(path)?,
                // Without the privilege to look inside, only a socket in our own tree can work.
                _ if !server.was_inspected() => here(path)?,
                _ => return Err(io::Error::other("its process has ended")),
            },
        }))
    }

    pub fn socket_file(&self) -> Option<FileId> {
        FileId::of_open(&self.open_socket().ok()??)
    }
}
