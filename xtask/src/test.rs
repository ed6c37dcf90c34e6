//! Builds the tests as the user, and runs those that trace as root.

use std::{env, path::PathBuf, process::Command};

use anyhow::Result;

use crate::{
    dist, install, other_debian,
    rig::{self, BOTH_PACKAGES, OWN_PROCESSES, Rig},
    shell::{QUICK, Run, build_fsynctop, cargo},
};

pub const MAIN_MYSQL: &str = "8.4.2";
const OTHER_MYSQLS: [&str; 4] = ["5.7.20", "8.0.28", "8.0.33", "9.6.0"];
const KERNELS: [(&str, &str); 2] =
    [("6.1", "linux-image-cloud-amd64"), ("6.12", "linux-image-6.12-cloud-amd64")];

/// Each test program, and how many of its tests may run at once.
const BEHAVIOUR: (&str, u8) = ("behaviour", 3);
const EXPERIMENTS: (&str, u8) = ("experiments", 1);

pub fn run(full: bool, soak_seconds: u32, filters: &[String]) -> Result<()> {
    install::programs(&[("sysbench", "sysbench"), ("unshare", "util-linux"), ("pgrep", "procps")])?;
    let mut rig = Rig::new(&build_fsynctop(QUICK)?)?;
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
    let run_suite = |(suite, threads): (&str, u8)| {
        let program = build_suite(suite)?;
        let mut tests = rig.command(OWN_PROCESSES, &program);
        tests.arg(format!("--test-threads={threads}")).args(full.then_some("--include-ignored"));
        // The log then holds each measured figure beside its oracle.
        tests.args(full.then_some("--show-output")).args(filters).run()
    };
    let behaviour = run_suite(BEHAVIOUR);
    behaviour.and(if full { run_suite(EXPERIMENTS) } else { Ok(()) })
}

fn provide_everything(rig: &mut Rig) -> Result<()> {
    install::programs(&[
        ("qemu-system-x86_64", "qemu-system-x86"),
        ("cpio", "cpio"),
        ("openssl", "openssl"),
        ("mkfs.ext4", "e2fsprogs"),
    ])?;
    rig.set(
        "FSYNCTOP_TEST_SERVERS",
        env::join_paths([install::mysql(MAIN_MYSQL)?, install::mariadb()?])?,
    );
    let mysqls = OTHER_MYSQLS.into_iter().map(install::mysql);
    let mariadbs = other_debian::RELEASES.iter().map(other_debian::Release::mariadb);
    let others: Result<Vec<_>> = mysqls.chain(mariadbs).collect();
    rig.set("FSYNCTOP_TEST_OTHER_SERVERS", env::join_paths(others?)?);
    let kernels: Result<Vec<_>> =
        KERNELS.iter().map(|(version, package)| install::kernel(version, package)).collect();
    rig.set("FSYNCTOP_TEST_KERNELS", env::join_paths(kernels?)?);

    // Unpacked rather than installed, since these packages would start services.
    let unpacked = |name: &str, package: &str| install::unpacked(name, || Ok(package.into()));
    rig.set("FSYNCTOP_TEST_BUSYBOX", unpacked("busybox", "busybox-static")?.join("bin/busybox"));
    rig.set(
        "FSYNCTOP_TEST_GALERA",
        unpacked("galera", "galera-4")?.join("usr/lib/libgalera_smm.so"),
    );
    let prometheus = unpacked("prometheus", "prometheus")?;
    rig.set("FSYNCTOP_TEST_PROMETHEUS", prometheus.join("usr/bin/prometheus"));
    rig.set("FSYNCTOP_TEST_PROMTOOL", prometheus.join("usr/bin/promtool"));
    let version =
        Command::new("dpkg-query").args(["-Wf${Version}", "mariadb-server-core"]).read()?;
    let plugins =
        unpacked(&format!("mariadb-plugins-{}", version.replace(':', "-")), "mariadb-server")?;
    rig.set("FSYNCTOP_TEST_MARIADB_PLUGINS", plugins.join("usr/lib/mysql/plugin"));
    Ok(())
}

/// Installs the product in each way that the docs offer, and runs its demo.
pub fn shipping(profile: &str) -> Result<()> {
    let (artifacts, installed) = (dist::build(profile)?, tempfile::tempdir()?);
    let binaries = dist::install_with_cargo(installed.path())?;
    let mut rig = Rig::new(&binaries[0])?;
    rig.set("FSYNCTOP_TEST_SERVERS", install::mariadb()?);
    rig.set("FSYNCTOP_TEST_INSTALLED", env::join_paths(binaries)?);
    rig.set("FSYNCTOP_TEST_TARBALL", artifacts.tarball);
    rig.set("FSYNCTOP_TEST_DEB", artifacts.deb);
    rig.command(OWN_PROCESSES, &build_suite("shipping")?).run()
}

fn build_suite(name: &str) -> Result<PathBuf> {
    rig::build(&["test", "--profile", QUICK, "--no-run", "--test", name], name)
}
