//! The flags that say which server, and how to log in.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::values;
use crate::{
    commands::shared::ConnectionSettings,
    mysql::options::{FileChoice, Options, Password, Secret, SslMode, TlsOptions},
    pipeline::DeepSettings,
    trace::Hook,
};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// Server to reach over TCP; `localhost` means the socket
    #[arg(short = 'h', long)]
    host: Option<String>,
    /// TCP port [default: 3306]
    #[arg(short = 'P', long, value_parser = value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Unix socket [default: the local server's]
    #[arg(short = 'S', long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Account to log in with
    #[arg(short, long)]
    user: Option<String>,
    /// Prompt for the password; -pSECRET also works, but other users can see it
    #[arg(short, long, require_equals = true, value_name = "SECRET")]
    password: Option<Option<Secret>>,
    /// Read only this option file
    #[arg(long, value_name = "FILE", conflicts_with = "no_defaults")]
    defaults_file: Option<PathBuf>,
    /// Read this option file after the system's and before ~/.my.cnf
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_defaults", "defaults_file"])]
    defaults_extra_file: Option<PathBuf>,
    /// Also read option groups with this suffix
    #[arg(long, value_name = "SUFFIX")]
    defaults_group_suffix: Option<String>,
    /// Read no option file but ~/.mylogin.cnf
    #[arg(long)]
    no_defaults: bool,
    /// Use this entry of mysql_config_editor's
    #[arg(long, value_name = "NAME")]
    login_path: Option<String>,
    /// TLS over TCP [default: PREFERRED, or VERIFY_CA with --ssl-ca]
    #[arg(long, value_name = "MODE", ignore_case = true)]
    ssl_mode: Option<SslMode>,
    /// The only certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ssl_ca: Option<PathBuf>,
    /// A directory of such authorities, prepared with `openssl rehash`
    #[arg(long, value_name = "DIR")]
    ssl_capath: Option<PathBuf>,
    /// Client certificate
    #[arg(long, value_name = "FILE")]
    ssl_cert: Option<PathBuf>,
    /// Client certificate's key
    #[arg(long, value_name = "FILE")]
    ssl_key: Option<PathBuf>,
    /// Send the password as it is when the account asks for that, as PAM, LDAP and IAM do
    #[arg(long)]
    enable_cleartext_plugin: bool,
    /// Process to trace, and to trust with the login [default: the server's]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pid: Option<u32>,
    /// Do not trace: take sync counts from the server's counters
    #[arg(long)]
    no_ebpf: bool,
    /// How to see the syncs [default: fentry where the kernel allows it]
    #[arg(long, env = "FSYNCTOP_HOOK", hide_env_values = true)]
    hook: Option<Hook>,
    /// Also time each commit and its stages, with probes that cost the server about 25µs a commit
    #[arg(long, conflicts_with = "no_ebpf")]
    deep: bool,
    /// Take those probes off if they cost the server more than this share of one core [default: 25%]
    #[arg(long, value_name = "PERCENT", value_parser = values::share_of_a_core)]
    deep_limit: Option<f64>,
}

impl ConnectionArgs {
    pub fn settings(self) -> ConnectionSettings {
        let files = FileChoice {
            no_defaults: self.no_defaults,
            defaults_file: self.defaults_file,
            defaults_extra_file: self.defaults_extra_file,
            group_suffix: self.defaults_group_suffix,
            login_path: self.login_path,
        };
        let options = Options {
            host: self.host,
            port: self.port,
            socket: self.socket,
            user: self.user,
            password: self.password.map(|given| given.map_or(Password::Prompt, Password::Given)),
            allows_cleartext: self.enable_cleartext_plugin,
            tls: TlsOptions {
                mode: self.ssl_mode,
                ca: self.ssl_ca,
                ca_directory: self.ssl_capath,
                cert: self.ssl_cert,
                key: self.ssl_key,
                ..TlsOptions::default()
            },
            ..Options::default()
        };
        let deep = DeepSettings {
            is_on: self.deep,
            limit: self.deep_limit.unwrap_or(DeepSettings::default().limit),
            may_sample: false,
        };
        let Self { pid, no_ebpf, hook, .. } = self;
        ConnectionSettings { files, options, pid, no_ebpf, hook, deep }
    }
}
