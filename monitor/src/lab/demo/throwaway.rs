//! A private server for the demo, which leaves nothing behind however the program ends.

use std::{
    env, fs,
    fs::File,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use tracing::debug;

use crate::{
    host,
    host::{Invoker, Listed, OrLog},
    mysql::{Connector, Endpoint, options::Options},
};

const SOCKET: &str = "mysql.sock";
const START_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_PERIOD: Duration = Duration::from_millis(50);
const SERVER_DIRECTORIES: [&str; 4] =
    ["/usr/sbin", "/usr/libexec", "/usr/local/sbin", "/usr/local/mysql/bin"];

/// Waits for its input to close, which even `kill -9` of this program does. The second try is for
/// files that a dying server was still making.
const JANITOR: &str = r#"trap '' INT TERM HUP; read _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#;

const SERVER_OPTIONS: &[&str] = &[
    "--skip-networking",
    "--loose-mysqlx=OFF",
    "--server-id=1",
    "--log-bin=binlog",
    "--sync-binlog=1",
    "--innodb-flush-log-at-trx-commit=1",
    "--max-connections=1100",
    // A long talk must not fill the disk.
    "--max-binlog-size=128M",
    "--loose-binlog-expire-logs-seconds=10",
    "--loose-slave-connections-needed-for-purge=0",
];

pub fn find_binary() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let directories = env::split_paths(&path).chain(SERVER_DIRECTORIES.map(PathBuf::from));
    let mut binaries = directories.flat_map(|place| [place.join("mysqld"), place.join("mariadbd")]);
    binaries.find(|binary| binary.is_file()).context(
        "found no mysqld or mariadbd: install one (on Debian, mariadb-server-core and \
         mariadb-client-core), or pass --server-binary",
    )
}

pub struct Throwaway {
    binary: PathBuf,
    directory: PathBuf,
    invoker: Invoker,
    /// The initialiser, and then the server.
    child: Option<Child>,
    janitor: Child,
}

impl Throwaway {
    pub fn new(binary: &Path, invoker: Invoker) -> Result<Self> {
        let binary = fs::canonicalize(binary).with_context(|| {
            format!("--server-binary must name a mysqld or mariadbd: {}", binary.display())
        })?;
        let directory = directory_on_disk(&invoker)?;
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", JANITOR]).arg(&directory).stdin(Stdio::piped()).process_group(0);
        janitor.stdout(Stdio::null()).stderr(Stdio::null());
        let owner = invoker.clone();
        // SAFETY: the closure makes only system calls.
        let janitor = unsafe { janitor.pre_exec(move || owner.assume_on_this_thread()) }.spawn();
        let janitor = janitor.inspect_err(|_| {
            fs::remove_dir(&directory).or_log("remove the demo's directory");
        })?;
        Ok(Self { binary, directory, invoker, child: None, janitor })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn socket(&self) -> PathBuf {
        self.directory.join(SOCKET)
    }

    pub fn datadir(&self) -> PathBuf {
        self.directory.join("data")
    }

    pub async fn initialise(&mut self) -> Result<()> {
        let mut version = Command::new(&self.binary);
        version.arg("--version");
        self.run_to_end(version).await?;
        let is_mariadb = self.log().contains("MariaDB");
        let mut command =
            if is_mariadb { self.mariadb_installer()? } else { self.server_command() };
        if !is_mariadb {
            command.arg("--initialize-insecure");
        }
        self.run_to_end(command).await
    }

    pub fn server_command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        self.add_common_options(&mut command);
        command
    }

    /// Starts a `server_command`.
    pub fn start(&mut self, mut command: Command) -> Result<()> {
        command.args(SERVER_OPTIONS).arg(option("socket", &self.socket()));
        command.arg(option("pid-file", &self.directory.join("mysql.pid")));
        self.spawn(command)
    }

    pub async fn await_login(&mut self) -> Result<Connector> {
        let options = Options { user: Some("root".into()), ..Options::default() };
        let connector =
            Connector::new(Endpoint::Socket(self.socket()), options, self.invoker.clone())?;
        let started = Instant::now();
        loop {
            if let Ok(conn) = connector.connect().await {
                conn.disconnect().await?;
                return Ok(connector);
            }
            if self.exited()?.is_some() || started.elapsed() > START_TIMEOUT {
                bail!(self.failure());
            }
            tokio::time::sleep(POLL_PERIOD).await;
        }
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.as_ref().map(Child::id)
    }

    fn add_common_options(&self, command: &mut Command) {
        command.arg("--no-defaults").arg(option("datadir", &self.datadir()));
        command.arg(option("tmpdir", &self.directory));
        if self.invoker.uid.is_root() {
            command.arg("--user=root");
        }
    }

    fn mariadb_installer(&self) -> Result<Command> {
        let base = self.binary.ancestors().nth(2).unwrap_or(Path::new("/"));
        let places =
            ["bin/mariadb-install-db", "scripts/mariadb-install-db", "bin/mysql_install_db"];
        let script = places.iter().map(|place| base.join(place)).find(|script| script.is_file());
        let mut command = Command::new(script.with_context(|| {
            format!("found no mariadb-install-db under {}: install it", base.display())
        })?);
        self.add_common_options(&mut command);
        command.arg(option("basedir", base));
        command.args(["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]);
        Ok(command)
    }

    /// The child dies with the calling thread, which must therefore be the main one.
    fn spawn(&mut self, mut command: Command) -> Result<()> {
        let log_path = self.directory.join("log");
        let log = self.invoker.run(|| File::create(&log_path))?;
        // In a group of its own, Ctrl-C does not stop it before the last figures are read.
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        command.current_dir(&self.directory);
        let owner = self.invoker.clone();
        // SAFETY: the closure makes only system calls.
        unsafe {
            command.pre_exec(move || {
                owner.assume_on_this_thread()?;
                // No setuid program may run among mounts that the user has a say in.
                rustix::thread::set_no_new_privs(true)?;
                Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
            })
        };
        debug!(?command, "starting");
        let program = command.get_program().display().to_string();
        self.child = Some(command.spawn().with_context(|| format!("cannot run {program}"))?);
        Ok(())
    }

    async fn run_to_end(&mut self, command: Command) -> Result<()> {
        self.spawn(command)?;
        loop {
            if let Some(succeeded) = self.exited()? {
                ensure!(succeeded, self.failure());
                return Ok(());
            }
            tokio::time::sleep(POLL_PERIOD).await;
        }
    }

    fn exited(&mut self) -> Result<Option<bool>> {
        let status = self.child.as_mut().map(Child::try_wait).transpose()?.flatten();
        Ok(status.inspect(|_| self.child = None).map(|status| status.success()))
    }

    fn log(&self) -> String {
        let log = self.invoker.run(|| fs::read(self.directory.join("log")));
        String::from_utf8_lossy(&log.unwrap_or_default()).into_owned()
    }

    fn failure(&self) -> Listed {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        let items =
            lines[lines.len().saturating_sub(8)..].iter().map(|&line| line.into()).collect();
        let binary = self.binary.display();
        let message = format!("{binary} did not start; try another with --server-binary. It said:");
        Listed { message, items }
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            // The data is about to be deleted, so a clean shutdown would only waste time.
            kill_process_group(Pid::from_child(&child), Signal::KILL).or_log("end the server");
            child.wait().or_log("wait for the server");
        }
        // Waiting closes the janitor's input.
        self.janitor.wait().or_log("wait for the data's removal");
    }
}

fn option(name: &str, path: &Path) -> std::ffi::OsString {
    let mut option = std::ffi::OsString::from(format!("--{name}="));
    option.push(path);
    option
}

/// A private directory, since the server's root account has no password.
fn directory_on_disk(invoker: &Invoker) -> Result<PathBuf> {
    let places =
        [env::var_os("TMPDIR").map(PathBuf::from), Some("/var/tmp".into()), invoker.home.clone()];
    let create = |place: PathBuf| {
        let mut builder = tempfile::Builder::new();
        builder.prefix("fsynctop-demo-").permissions(fs::Permissions::from_mode(0o700));
        invoker
            .run(|| Ok(builder.tempdir_in(&place)?.keep()))
            .or_log(&format!("use {}", place.display()))
    };
    let mut on_disk = places.into_iter().flatten().filter(|place| !host::is_in_memory(place));
    on_disk.find_map(create).context("found no writable directory on a disk: set TMPDIR to one")
}
