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
    architecture::{AMD64, Architecture, NATIVE},
    dist, install,
    machines::{Disk, Fleet, Parts},
    other_debian,
    rig::{self, BOTH_PACKAGES, OWN_PROCESSES, Rig},
    shell::{QUICK, Run, build_fsynctop, cargo},
};

pub const MAIN_MYSQL: &str = "8.4.2";
const OTHER_MYSQLS: [&str; 4] = ["5.7.20", "8.0.28", "8.0.33", "9.6.0"];

const BEHAVIOUR_TESTS_AT_ONCE: u8 = 3;

pub fn run(full: bool, soak_seconds: u32, filters: &[String]) -> Result<()> {
    install::programs(&[("sysbench", "sysbench"), ("unshare", "util-linux"), ("pgrep", "procps")])?;
    let binary = build_fsynctop(QUICK)?;
    let mut rig = Rig::new(&binary)?;
    // Under fentry, a monitor that starts costs those of other tests the syncs then in flight.
    rig.set("FSYNCTOP_HOOK", "tracepoints");
    if full {
        provide_everything(&mut rig)?;
        rig.set("FSYNCTOP_TEST_SOAK_SECONDS", soak_seconds.to_string());
    } else {
        rig.set("FSYNCTOP_TEST_SERVERS", install::any_server()?);
    }
    let mut unit_tests = cargo();
    unit_tests.args(["test", "--profile", QUICK, "--locked"]).args(BOTH_PACKAGES);
    unit_tests.args(["--bin=fsynctop", "--bin=bench", "--test=outputs", "--test=layout"]);
    unit_tests.args(["--", "--include-ignored"]).args(filters).run()?;
    let run_suite = |program: &Path, threads: u8| {
        let mut tests = rig.command(OWN_PROCESSES, program);
        tests.arg(format!("--test-threads={threads}")).args(full.then_some("--include-ignored"));
        // The log then holds each measured figure beside its oracle.
        tests.args(full.then_some("--show-output")).args(filters).run()
    };
    let behaviour = build_suite("behaviour")?;
    if !full {
        return run_suite(&behaviour, BEHAVIOUR_TESTS_AT_ONCE);
    }
    let fleet = filters.is_empty().then(|| {
        Fleet::prepare(Disk::make(AMD64, |root| Disk::install_loose(&binary, root))?, Parts::Few)
    });
    let fleet = fleet.transpose()?;
    // These tests mostly wait, which leaves the CPU to the machines. Experiments need it alone.
    let side_by_side = thread::scope(|scope| {
        let machines = scope.spawn(|| fleet.as_ref().map_or(Ok(()), Fleet::test));
        let behaviour = run_suite(&behaviour, BEHAVIOUR_TESTS_AT_ONCE);
        behaviour.and(machines.join().unwrap_or_else(|panic| resume_unwind(panic)))
    });
    side_by_side.and(run_suite(&build_suite("experiments")?, 1))
}

/// Runs the guest's tests on the binary and the unit of a .deb.
pub fn package_in_machines(
    profile: &str,
    architecture: Architecture,
    parts: &[String],
) -> Result<()> {
    let deb = dist::build(profile, architecture)?.deb;
    let unpack = |root: &Path| Command::new("dpkg-deb").arg("--extract").arg(deb).arg(root).run();
    Fleet::prepare(Disk::make(architecture, unpack)?, Parts::Named(parts))?.test()
}

fn provide_everything(rig: &mut Rig) -> Result<()> {
    install::programs(&[("openssl", "openssl"), ("mkfs.ext4", "e2fsprogs")])?;
    rig.set(
        "FSYNCTOP_TEST_SERVERS",
        env::join_paths([install::mysql(MAIN_MYSQL)?, install::mariadb()?])?,
    );
    let mysqls = OTHER_MYSQLS.into_iter().map(install::mysql);
    let mariadbs = other_debian::RELEASES.iter().map(other_debian::Release::mariadb);
    let others: Result<Vec<_>> = mysqls.chain(mariadbs).collect();
    rig.set("FSYNCTOP_TEST_OTHER_SERVERS", env::join_paths(others?)?);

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
    Ok(())
}

/// Installs the product in each way that the docs offer, and runs its demo.
pub fn shipping(profile: &str) -> Result<()> {
    let (artifacts, installed) = (dist::build(profile, NATIVE)?, tempfile::tempdir()?);
    let binaries = dist::install_with_cargo(installed.path())?;
    let mut rig = Rig::new(&binaries[0])?;
    rig.set("FSYNCTOP_TEST_SERVERS", install::mariadb()?);
    rig.set("FSYNCTOP_HOOK", "tracepoints");
    rig.set("FSYNCTOP_TEST_INSTALLED", env::join_paths(binaries)?);
    rig.set("FSYNCTOP_TEST_TARBALL", artifacts.tarball);
    rig.set("FSYNCTOP_TEST_DEB", artifacts.deb);
    rig.command(OWN_PROCESSES, &build_suite("shipping")?).run()
}

fn build_suite(name: &str) -> Result<PathBuf> {
    rig::build(&["test", "--profile", QUICK, "--no-run", "--test", name], name)
}
