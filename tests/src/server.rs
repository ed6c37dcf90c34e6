//! Real servers, each with a data directory of its own.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU16, Ordering},
    },
};

use crate::{
    Client, Container, Fsynctop, FuseDisk, LoopDisk, Scratch, fsynctop, output_of, scratch,
    wait_until,
};

pub fn is_mariadb(binary: &Path) -> bool {
    fs::canonicalize(binary).unwrap().ends_with("mariadbd")
}

/// What holds the server's `bin` or `sbin`.
pub fn base_directory(binary: &Path) -> PathBuf {
    fs::canonicalize(binary).unwrap().ancestors().nth(2).unwrap().into()
}

/// A server of Debian's that is only unpacked would otherwise use the installed one's files.
fn own_files(binary: &Path) -> Vec<String> {
    let base = base_directory(binary);
    let option = |name: &str, path: PathBuf| format!("--{name}={}", path.display());
    match is_mariadb(binary) {
        true => vec![option("basedir", base)],
        false if base.ends_with("usr") => vec![
            option("plugin-dir", base.join("lib/mysql/plugin")),
            "--secure-file-priv=NULL".into(),
            option("basedir", base),
        ],
        false => Vec::new(),
    }
}

/// Initialising takes seconds, so each binary does it once and the result is copied.
fn template(binary: &Path) -> String {
    static TEMPLATES: Mutex<BTreeMap<PathBuf, Scratch>> = Mutex::new(BTreeMap::new());
    let mut templates = TEMPLATES.lock().unwrap_or_else(PoisonError::into_inner);
    let template = templates.entry(binary.into()).or_insert_with(|| {
        let (template, base) = (scratch(), base_directory(binary));
        let (program, options): (PathBuf, &[_]) = match is_mariadb(binary) {
            true => (
                base.join("bin/mariadb-install-db"),
                &["--auth-root-authentication-method=normal", "--skip-test-db", "--force"],
            ),
            false => (binary.into(), &["--initialize-insecure", "--user=root"]),
        };
        let mut initialise = Command::new(program);
        initialise.arg("--no-defaults").arg(format!("--datadir={}", template.at("data")));
        initialise.args(own_files(binary));
        output_of(initialise.args(options).args(SMALL));
        // Each copy has to make a server UUID of its own. MariaDB has no such file.
        let _ = fs::remove_file(template.at("data/auto.cnf"));
        template
    });
    template.at("data")
}

const SMALL: [&str; 2] =
    ["--loose-innodb-log-file-size=16M", "--loose-innodb-redo-log-capacity=32M"];

/// Below the ephemeral range, so that no client takes it meanwhile. A file claims it against
/// a suite that runs beside this one.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(21_000);
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    let claim =
        |port| File::create_new(crate::path("FSYNCTOP_TEST_SCRATCH").join(format!("port-{port}")));
    ports
        .find(|&port| claim(port).is_ok() && TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

pub struct ServerBuilder {
    pub(crate) binary: PathBuf,
    pub program: PathBuf,
    _disk: Option<FuseDisk>,
    _device: Option<LoopDisk>,
    pub directory: Scratch,
    /// The data directory as the server sees it.
    pub datadir: String,
    options: Vec<OsString>,
    socket: String,
    user: &'static str,
    binlog: bool,
    port: Option<u16>,
    container: Option<Container>,
}

impl ServerBuilder {
    pub fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    pub fn options<'a>(self, options: impl IntoIterator<Item = &'a str>) -> Self {
        options.into_iter().fold(self, Self::option)
    }

    /// MariaDB has its own kind anyway.
    pub fn gtids(self) -> Self {
        self.options(["--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency"])
    }

    /// MySQL 8 does anyway. The plugin fits only the installed MariaDB.
    pub fn listing_metadata_locks(self) -> Self {
        let builder = self.options([
            "--performance-schema=ON",
            "--performance-schema-instrument=wait/lock/metadata/sql/mdl=ON",
        ]);
        let plugins = std::env::var("FSYNCTOP_TEST_MARIADB_PLUGINS");
        match plugins.ok().filter(|_| builder.binary == Path::new("/usr/sbin/mariadbd")) {
            Some(plugins) => builder
                .option(format!("--plugin-dir={plugins}"))
                .option("--plugin-load-add=metadata_lock_info"),
            None => builder,
        }
    }

    pub fn parallel_appliers(self, workers: u32) -> Self {
        self.option(format!("--loose-slave-parallel-workers={workers}"))
            .option(format!("--loose-replica-parallel-workers={workers}"))
    }

    pub fn abstract_socket(self, name: &str) -> Self {
        Self { socket: name.into(), ..self }
    }

    pub fn as_nobody(self) -> Self {
        output_of(Command::new("chown").args(["-R", "nobody", &self.datadir]));
        Self { user: "nobody", ..self }
    }

    /// Runs a copy of the binary, which `edit` may change first.
    pub fn as_a_copy(self, edit: impl FnOnce(&str)) -> Self {
        let copy = self.directory.at(self.binary.file_name().unwrap().to_str().unwrap());
        output_of(Command::new("cp").arg(&self.binary).arg(&copy));
        edit(&copy);
        Self { program: copy.into(), ..self }
    }

    /// Its syncs return at once, and never reach the kernel.
    pub fn under_eatmydata(self) -> Self {
        let script = format!("#!/bin/sh\nexec eatmydata {} \"$@\"", self.program.display());
        let program = self.directory.write("eat", script);
        crate::chmod(&program, 0o755);
        Self { program: program.into(), ..self }
    }

    pub fn binlog(self, binlog: bool) -> Self {
        Self { binlog, ..self }
    }

    /// Listens on loopback too.
    pub fn tcp(self) -> Self {
        Self { port: Some(free_port()), ..self }
    }

    pub fn inside(self, container: &Container) -> Self {
        Self { container: Some(container.clone()), ..self }
    }

    /// Each sync takes as many milliseconds as `latency` gives for its path.
    pub fn on_slow_disk(self, latency: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self { _disk: Some(FuseDisk::slow(&self.datadir, latency)), ..self }
    }

    pub fn on_its_own_device(self, size: &str) -> Self {
        Self { _device: Some(LoopDisk::over(&self.datadir, size)), ..self }
    }

    /// In a directory of that name, so that several servers can share it.
    pub fn on_a_volume(self, volume: &crate::Volume, name: &str) -> Self {
        let datadir = format!("{}/{name}", volume.directory());
        output_of(Command::new("mv").args([&self.datadir, &datadir]));
        Self { datadir, ..self }
    }

    /// Also makes the table `test.t`.
    pub fn start(self) -> Server {
        let mut server = Server { child: self.spawn(), setup: self };
        server.await_login();
        // A Galera node sends these to the others, which have them already.
        server.sql(
            "SET sql_log_bin = 0; CREATE DATABASE IF NOT EXISTS test; \
             CREATE TABLE IF NOT EXISTS test.t (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
        );
        server
    }

    fn spawn(&self) -> Child {
        let at = |name| self.directory.at(name);
        let mut command = Command::new(&self.program);
        command
            .args(["--no-defaults", "--loose-mysqlx=OFF", "--sync-binlog=1"])
            .arg(format!("--user={}", self.user))
            .args(own_files(&self.binary))
            .args(SMALL);
        command.args([format!("--datadir={}", self.datadir), format!("--socket={}", self.socket)]);
        command.args([format!("--pid-file={}", at("pid")), format!("--tmpdir={}", at(""))]);
        // Galera looks for its scripts there.
        command.env("PATH", format!("{}:{}", at(""), std::env::var("PATH").unwrap()));
        command.arg(format!("--server-id={}", self.port.unwrap_or(1)));
        command.arg(if self.binlog { "--log-bin=binlog" } else { "--skip-log-bin" });
        match self.port {
            Some(port) => command.args(["--bind-address=127.0.0.1", &format!("--port={port}")]),
            None => command.arg("--skip-networking"),
        };
        let log = File::create(at("log")).unwrap();
        command
            .args(&self.options)
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Container::spawn_in(self.container.as_ref(), &mut command)
    }
}

/// How long a group of commits waits for company, and the size at which it stops waiting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupCommit {
    pub delay_us: u64,
    pub count: u64,
}

pub struct Server {
    child: Child,
    pub setup: ServerBuilder,
}

impl Server {
    pub fn builder(binary: &Path) -> ServerBuilder {
        eprintln!("== {}", binary.display());
        let directory = scratch();
        let datadir = directory.at("data");
        output_of(Command::new("cp").args(["-a", "--sparse=never", &template(binary), &datadir]));
        let binary = fs::canonicalize(binary).unwrap();
        ServerBuilder {
            program: binary.clone(),
            binary,
            socket: directory.at("sock"),
            user: "root",
            directory,
            datadir,
            options: Vec::new(),
            binlog: true,
            _disk: None,
            _device: None,
            port: None,
            container: None,
        }
    }

    pub fn start(binary: &Path) -> Self {
        Self::builder(binary).start()
    }

    fn await_login(&mut self) {
        wait_until("the server takes logins", || {
            let log = || fs::read_to_string(self.setup.directory.at("log")).unwrap();
            assert!(self.child.try_wait().unwrap().is_none(), "the server died:\n{}", log());
            // A Galera node takes logins before it takes statements.
            let client = Client::connect(&self.socket());
            client.is_some_and(|mut client| client.succeeds("SELECT COUNT(*) FROM mysql.user"))
        });
    }

    pub fn is_mariadb(&self) -> bool {
        is_mariadb(&self.setup.binary)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn port(&self) -> u16 {
        self.setup.port.unwrap()
    }

    pub fn socket(&self) -> String {
        self.setup.socket.clone()
    }

    pub fn client(&self) -> Client {
        Client::connect(&self.socket()).unwrap()
    }

    /// In `test`. The account is made if need be, with every privilege.
    pub fn client_of(&self, account: &str) -> Client {
        let mut client = Client::connect_as(&self.socket(), account).unwrap_or_else(|| {
            let (mut root, name) = (self.client(), account.replace('`', "``"));
            root.rows(&format!("CREATE USER `{name}`@localhost"));
            root.rows(&format!("GRANT ALL ON *.* TO `{name}`@localhost"));
            Client::connect_as(&self.socket(), account).unwrap()
        });
        client.run("USE test");
        client
    }

    #[track_caller]
    pub fn sql(&self, statements: &str) {
        self.client().run(statements);
    }

    /// One client's single-row commits.
    pub fn insert(&self, rows: u32) {
        self.client().repeat(rows, "INSERT INTO test.t (n) VALUES (1)");
    }

    pub fn group_commit_variables(&self) -> [&str; 2] {
        match self.is_mariadb() {
            true => ["binlog_commit_wait_usec", "binlog_commit_wait_count"],
            false => ["binlog_group_commit_sync_delay", "binlog_group_commit_sync_no_delay_count"],
        }
    }

    pub fn group_commit(&self) -> GroupCommit {
        let [delay, count] = self.group_commit_variables();
        let row = self.client().rows(&format!("SELECT @@{delay}, @@{count}")).remove(0);
        GroupCommit { delay_us: row[0].parse().unwrap(), count: row[1].parse().unwrap() }
    }

    pub fn set_group_commit(&self, setting: GroupCommit) {
        let [delay, count] = self.group_commit_variables();
        self.sql(&format!(
            "SET GLOBAL {delay} = {}, GLOBAL {count} = {}",
            setting.delay_us, setting.count
        ));
    }

    /// The delay and the count in a JSON `settings` object.
    pub fn group_commit_in(&self, settings: &crate::Value) -> GroupCommit {
        let [delay_us, count] =
            self.group_commit_variables().map(|name| settings[name].as_u64().unwrap());
        GroupCommit { delay_us, count }
    }

    /// Passes over a session that has ended by itself meanwhile.
    pub fn kill_sessions_of(&self, user: &str) {
        let mut client = self.client();
        let others = format!(
            "SELECT ID FROM information_schema.PROCESSLIST \
             WHERE USER = '{user}' AND ID <> CONNECTION_ID()"
        );
        for row in client.rows(&others) {
            client.succeeds(&format!("KILL {}", row[0]));
        }
    }

    pub fn has_schema(&self, name: &str) -> bool {
        self.client().rows("SHOW DATABASES").iter().any(|row| row[0] == name)
    }

    /// fsynctop with `words`, aimed at this server as root.
    pub fn fsynctop(&self, words: &str) -> Fsynctop {
        let home = self.setup.directory.make_directory("home");
        fsynctop(words).args(["--no-defaults", "-S", &self.socket()]).env("HOME", &home)
    }

    pub fn stop(&mut self, signal: crate::Signal) {
        crate::signal(self.pid(), signal);
        self.child.wait().unwrap();
    }

    pub fn start_again(&mut self) {
        self.child = self.setup.spawn();
        self.await_login();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
