//! Connection options, gathered as the `mysql` client gathers them.

mod login_path;
mod names;
mod reader;
mod syntax;
mod tls;

use std::{env, fmt, path::PathBuf};

use anyhow::{Context, Result, bail};

use crate::host::Invoker;
use names::Spelling;
use reader::{OptionReader, Origin};
pub use tls::{SslMode, TlsOptions};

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

/// Which option files to read.
#[derive(Clone, Debug, Default)]
pub struct FileChoice {
    pub no_defaults: bool,
    pub defaults_file: Option<PathBuf>,
    pub defaults_extra_file: Option<PathBuf>,
    pub group_suffix: Option<String>,
    pub login_path: Option<String>,
}

const GROUPS: [&str; 6] =
    ["client", "client-server", "client-mariadb", "mysql", "mariadb-client", "fsynctop"];

impl Options {
    /// The environment, then option files, then the login path. Also returns warnings.
    pub fn gather(choice: &FileChoice, invoker: &Invoker) -> Result<(Self, Vec<String>)> {
        let mut options = Self::default();
        for (variable, name) in [
            ("MYSQL_HOST", "host"),
            ("MYSQL_TCP_PORT", "port"),
            ("MYSQL_UNIX_PORT", "socket"),
            ("MYSQL_PWD", "password"),
        ] {
            if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
                let option = Spelling { name, is_negated: false };
                options.set(&option, Some(&value)).context(variable)?;
            }
        }
        options.allows_cleartext = env::var("LIBMYSQL_ENABLE_CLEARTEXT_PLUGIN")
            .is_ok_and(|value| value.starts_with(['1', 'Y', 'y']));

        let mut groups: Vec<_> = GROUPS.map(String::from).into();
        groups.extend(choice.login_path.clone());
        if let Some(suffix) = choice.group_suffix.clone().or(env::var("MYSQL_GROUP_SUFFIX").ok()) {
            groups.extend(groups.clone().iter().map(|group| format!("{group}{suffix}")));
        }
        let mut reader = OptionReader::new(options, groups, invoker);
        let home = home_with_options(invoker);
        if let Some(file) = &choice.defaults_file {
            reader.read(file, Origin::Named)?;
        } else if !choice.no_defaults {
            reader.read("/etc/my.cnf".as_ref(), Origin::System)?;
            reader.read("/etc/mysql/my.cnf".as_ref(), Origin::System)?;
            if let Some(directory) = env::var_os("MARIADB_HOME").or(env::var_os("MYSQL_HOME")) {
                reader.read(&PathBuf::from(directory).join("my.cnf"), Origin::User)?;
            }
            if let Some(file) = &choice.defaults_extra_file {
                reader.read(file, Origin::Named)?;
            }
            if let Some((home, origin)) = &home {
                reader.read(&home.join(".my.cnf"), *origin)?;
            }
        }
        // As in the stock client, --no-defaults and --defaults-file leave the login file in play.
        let login_file = env::var_os("MYSQL_TEST_LOGIN_FILE").map(|it| (it.into(), Origin::User));
        if let Some((file, origin)) =
            login_file.or(home.map(|(home, origin)| (home.join(".mylogin.cnf"), origin)))
        {
            reader.read_login_file(&file, origin)?;
        }
        if let Some(name) = choice.login_path.as_ref().filter(|name| !reader.has_seen(name)) {
            bail!("there is no login path named {name}: see `mysql_config_editor print --all`");
        }
        Ok(reader.finish())
    }

    fn set(&mut self, option: &Spelling, value: Option<&str>) -> Result<()> {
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
            host: flags.host.or(self.host.filter(|_| !names_socket)),
            port: flags.port.or(self.port),
            socket: flags.socket.or(self.socket),
            socket_is_default: self.socket_is_default && !names_socket,
            force_tcp: names_port || (self.force_tcp && !names_socket),
            user: flags.user.or(self.user),
            password_hint: self.password_hint.filter(|_| flags.password.is_none()),
            password: flags.password.or(self.password),
            allows_cleartext: flags.allows_cleartext || self.allows_cleartext,
            tls: self.tls.overridden_by(flags.tls),
        }
    }
}

/// The invoker's home. In a root shell, which has root's files anyway, root's will do when the
/// invoker keeps no options.
fn home_with_options(invoker: &Invoker) -> Option<(PathBuf, Origin)> {
    let has_options =
        |home: &PathBuf| [".my.cnf", ".mylogin.cnf"].iter().any(|file| home.join(file).exists());
    let is_shell = |command: String| command.ends_with("sh") && !command.contains(' ');
    let in_root_shell = invoker.is_behind_sudo() && env::var("SUDO_COMMAND").is_ok_and(is_shell);
    if in_root_shell && !invoker.home.as_ref().is_some_and(has_options) {
        return Some((nix::unistd::User::from_uid(0.into()).ok()??.dir, Origin::Root));
    }
    Some((invoker.home.clone()?, Origin::User))
}
