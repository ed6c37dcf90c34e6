//! The environment and the option files, in the order in which the `mysql` client reads them.

use std::{env, path::PathBuf};

use anyhow::{Context, Result, bail};

use super::{
    Options,
    names::Spelling,
    reader::{OptionReader, Origin},
};
use crate::host::Invoker;
const GROUPS: [&str; 6] =
    ["client", "client-server", "client-mariadb", "mysql", "mariadb-client", "fsynctop"];

/// Which option files to read.
#[derive(Clone, Debug, Default)]
pub struct FileChoice {
    pub no_defaults: bool,
    pub defaults_file: Option<PathBuf>,
    pub defaults_extra_file: Option<PathBuf>,
    pub group_suffix: Option<String>,
    pub login_path: Option<String>,
}

impl FileChoice {
    /// The environment, then option files, then the login path. Also returns warnings.
    pub fn gather(&self, invoker: &Invoker) -> Result<(Options, Vec<String>)> {
        let mut options = Options::default();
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
        groups.extend(self.login_path.clone());
        if let Some(suffix) = self.group_suffix.clone().or(env::var("MYSQL_GROUP_SUFFIX").ok()) {
            groups.extend(groups.clone().iter().map(|group| format!("{group}{suffix}")));
        }
        let mut reader = OptionReader::new(options, groups, invoker);
        let home = home_with_options(invoker);
        if let Some(file) = &self.defaults_file {
            reader.read(file, Origin::Named)?;
        } else if !self.no_defaults {
            reader.read("/etc/my.cnf".as_ref(), Origin::System)?;
            reader.read("/etc/mysql/my.cnf".as_ref(), Origin::System)?;
            if let Some(directory) = env::var_os("MARIADB_HOME").or(env::var_os("MYSQL_HOME")) {
                reader.read(&PathBuf::from(directory).join("my.cnf"), Origin::User)?;
            }
            if let Some(file) = &self.defaults_extra_file {
                reader.read(file, Origin::Named)?;
            }
            if let Some((home, origin)) = &home {
                reader.read(&home.join(".my.cnf"), *origin)?;
            }
        }
        // As in the stock client, --no-defaults and --defaults-file leave the login file in play.
        let login_file =
            env::var_os("MYSQL_TEST_LOGIN_FILE").map(|path| (path.into(), Origin::User));
        if let Some((file, origin)) =
            login_file.or(home.map(|(home, origin)| (home.join(".mylogin.cnf"), origin)))
        {
            reader.read_login_file(&file, origin)?;
        }
        if let Some(name) = self.login_path.as_ref().filter(|name| !reader.has_seen(name)) {
            bail!("there is no login path named {name}: see `mysql_config_editor print --all`");
        }
        Ok(reader.finish())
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
