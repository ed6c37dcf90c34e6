//! The checks that are too slow for CI, or that need a quiet machine.

use std::{env, path::Path, process::Command, time::Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{
    architecture::{AMD64, ARM64, Architecture, NATIVE},
    dashboard, dist, install,
    machines::{Disk, Fleet, Parts},
    shell::{QUICK, RELEASE, Run, build_fsynctop, say},
    test::{BEHAVIOUR_TESTS_AT_ONCE, build_suite, full_rig, other_servers, rig_for, run_suite},
};

#[derive(Args)]
pub struct ReleaseChecks {
    /// Run only these checks
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    only: Vec<Check>,
    /// Package an unoptimised binary, which saves the release builds
    #[arg(long)]
    quick: bool,
    /// How long the stress tests go on
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    soak: u32,
    /// Run only the tests whose names contain one of these, or in a machine only these parts
    #[arg(requires = "only")]
    filters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Check {
    /// The tests whose outcome depends on the server's version, on the other versions
    Versions,
    /// Staged troubles, tuning runs and stress tests, which need the machine to themselves
    Experiments,
    /// Each package, the crate and the last commit, installed and run, and the dashboard's schema
    Packages,
    /// The .deb under systemd, with each of Debian's kernels and each hook
    Kernels,
    /// The same for arm64
    Arm64,
}

impl ReleaseChecks {
    /// Goes on after a failure, so that one run shows all that is wrong.
    pub fn run(&self) -> Result<()> {
        let checks = if self.only.is_empty() { Check::value_variants() } else { &self.only };
        let mut failed = Vec::new();
        for &check in checks {
            let started = Instant::now();
            let outcome = self.check(check);
            let seconds = started.elapsed().as_secs();
            match outcome {
                Ok(()) => say(&format!("{check:?} passed in {seconds} s")),
                Err(error) => {
                    say(&format!("{check:?} failed in {seconds} s: {error:#}"));
                    failed.push(check);
                }
            }
        }
        ensure!(failed.is_empty(), "these checks failed: {failed:?}");
        Ok(())
    }

    fn check(&self, check: Check) -> Result<()> {
        match check {
            Check::Versions => self.versions(),
            Check::Experiments => self.experiments(),
            Check::Packages => self.packages(),
            Check::Kernels => self.machines(AMD64),
            Check::Arm64 => self.machines(ARM64),
        }
    }

    fn profile(&self) -> &'static str {
        if self.quick { QUICK } else { RELEASE }
    }

    fn versions(&self) -> Result<()> {
        let mut rig = full_rig(&build_fsynctop(QUICK)?)?;
        rig.set("FSYNCTOP_TEST_SERVERS", env::join_paths(other_servers()?)?);
        let by_name = ["on_each_version".into()];
        let filters = if self.filters.is_empty() { &by_name[..] } else { &self.filters };
        run_suite(&rig, &build_suite("behaviour")?, BEHAVIOUR_TESTS_AT_ONCE, filters)
            .and(run_suite(&rig, &build_suite("safety")?, 1, filters))
    }

    fn experiments(&self) -> Result<()> {
        install::programs(&[("bpftrace", "bpftrace")])?;
        let mut rig = full_rig(&build_fsynctop(QUICK)?)?;
        rig.set("FSYNCTOP_TEST_SOAK_SECONDS", self.soak.to_string());
        run_suite(&rig, &build_suite("experiments")?, 1, &self.filters)
    }

    fn packages(&self) -> Result<()> {
        dashboard::check()?;
        let (artifacts, installed) = (dist::build(self.profile(), NATIVE)?, tempfile::tempdir()?);
        let binaries = dist::install_with_cargo(installed.path())?;
        let mut rig = rig_for(&binaries[0])?;
        rig.set("FSYNCTOP_TEST_SERVERS", install::mariadb()?);
        rig.set("FSYNCTOP_TEST_INSTALLED", env::join_paths(binaries)?);
        artifacts.hand_to(&mut rig);
        run_suite(&rig, &build_suite("shipping")?, 1, &self.filters)
    }

    /// Runs the guest's tests on the binary and the unit of a .deb.
    fn machines(&self, architecture: Architecture) -> Result<()> {
        let deb = dist::build(self.profile(), architecture)?.deb;
        let unpack =
            |root: &Path| Command::new("dpkg-deb").arg("--extract").arg(deb).arg(root).run();
        Fleet::prepare(Disk::make(architecture, unpack)?, Parts::Named(&self.filters))?.test()
    }
}
