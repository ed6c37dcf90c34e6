//! Provides the peers, and runs the benchmark.

use std::{env, process::Command};

use anyhow::Result;

use crate::{
    install,
    rig::{self, OWN_MOUNTS, Rig},
    shell::{RELEASE, Run, build_fsynctop},
    test::MAIN_MYSQL,
};

pub fn run(measures: &[String]) -> Result<()> {
    install::programs(&[
        ("sysbench", "sysbench"),
        ("bpftrace", "bpftrace"),
        ("fio", "fio"),
        ("perf", "linux-perf"),
    ])?;
    let dolphie = install::cached("dolphie", |directory| {
        Command::new("python3").args(["-m", "venv"]).arg(directory).run()?;
        Command::new(directory.join("bin/pip")).args(["install", "--quiet", "dolphie"]).run()
    })?;
    let mut rig = Rig::new(&build_fsynctop(RELEASE)?)?;
    rig.set(
        "FSYNCTOP_TEST_SERVERS",
        env::join_paths([install::mysql(MAIN_MYSQL)?, install::mariadb()?])?,
    );
    rig.set("FSYNCTOP_TEST_DOLPHIE", dolphie.join("bin/dolphie"));
    // bpftrace's `pid` is wrong inside a PID namespace.
    let bench = rig::build(&["build", "--release", "--bin=bench", "--bin=syncer"], "bench")?;
    rig.command(OWN_MOUNTS, &bench).args(measures).run()
}
