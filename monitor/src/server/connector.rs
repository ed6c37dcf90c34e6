//! Logs in to one server, as often as needed.

use std::{
    fmt, io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use mysql_async::{Conn, DriverError, Error, IoError, OptsBuilder};
use rustix::fs::{Mode, OFlags};

use super::{
    discover::LocalServer,
    options::{Options, Password, Secret, SslMode},
    sql,
    tls::Tls,
};
use crate::host::{FileId, Invoker, descriptor_path};

const TIMEOUT: Duration = Duration::from_secs(5);
/// Wrong password or plugin, locked account, expired password, host not allowed, TLS required.
/// MySQL 8.4 may answer an unknown user with 1524, "plugin is not loaded".
const DENIALS: &[u16] = &[1044, 1045, 1130, 1251, 1524, 1698, 1820, 1862, 3118, 3159, 3955, 4151];

#[derive(Clone, Debug)]
pub enum Endpoint {
    Tcp {
        host: String,
        port: u16,
    },
    /// A socket that the user named.
    Socket(PathBuf),
    /// A socket where servers usually listen.
    DefaultSocket(PathBuf),
    /// The socket of a process that was found, perhaps in a container.
    Found(LocalServer, PathBuf),
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(formatter, "{host}:{port}"),
            Self::Socket(path) | Self::DefaultSocket(path) | Self::Found(_, path) => {
                path.display().fmt(formatter)
            }
        }
    }
}

impl Endpoint {
    /// Pins the socket file, so that the one checked is the one used.
    fn open_socket(&self) -> io::Result<Option<OwnedFd>> {
        let here =
            |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        Ok(Some(match self {
            Self::Tcp { .. } => return Ok(None),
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

#[derive(Clone, Debug, thiserror::Error)]
pub enum ConnectError {
    /// Trying again would fail again, and might lock the account.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unreachable(String),
}

#[derive(Clone)]
pub struct Connector {
    pub endpoint: Endpoint,
    user: String,
    password: Option<Secret>,
    password_hint: Option<String>,
    allows_cleartext: bool,
    tls: Tls,
    invoker: Invoker,
    /// The socket whose owner passed the check, held open so that its inode is not reused.
    approved: Arc<Mutex<Option<OwnedFd>>>,
}

impl Connector {
    /// Prompts for the password if the options say so.
    pub fn new(endpoint: Endpoint, options: Options, invoker: Invoker) -> anyhow::Result<Self> {
        let tls = match endpoint {
            Endpoint::Tcp { .. } => Tls::new(&options.tls, &invoker)?,
            _ => Tls { mode: SslMode::Disabled, driver_options: None },
        };
        let password = match options.password {
            Some(Password::Given(secret)) => Some(secret),
            Some(Password::Prompt) => Some(prompt_for_password()?),
            None => None,
        };
        let user = options.user.or_else(Invoker::process_owner_name).unwrap_or("root".into());
        Ok(Self {
            endpoint,
            user,
            password,
            password_hint: options.password_hint,
            allows_cleartext: options.allows_cleartext,
            tls,
            invoker,
            approved: Arc::default(),
        })
    }

    pub async fn connect(&self) -> Result<Conn, ConnectError> {
        tokio::time::timeout(TIMEOUT, self.log_in()).await.unwrap_or_else(|_| {
            Err(self.unreachable(format!("no answer in {} seconds", TIMEOUT.as_secs())))
        })
    }

    async fn log_in(&self) -> Result<Conn, ConnectError> {
        let socket = self.endpoint.open_socket().map_err(|error| self.unreachable(error))?;
        let socket_path = socket.as_ref().map(descriptor_path);
        let mut options = OptsBuilder::default()
            .user(Some(&self.user))
            .pass(self.password.as_ref().map(Secret::expose))
            .enable_cleartext_plugin(self.allows_cleartext)
            .socket(socket_path.as_ref())
            // Otherwise the driver logs in again at the server's socket path on this machine.
            .prefer_socket(false)
            .connect_attribute("program_name", "fsynctop")
            .init(vec!["SET autocommit = 1"]);
        match (&self.endpoint, &socket) {
            (Endpoint::Tcp { host, port }, _) => {
                options = options.ip_or_hostname(host).tcp_port(*port)
            }
            (Endpoint::DefaultSocket(_) | Endpoint::Found(..), Some(socket)) => {
                self.check_owner(socket).await?;
            }
            _ => {}
        }
        let mut outcome =
            Conn::new(options.clone().ssl_opts(self.tls.driver_options.clone())).await;
        // An old server may just hang up on a handshake that it does not understand.
        let may_be_tls =
            |error: &Error| is_tls_failure(error) || error.to_string().contains("tls handshake");
        if self.tls.mode == SslMode::Preferred && outcome.as_ref().is_err_and(may_be_tls) {
            outcome = Conn::new(options).await;
        }
        outcome.map_err(|error| self.explain(&error))
    }

    /// Anyone can name a process `mysqld`, or listen in /tmp. Asking costs the server an aborted
    /// connection, so each socket is asked once.
    async fn check_owner(&self, socket: &OwnedFd) -> Result<(), ConnectError> {
        let approved = || self.approved.lock().unwrap_or_else(PoisonError::into_inner);
        if approved()
            .as_ref()
            .and_then(FileId::of_open)
            .is_some_and(|it| Some(it) == FileId::of_open(socket))
        {
            return Ok(());
        }
        let stream = tokio::net::UnixStream::connect(descriptor_path(socket)).await;
        let peer = stream.and_then(|stream| stream.peer_cred());
        let owner = peer.map_err(|error| self.unreachable(error))?.uid();
        if self.invoker.trusts(rustix::process::Uid::from_raw(owner)) {
            *approved() = socket.try_clone().ok();
            return Ok(());
        }
        let path = match &self.endpoint {
            Endpoint::Found(server, path) => server.path_from_outside(path).display().to_string(),
            other => other.to_string(),
        };
        Err(ConnectError::Refused(format!(
            "{} belongs to uid {owner}, not to root, mysql or you, so it got no credentials: if \
             you trust it, pass -S {path}",
            self.endpoint
        )))
    }

    fn unreachable(&self, cause: impl fmt::Display) -> ConnectError {
        ConnectError::Unreachable(format!(
            "cannot reach a server at {} ({cause}): check that it runs, and -S, -h and -P",
            self.endpoint
        ))
    }

    fn explain(&self, error: &Error) -> ConnectError {
        let (endpoint, cause) = (&self.endpoint, sql::describe(error));
        if is_tls_failure(error) {
            return ConnectError::Refused(format!(
                "no TLS connection to {endpoint} ({cause}): check --ssl-mode, --ssl-ca and the \
                 name given to -h"
            ));
        }
        let is_denial = matches!(error, Error::Driver(DriverError::UnknownAuthPlugin { .. }))
            || sql::error_code(error).is_some_and(|code| DENIALS.contains(&code));
        if !is_denial {
            return self.unreachable(cause);
        }
        let usual = "give an account with -u and -p, --login-path or ~/.my.cnf";
        let remedy = self.password_hint.as_deref().unwrap_or(usual);
        ConnectError::Refused(format!("login refused: {cause}; {remedy}"))
    }
}

fn is_tls_failure(error: &Error) -> bool {
    match error {
        Error::Driver(DriverError::NoClientSslFlagFromServer) | Error::Io(IoError::Tls(_)) => true,
        // rustls reports a failed handshake this way.
        Error::Io(IoError::Io(error)) => error.kind() == io::ErrorKind::InvalidData,
        _ => false,
    }
}

fn prompt_for_password() -> anyhow::Result<Secret> {
    rpassword::prompt_password("Enter password: ").map(Secret::from).map_err(|error| {
        anyhow::anyhow!(
            "cannot prompt for a password ({error}): use an option file or --login-path"
        )
    })
}
