//! `cargo xtask`: sets up whatever a task needs, and says so.

mod architecture;
mod archive;
mod bench;
mod dashboard;
mod dist;
mod ebpf;
mod install;
mod machines;
mod other_debian;
mod release;
mod rig;
mod shell;
mod test;
mod trial;

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::Parser;

use release::ReleaseChecks;
use shell::{QUICK, Run, cargo};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build fsynctop and run its demo; further arguments go to `fsynctop demo`
    Demo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run the tests against one server
    Test {
        /// All of CI's tests: MySQL and MariaDB, a kernel and the packages (needs Debian 12 and micromamba)
        #[arg(long)]
        full: bool,
        /// Run only the tests whose names contain one of these
        filters: Vec<String>,
    },
    /// Run the checks that CI has no time for: before a release, and after a change to the probe
    /// or the statements
    CheckRelease(ReleaseChecks),
    /// Stage the verdict's situations on real servers, save their recordings and print the score
    Trial {
        /// Stage only those whose names contain one of these
        filters: Vec<String>,
    },
    /// Measure fsynctop beside bpftrace, dolphie, sysbench and fio (about an hour)
    Bench {
        /// Take only these measures
        measures: Vec<String>,
    },
    /// Make a tarball, a .deb, an rpm and an OCI image of a static binary for x86-64 and arm64, in target/dist
    Dist,
    /// Run rustfmt, clippy and shellcheck on all code, the kernel program included
    Lint,
    /// Rebuild the committed eBPF object
    BuildEbpf {
        /// Fail if the committed object differs, instead of replacing it
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Demo { arguments } => demo(arguments),
        Task::Test { full: true, filters } => test::full(&filters),
        Task::Test { filters, .. } => test::on_one_server(&filters),
        Task::CheckRelease(checks) => checks.run(),
        Task::Bench { measures } => bench::run(&measures),
        Task::Trial { filters } => trial::run(&filters),
        Task::Dist => dist::build_all(),
        Task::Lint => lint(),
        Task::BuildEbpf { check } => ebpf::build(check),
    };
    if let Err(error) = &outcome {
        shell::say(&format!("{error:#}"));
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn demo(arguments: Vec<OsString>) -> Result<()> {
    let names_server =
        arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--server-binary"));
    let server = (!names_server).then(install::any_server).transpose()?;
    let mut demo = shell::as_root(shell::build_fsynctop(QUICK)?, "tracing");
    demo.arg("demo").args(arguments);
    if let Some(server) = server {
        demo.arg("--server-binary").arg(server);
    }
    Err(demo.exec().into())
}

fn lint() -> Result<()> {
    cargo().args(["fmt", "--all", "--check"]).run()?;
    // In the tests' profile, so that build scripts and macros are compiled once for both.
    cargo()
        .args(["clippy", "--profile", QUICK, "--locked", "--workspace", "--all-targets"])
        .args(["--", "-Dwarnings"])
        .run()?;
    install::programs(&[("shellcheck", "shellcheck")])?;
    let mut shellcheck = Command::new("shellcheck");
    shellcheck.args([".ci/run", "tests/tests/guest/run.sh"]).args(dist::MAINTAINER_SCRIPTS);
    shellcheck.current_dir(shell::workspace()).run()?;
    ebpf::lint()
}
