//! Logs in to one server, as often as needed.

use std::{
    os::fd::OwnedFd,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use mysql_async::{Conn, DriverError, Error, OptsBuilder};
use tracing::{debug, info};

use super::{
    ConnectError, Endpoint, identity,
    options::{Options, Password, Secret, SslMode, TlsOptions},
    refusal,
    tls::Tls,
};
use crate::{
    host::{FileId, Invoker, Process, descriptor_path, unless_it_panics},
    model::Notice,
    mysql::{codes::TLS_IS_REQUIRED, sql, statements},
};

const TIMEOUT: Duration = Duration::from_secs(5);
/// Keeps a firewall from forgetting an idle connection, and shows when one has.
const KEEPALIVE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Connector {
    pub endpoint: Endpoint,
    user: String,
    password: Option<Secret>,
    password_hint: Option<String>,
    allows_cleartext: bool,
    tls: Tls,
    tls_options: TlsOptions,
    invoker: Invoker,
    learnt: Arc<Mutex<Learnt>>,
}

/// What earlier logins have found out. Finding it out costs the server an aborted connection.
#[derive(Default)]
struct Learnt {
    /// The socket whose owner passed the check, held open so that its inode is not reused.
    approved_socket: Option<OwnedFd>,
    plain_text: Option<PlainText>,
    has_galera: bool,
}

#[derive(Clone)]
enum PlainText {
    ServerHasNoTls,
    HandshakeFailed(String),
}

fn tls_for(endpoint: &Endpoint, options: &TlsOptions, invoker: &Invoker) -> anyhow::Result<Tls> {
    match endpoint {
        Endpoint::Tcp { .. } => Tls::new(options, invoker),
        _ => Ok(Tls { mode: SslMode::Disabled, driver_options: None }),
    }
}

impl Connector {
    /// Prompts for the password if the options say so.
    pub fn new(endpoint: Endpoint, options: Options, invoker: Invoker) -> anyhow::Result<Self> {
        let tls = tls_for(&endpoint, &options.tls, &invoker)?;
        let password = match options.password {
            Some(Password::Given(secret)) => Some(secret),
            Some(Password::Prompt) => Some(prompt_for_password()?),
            None => None,
        };
        let user = options.user.or_else(Invoker::process_owner_name).unwrap_or("root".into());
        info!(%endpoint, user, has_password = password.is_some(), tls = ?tls.mode, "chose a login");
        Ok(Self {
            endpoint,
            user,
            password,
            password_hint: options.password_hint,
            allows_cleartext: options.allows_cleartext,
            tls,
            tls_options: options.tls,
            invoker,
            learnt: Arc::default(),
        })
    }

    /// The same login, on another server.
    pub fn to(&self, endpoint: Endpoint) -> anyhow::Result<Self> {
        let tls = tls_for(&endpoint, &self.tls_options, &self.invoker)?;
        Ok(Self { endpoint, tls, learnt: Arc::default(), ..self.clone() })
    }

    /// A connection whose session state does not depend on the server's defaults.
    pub async fn connect(&self) -> Result<Conn, ConnectError> {
        let connect = async {
            let mut conn = self.log_in().await?;
            statements::SET_UP_SESSION
                .rows(&mut conn)
                .await
                .map_err(|error| self.explain(&error))?;
            // Those versions are MariaDB's. MySQL's go from 9 to the year.
            if self.knows_of_galera() || (10..20).contains(&conn.server_version().0) {
                self.stop_waiting_for_galera(&mut conn).await?;
            }
            Ok(conn)
        };
        let earlier =
            Process::find(std::process::id()).map(|we| we.socket_inodes()).unwrap_or_default();
        // It has to outlive the timeout, so that its socket can still be seen.
        let mut connect = std::pin::pin!(connect);
        tokio::time::timeout(TIMEOUT, &mut connect).await.unwrap_or_else(|_| {
            let (endpoint, seconds) = (&self.endpoint, TIMEOUT.as_secs());
            let own = identity::own_connections(endpoint);
            match endpoint.is_tcp() && own.iter().all(|socket| earlier.contains(&socket.inode)) {
                true => {
                    Err(refusal::unreachable(endpoint, format!("no answer in {seconds} seconds")))
                }
                false => Err(refusal::silent(endpoint, seconds)),
            }
        })
    }

    /// For this connection, and all later ones.
    pub(super) async fn stop_waiting_for_galera(
        &self,
        conn: &mut Conn,
    ) -> Result<(), ConnectError> {
        let outcome = sql::if_allowed(statements::READ_LOCALLY.rows(conn).await);
        let answer = outcome.map_err(|error| self.explain(&error))?;
        self.learnt().has_galera = answer.is_some();
        Ok(())
    }

    pub(super) fn knows_of_galera(&self) -> bool {
        self.learnt().has_galera
    }

    /// A notice, if the server offers TLS and the connections go without.
    pub fn tls_fallback(&self) -> Option<Notice> {
        match self.learnt().plain_text.as_ref()? {
            PlainText::ServerHasNoTls => None,
            PlainText::HandshakeFailed(problem) => {
                Some(Notice::Unencrypted { cause: problem.clone() })
            }
        }
    }

    pub fn explain(&self, error: &Error) -> ConnectError {
        refusal::explain(error, &self.endpoint, self.password_hint.as_deref())
    }

    pub fn reaches_several_servers(&self) -> ConnectError {
        ConnectError::Refused(format!(
            "{} is a proxy that sends our statements to different servers: connect to one server \
             directly",
            self.endpoint
        ))
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn log_in(&self) -> Result<Conn, ConnectError> {
        let socket = self.endpoint.open_socket();
        let socket = socket.map_err(|error| refusal::unreachable(&self.endpoint, error))?;
        let options = OptsBuilder::default()
            .user(Some(&self.user))
            .pass(self.password.as_ref().map(Secret::expose))
            .enable_cleartext_plugin(self.allows_cleartext)
            .socket(socket.as_ref().map(descriptor_path))
            // Otherwise the driver logs in again at the server's socket path on this machine.
            .prefer_socket(false)
            .connect_attribute("program_name", "fsynctop");
        let options = match (&self.endpoint, &socket) {
            (Endpoint::Tcp { host, port }, _) => {
                let options = options.ip_or_hostname(host).tcp_port(*port);
                return self.log_in_over_tcp(options.tcp_keepalive(Some(KEEPALIVE))).await;
            }
            (Endpoint::Abstract(name), _) => options.socket(Some(format!("\0{name}"))),
            (Endpoint::DefaultSocket(_) | Endpoint::Found(..), Some(socket)) => {
                self.check_owner(socket).await?;
                options
            }
            _ => options,
        };
        open(options).await.map_err(|error| self.explain(&error))
    }

    async fn log_in_over_tcp(&self, options: OptsBuilder) -> Result<Conn, ConnectError> {
        let known = self.learnt().plain_text.clone();
        let plain_text = match known {
            Some(plain_text) => plain_text,
            None => match open(options.clone().ssl_opts(self.tls.driver_options.clone())).await {
                Ok(conn) => return Ok(conn),
                Err(error) => {
                    debug!(cause = sql::describe(&error), "the first try of a login failed");
                    self.fall_back_after(&error).ok_or_else(|| self.explain(&error))?
                }
            },
        };
        let outcome = open(options).await;
        // Each try of TLS that fails counts against this host, so there is another only when the
        // server may have restarted, or has begun to offer and demand TLS.
        let may_have_changed = match (&outcome, &plain_text) {
            (Err(Error::Server(error)), PlainText::ServerHasNoTls) => error.code == TLS_IS_REQUIRED,
            (outcome, _) => matches!(outcome, Err(Error::Io(_))),
        };
        self.learnt().plain_text = (!may_have_changed).then(|| plain_text.clone());
        outcome.map_err(|error| match (self.explain(&error), plain_text) {
            (ConnectError::Refused(_), PlainText::HandshakeFailed(problem)) => {
                let cause = sql::describe(&error);
                ConnectError::Refused(format!(
                    "login refused without TLS: {cause}. TLS failed: {problem}"
                ))
            }
            (explained, _) => explained,
        })
    }

    fn fall_back_after(&self, error: &Error) -> Option<PlainText> {
        if self.tls.mode != SslMode::Preferred {
            return None;
        }
        if matches!(error, Error::Driver(DriverError::NoClientSslFlagFromServer)) {
            return Some(PlainText::ServerHasNoTls);
        }
        // The stock client would have encrypted a clear-text password here.
        (refusal::is_tls_failure(error) && !self.allows_cleartext)
            .then(|| PlainText::HandshakeFailed(refusal::tls_problem(error)))
    }

    /// Anyone can name a process `mysqld`, or listen in /tmp.
    async fn check_owner(&self, socket: &OwnedFd) -> Result<(), ConnectError> {
        let approved = self.learnt().approved_socket.as_ref().and_then(FileId::of_open);
        if approved.is_some() && approved == FileId::of_open(socket) {
            return Ok(());
        }
        let stream = tokio::net::UnixStream::connect(descriptor_path(socket)).await;
        let peer = stream.and_then(|stream| stream.peer_cred());
        let owner = peer.map_err(|error| refusal::unreachable(&self.endpoint, error))?.uid();
        let (is_chosen, flag) = match &self.endpoint {
            Endpoint::Found(server, _) if server.owner == Some(owner) => {
                (server.is_chosen, format!("--pid {}", server.process.pid))
            }
            other => (false, format!("-S {other}")),
        };
        if is_chosen || self.invoker.trusts(rustix::process::Uid::from_raw(owner)) {
            self.learnt().approved_socket = socket.try_clone().ok();
            return Ok(());
        }
        Err(ConnectError::Refused(format!(
            "{} belongs to uid {owner}, not to root, mysql or you, so it got no credentials: if \
             you trust it, pass {flag}",
            self.endpoint
        )))
    }
}

/// The driver would select these two limits before the session is set up, where a time limit on
/// statements can cut that off, and Galera hold it up. Given the highest values, it does not ask.
async fn open(options: OptsBuilder) -> Result<Conn, Error> {
    let options = options.max_allowed_packet(Some(1 << 30)).wait_timeout(Some(2_147_483));
    // The driver panics in a PARSEC login without a password, or whose random challenge ends in a
    // zero, as one in 256 does. mysql_common 0.38 keeps that zero, but no driver uses it yet.
    for _ in 0..3 {
        if let Some(outcome) = unless_it_panics(Conn::new(options.clone())).await {
            return outcome;
        }
    }
    Err(Error::Other(refusal::DriverGaveUp.into()))
}

fn prompt_for_password() -> anyhow::Result<Secret> {
    rpassword::prompt_password("Enter password: ").map(Secret::from).map_err(|error| {
        anyhow::anyhow!(
            "cannot prompt for a password ({error}): use an option file or --login-path"
        )
    })
}
