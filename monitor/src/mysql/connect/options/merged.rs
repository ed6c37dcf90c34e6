//! The options that bear on connecting, and how one source of them overrides another.

use std::{fmt, path::PathBuf};

use anyhow::{Context, Result};

use super::{TlsOptions, names::Spelling};

/// Cannot be printed by accident.
#[derive(Clone, PartialEq)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(secret: String) -> Self {
        Self(secret)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Secret")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Password {
    Given(Secret),
    Prompt,
}

/// What one source, or all of them together, says about connecting.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub host: Option<String>,
    pub port: Option<u16>,
    pub socket: Option<PathBuf>,
    /// The socket comes from a system-wide file, which names it whether or not a server is there.
    pub socket_is_default: bool,
    pub force_tcp: bool,
    pub user: Option<String>,
    pub password: Option<Password>,
    /// Said when a login fails: what may have gone wrong with the password on its way here.
    pub password_hint: Option<String>,
    /// The password may be sent as it is, to a plugin that asks for that.
    pub allows_cleartext: bool,
    pub tls: TlsOptions,
}

impl Options {
    pub(super) fn set(&mut self, option: &Spelling, value: Option<&str>) -> Result<()> {
        match (option.name, value) {
            ("password" | "password1", _) if option.is_negated => self.password = None,
            ("password" | "password1", Some(text)) => {
                self.password = Some(Password::Given(Secret(text.into())));
            }
            ("password" | "password1", None) => self.password = Some(Password::Prompt),
            ("enable-cleartext-plugin", _) => self.allows_cleartext = option.is_on(value)?,
            ("host" | "port" | "socket" | "protocol" | "user", None) => {}
            ("host", Some(host)) => self.host = Some(host.into()),
            ("port", Some(port)) => {
                self.port = Some(port.parse().context("the port must be a number up to 65535")?);
            }
            ("socket", Some(path)) => self.socket = Some(path.into()),
            ("protocol", Some(protocol)) => self.force_tcp = protocol.eq_ignore_ascii_case("tcp"),
            ("user", Some(user)) => self.user = Some(user.into()),
            _ => self.tls.set(option, value)?,
        }
        Ok(())
    }

    /// Lays the command line over what was gathered. A way to the server that is named there beats
    /// any other way from a file.
    pub fn overridden_by(self, flags: Self) -> Self {
        let names_socket = flags.socket.is_some();
        let names_port = flags.port.is_some() && !names_socket;
        Self {
            host: if names_socket { flags.host } else { flags.host.or(self.host) },
            port: flags.port.or(self.port),
            socket: flags.socket.or(self.socket),
            socket_is_default: self.socket_is_default && !names_socket,
            force_tcp: names_port || (self.force_tcp && !names_socket),
            user: flags.user.or(self.user),
            password_hint: if flags.password.is_some() { None } else { self.password_hint },
            password: flags.password.or(self.password),
            allows_cleartext: flags.allows_cleartext || self.allows_cleartext,
            tls: self.tls.overridden_by(flags.tls),
        }
    }
}
