//! Builds the tests as the user, and runs those that trace as root.

use std::{
    env,
    panic::resume_unwind,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::Result;

use crate::{
    architecture::{AMD64, NATIVE},
    dist, install,
    machines::{Disk, Fleet, Parts},
    other_debian,
    rig::{self, BOTH_PACKAGES, OWN_PROCESSES, Rig},
    shell::{QUICK, Run, build_fsynctop, cargo},
};

pub const MAIN_MYSQL: &str = "8.4.2";
const OTHER_MYSQLS: [&str; 4] = ["5.7.20", "8.0.28", "8.0.33", "9.6.0"];

/// These tests mostly wait.
pub const BEHAVIOUR_TESTS_AT_ONCE: u8 = 4;

/// Against whichever server is installed.
pub fn on_one_server(filters: &[String]) -> Result<()> {
    let mut rig = rig_for(&build_fsynctop(QUICK)?)?;
    rig.set("FSYNCTOP_TEST_SERVERS", install::any_server()?);
    unit_tests(filters)?;
    let mut tests = rig.command(OWN_PROCESSES, &build_suite("behaviour")?);
    tests.arg(format!("--test-threads={BEHAVIOUR_TESTS_AT_ONCE}")).args(filters).run()
}

/// What CI runs: the checks that give the same answer on a busy host.
pub fn full(filters: &[String]) -> Result<()> {
    let binary = build_fsynctop(QUICK)?;
    let rig = rig_with(&binary, other_debian_releases()?)?;
    unit_tests(filters)?;
    let [behaviour, safety] = [build_suite("behaviour")?, build_suite("safety")?];
    if !filters.is_empty() {
        run_suite(&rig, &behaviour, BEHAVIOUR_TESTS_AT_ONCE, filters)?;
        return run_suite(&rig, &safety, 1, filters);
    }
    let fleet =
        Fleet::prepare(Disk::make(AMD64, |root| Disk::install_loose(&binary, root))?, Parts::Few)?;
    side_by_side(
        || run_suite(&rig, &behaviour, BEHAVIOUR_TESTS_AT_ONCE, &[]),
        || fleet.test().and(run_suite(&rig, &safety, 1, &[])),
    )?;
    let mut rig = rig;
    dist::build(QUICK, NATIVE)?.hand_to(&mut rig);
    run_suite(
        &rig,
        &build_suite("shipping")?,
        1,
        &["the_deb", "the_rpm", "the_image"].map(String::from),
    )
}

fn side_by_side(
    first: impl FnOnce() -> Result<()>,
    second: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        first().and(second.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

fn unit_tests(filters: &[String]) -> Result<()> {
    let mut tests = cargo();
    tests.args(["test", "--profile", QUICK, "--locked"]).args(BOTH_PACKAGES);
    tests.args(["--bin=fsynctop", "--bin=bench", "--test=outputs", "--test=layout"]);
    tests.arg("--test=situations");
    tests.args(["--", "--include-ignored"]).args(filters).run()
}

pub fn rig_for(binary: &Path) -> Result<Rig> {
    install::programs(&[("sysbench", "sysbench"), ("unshare", "util-linux"), ("pgrep", "procps")])?;
    let mut rig = Rig::new(binary)?;
    // Under fentry, a monitor that starts costs those of other tests the syncs then in flight.
    rig.set("FSYNCTOP_HOOK", "tracepoints");
    Ok(rig)
}

pub fn other_servers() -> Result<Vec<PathBuf>> {
    let mysqls: Result<Vec<_>> = OTHER_MYSQLS.into_iter().map(install::mysql).collect();
    Ok([mysqls?, vec![other_debian::mysql()?], other_debian_releases()?].concat())
}

fn other_debian_releases() -> Result<Vec<PathBuf>> {
    other_debian::RELEASES.iter().map(other_debian::Release::mariadb).collect()
}

/// With every server, and all else that a test may need.
pub fn full_rig(binary: &Path) -> Result<Rig> {
    rig_with(binary, other_servers()?)
}

fn rig_with(binary: &Path, other_servers: Vec<PathBuf>) -> Result<Rig> {
    install::programs(&[
        ("openssl", "openssl"),
        ("mkfs.ext4", "e2fsprogs"),
        ("mkfs.btrfs", "btrfs-progs"),
        ("mkfs.xfs", "xfsprogs"),
        ("eatmydata", "eatmydata"),
    ])?;
    let mut rig = rig_for(binary)?;
    rig.set(
        "FSYNCTOP_TEST_SERVERS",
        env::join_paths([install::mysql(MAIN_MYSQL)?, install::mariadb()?])?,
    );
    rig.set("FSYNCTOP_TEST_OTHER_SERVERS", env::join_paths(other_servers)?);

    // Unpacked rather than installed, since these packages would start services.
    rig.set(
        "FSYNCTOP_TEST_GALERA",
        install::unpacked("galera", "galera-4")?.join("usr/lib/libgalera_smm.so"),
    );
    let prometheus = install::unpacked("prometheus", "prometheus")?;
    rig.set("FSYNCTOP_TEST_PROMETHEUS", prometheus.join("usr/bin/prometheus"));
    rig.set("FSYNCTOP_TEST_PROMTOOL", prometheus.join("usr/bin/promtool"));
    let version =
        Command::new("dpkg-query").args(["-Wf${Version}", "mariadb-server-core"]).read()?;
    let plugins = install::unpacked(
        &format!("mariadb-plugins-{}", version.replace(':', "-")),
        "mariadb-server",
    )?;
    rig.set("FSYNCTOP_TEST_MARIADB_PLUGINS", plugins.join("usr/lib/mysql/plugin"));
    Ok(rig)
}

pub fn build_suite(name: &str) -> Result<PathBuf> {
    rig::build(&["test", "--profile", QUICK, "--no-run", "--test", name], name)
}

pub fn run_suite(rig: &Rig, suite: &Path, threads: u8, filters: &[String]) -> Result<()> {
    let mut tests = rig.command(OWN_PROCESSES, suite);
    // The log then holds each measured figure beside its oracle.
    tests.args(["--include-ignored", "--show-output"]);
    tests.arg(format!("--test-threads={threads}")).args(filters).run()
}
