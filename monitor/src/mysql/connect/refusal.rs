//! Why a login failed, with the remedy that fits the cause.

use std::{fmt, io};

use mysql_async::{DriverError, Error, IoError};

use super::Endpoint;
use crate::{
    model::foreign::printable,
    mysql::{codes::*, sql},
};

const WORKING_PLUGINS: &str = "caching_sha2_password, mysql_native_password, ed25519, parsec, \
                               socket authentication or mysql_clear_password";
const GIVE_AN_ACCOUNT: &str = "give an account with -u and -p, --login-path or ~/.my.cnf";

#[derive(Clone, Debug, thiserror::Error)]
pub enum ConnectError {
    /// It will fail until someone changes something, and trying often might lock the account.
    #[error("{0}")]
    Refused(String),
    /// TLS has failed. The server counts that against this host, and blocks it after 100 in a row.
    #[error("{0}")]
    Handshake(String),
    /// It took the connection, and did not finish the login. Over TCP that counts likewise.
    #[error("{message}")]
    Silent { message: String, is_counted: bool },
    /// The server has no room for now.
    #[error("{0}")]
    OverLimit(String),
    #[error("{0}")]
    Unreachable(String),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the driver cannot answer the server's challenge, as when a parsec account gets no password"
)]
pub struct DriverGaveUp;

pub fn unreachable(endpoint: &Endpoint, cause: impl fmt::Display) -> ConnectError {
    ConnectError::Unreachable(format!(
        "cannot reach a server at {endpoint} ({cause}): check that it runs, and -S, -h and -P"
    ))
}

pub fn silent(endpoint: &Endpoint, seconds: u64) -> ConnectError {
    let message = format!(
        "{endpoint} takes connections, but gave no answer in {seconds} seconds: check that it is a \
         MySQL server, and whether it hangs"
    );
    ConnectError::Silent { message, is_counted: endpoint.is_tcp() }
}

/// `password_hint` says what may have gone wrong with the password on its way here.
pub fn explain(error: &Error, endpoint: &Endpoint, password_hint: Option<&str>) -> ConnectError {
    let cause = sql::describe(error);
    let refused = |remedy: &str| ConnectError::Refused(format!("login refused: {cause}; {remedy}"));
    match error {
        _ if is_tls_failure(error) => ConnectError::Handshake(format!(
            "no TLS connection to {endpoint}: {}",
            tls_problem(error)
        )),
        Error::Driver(DriverError::CleartextPluginDisabled) => ConnectError::Refused(
            "login refused: the account wants its password in clear text (mysql_clear_password); \
             to send it, pass --enable-cleartext-plugin, over TLS or a socket"
                .into(),
        ),
        // To hide which users exist, MySQL asks an unknown one for a built-in plugin at random.
        Error::Driver(DriverError::UnknownAuthPlugin { name }) if name == "sha256_password" => {
            ConnectError::Refused(format!(
                "login refused: the user is unknown, or has the plugin {name}, which fsynctop \
                 lacks; {GIVE_AN_ACCOUNT}. It can have {WORKING_PLUGINS}"
            ))
        }
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => unusable_plugin(name),
        Error::Driver(DriverError::MysqlOldPasswordDisabled) => {
            unusable_plugin("mysql_old_password")
        }
        Error::Other(error) if error.is::<DriverGaveUp>() => {
            ConnectError::Refused(format!("login refused: {error}; {GIVE_AN_ACCOUNT}"))
        }
        Error::Server(error) => match Denial::of(error.code) {
            Denial::Credentials => {
                let over_tcp = ". An account with REQUIRE SSL needs TCP: use -h 127.0.0.1";
                let over_tcp = if endpoint.is_tcp() { "" } else { over_tcp };
                refused(&format!("{}{over_tcp}", password_hint.unwrap_or(GIVE_AN_ACCOUNT)))
            }
            Denial::Account(remedy) => refused(remedy),
            Denial::Limit(remedy) => {
                ConnectError::OverLimit(format!("{endpoint} turned us away: {cause}; {remedy}"))
            }
            Denial::Passing => unreachable(endpoint, cause),
            Denial::Other => ConnectError::OverLimit(format!("{endpoint} answered: {cause}")),
        },
        _ => unreachable(endpoint, cause),
    }
}

enum Denial {
    Credentials,
    Account(&'static str),
    Limit(&'static str),
    Passing,
    Other,
}

impl Denial {
    fn of(code: u16) -> Self {
        match code {
            // MySQL 8.4 may answer an unknown user by saying that a plugin is not loaded.
            SCHEMA_ACCESS_DENIED
            | ACCESS_DENIED
            | AUTH_MODE_NOT_SUPPORTED
            | PLUGIN_IS_NOT_LOADED
            | ACCESS_DENIED_WITHOUT_PASSWORD => Self::Credentials,
            HOST_NOT_PRIVILEGED => {
                Self::Account("create an account for this host, or connect from one that has one")
            }
            NEW_CONNECTION_ABORTED => {
                Self::Account("the server's init_connect may have failed for this account")
            }
            MUST_CHANGE_PASSWORD | PASSWORD_EXPIRED => {
                Self::Account("set a new password with ALTER USER")
            }
            ACCOUNT_LOCKED | LOCKED_AFTER_FAILED_LOGINS | MARIADB_ACCOUNT_LOCKED => {
                Self::Account("unlock it with ALTER USER … ACCOUNT UNLOCK")
            }
            MARIADB_USER_IS_BLOCKED => Self::Account("unblock it with FLUSH PRIVILEGES"),
            TLS_IS_REQUIRED => {
                Self::Account("use TLS, with --ssl-mode=REQUIRED, or the server's socket")
            }
            TOO_MANY_CONNECTIONS => Self::Limit("close some connections, or raise max_connections"),
            TOO_MANY_USER_CONNECTIONS => Self::Limit(
                "close some of the account's connections, or raise max_user_connections",
            ),
            USER_LIMIT_REACHED => {
                Self::Limit("wait, or raise the account's limit with ALTER USER … WITH")
            }
            HOST_IS_BLOCKED => Self::Limit(
                "unblock this host with `mysqladmin flush-hosts`, and see max_connect_errors",
            ),
            OFFLINE_MODE => Self::Limit("wait until offline_mode is off"),
            _ if sql::ends_the_session(code) => Self::Passing,
            _ => Self::Other,
        }
    }
}

fn unusable_plugin(name: &str) -> ConnectError {
    ConnectError::Refused(format!(
        "login refused: the server asks for the plugin {}, which fsynctop lacks; use an account \
         with {WORKING_PLUGINS}",
        printable(name)
    ))
}

pub fn is_tls_failure(error: &Error) -> bool {
    match error {
        Error::Driver(DriverError::NoClientSslFlagFromServer) | Error::Io(IoError::Tls(_)) => true,
        // rustls reports a failed handshake this way.
        Error::Io(IoError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => true,
        // An old server may just hang up on a handshake that it does not understand.
        Error::Io(error) => error.to_string().contains("tls handshake"),
        _ => false,
    }
}

/// The cause, and the remedy.
pub fn tls_problem(error: &Error) -> String {
    let cause = sql::describe(error);
    if !cause.contains("UnsupportedCertVersion") {
        return format!("{cause}; check --ssl-mode, --ssl-ca and the name given to -h");
    }
    // Our own files are loaded before the handshake, and fail in another way.
    let certificate = match error {
        Error::Io(IoError::Tls(_)) => "the certificate in --ssl-cert",
        _ => "the server's certificate",
    };
    format!("{certificate} is X.509 version 1, which fsynctop cannot use; reissue it as version 3")
}
