//! What the tests drive: the binary, servers, terminals, containers and disks.
//!
//! `cargo xtask test` provides the environment. Whatever is missing fails the test; none skips.

mod background;
mod breakpoints;
mod churn;
mod container;
mod disk;
mod gate;
mod link;
mod long_recording;
mod perf;
mod proxy;
mod replication;
mod server;
#[path = "../../monitor/src/lab/demo/slow_disk/mod.rs"]
mod slow_disk;
mod sql;
mod statements;
mod syncer;
mod sysbench;
mod terminal;
mod tool;
mod tour;
mod traffic;
mod volume;

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

pub use background::{Background, Cgroup, Cores, Stopped};
pub use breakpoints::breakpoints;
pub use churn::under_load_and_churn;
pub use container::Container;
pub use disk::{Dial, Frozen, FuseDisk, LoopDisk};
pub use gate::Gate;
pub use link::slow_link;
pub use long_recording::StagedStall;
pub use perf::TracepointCounter;
pub use proxy::{Packet, Proxy, failing_with, with_rows};
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use server::{GroupCommit, Server, ServerBuilder, base_directory, free_port, is_mariadb};
pub use sql::Client;
pub use statements::{listed_statements, listings_used_on, sent_while_watching};
pub use syncer::Syncer;
pub use sysbench::Sysbench;
pub use terminal::Terminal;
pub use tool::{Finished, Fsynctop, Running, fsynctop, program};
pub use tour::Tour;
pub use traffic::{Arrivals, Clients, Traffic};
pub use volume::{Speed, Volume};

pub const NOBODY: u32 = 65_534;

/// Long enough for a busy machine; a passing test never waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub fn paths(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable);
    env::split_paths(&value.unwrap_or_else(|| panic!("no {variable}: use `cargo xtask test`")))
        .collect()
}

pub fn path(variable: &str) -> PathBuf {
    paths(variable).remove(0)
}

/// One server binary, or under `--full` MySQL 8.4 and MariaDB. For the tests that are named
/// `…on_each_version`, the release checks give all the others.
pub fn servers() -> Vec<PathBuf> {
    paths("FSYNCTOP_TEST_SERVERS")
}

/// The quickest to start, for tests in which the flavour plays no part.
pub fn any_server() -> PathBuf {
    servers().pop().unwrap()
}

pub fn mysql() -> PathBuf {
    servers().into_iter().find(|binary| !is_mariadb(binary)).expect("MySQL")
}

pub fn mariadb() -> PathBuf {
    servers().into_iter().find(|binary| is_mariadb(binary)).expect("MariaDB")
}

pub fn all_servers() -> Vec<PathBuf> {
    [servers(), paths("FSYNCTOP_TEST_OTHER_SERVERS")].concat()
}

/// The server whose path holds this version.
pub fn server_of_version(version: &str) -> PathBuf {
    all_servers().into_iter().find(|binary| binary.to_string_lossy().contains(version)).unwrap()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// A directory on a real disk, open to every user, and removed when dropped.
pub struct Scratch(tempfile::TempDir);

pub fn scratch() -> Scratch {
    let directory = tempfile::tempdir_in(path("FSYNCTOP_TEST_SCRATCH")).unwrap();
    chmod(directory.path(), 0o777);
    Scratch(directory)
}

impl Scratch {
    pub fn root(&self) -> String {
        self.0.path().display().to_string()
    }

    pub fn at(&self, name: &str) -> String {
        format!("{}/{name}", self.root())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        fs::write(self.at(name), contents).unwrap();
        self.at(name)
    }

    pub fn make_directory(&self, name: &str) -> String {
        fs::create_dir_all(self.at(name)).unwrap();
        self.at(name)
    }

    pub fn is_empty(&self) -> bool {
        fs::read_dir(self.root()).unwrap().next().is_none()
    }
}

pub fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

pub fn signal(pid: u32, signal: Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal)
        .unwrap();
}

pub fn peak_memory_kib(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Those that lead to an anonymous inode of this kind.
pub fn descriptors_of_kind(pid: u32, kind: &str) -> Vec<i32> {
    let target = PathBuf::from(format!("anon_inode:{kind}"));
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    entries
        .filter(|entry| fs::read_link(entry.path()).is_ok_and(|it| it == target))
        .map(|entry| entry.file_name().to_string_lossy().parse().unwrap())
        .collect()
}

pub fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        sleep(Duration::from_millis(20));
    }
}

/// The standard output of a command that has to succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout.into()
}

/// The body of a page on loopback, or `None` if nothing listens there yet.
pub fn http_get(port: u16, path: &str) -> Option<String> {
    use std::io::Write;
    let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).ok()?;
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").ok()?;
    Some(std::io::read_to_string(stream).ok()?.split_once("\r\n\r\n")?.1.into())
}

/// The value of one series on a page of metrics, such as `fsynctop_durable{log="redo"}`.
pub fn sample(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

pub fn packaging(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../monitor/packaging").join(name)
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

#[track_caller]
pub fn assert_within(percent: f64, measured: f64, truth: f64, what: &str) {
    println!("{what}: {measured:.1} against {truth:.1}");
    assert!(
        (measured - truth).abs() <= truth * percent / 100.0,
        "{what}: {measured} is not within {percent}% of {truth}"
    );
}

pub fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// The syncs of each path in an interval or a summary.
pub fn syncs_by_path(line: &Value) -> std::collections::BTreeMap<String, u64> {
    let entry = |file: &Value| {
        (file["path"].as_str().unwrap_or("null").into(), number(&file["syncs"]) as u64)
    };
    line["files"].as_array().unwrap().iter().map(entry).collect()
}

/// Of one part of `storage_us`, after checking that the parts add up.
pub fn storage_share(line: &Value, part: &str) -> f64 {
    let whole = number(&line["sync_time_us"]["storage"]);
    let parts = line["storage_us"].as_object().unwrap_or_else(|| panic!("no split in {line}"));
    assert!((parts.values().map(number).sum::<f64>() - whole).abs() < 0.01, "{line}");
    number(&parts[part]) / whole
}
