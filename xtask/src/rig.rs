//! Runs a program of the `tests` package as root, with the environment that it reads.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::shell::{Run, as_root, cargo, path_with};

/// In a PID namespace the program sees no other server, and leaves no process behind.
pub const OWN_PROCESSES: &[&str] = &["--pid", "--fork", "--kill-child", "--mount-proc"];
pub const OWN_MOUNTS: &[&str] = &["--mount"];

pub struct Rig {
    environment: Vec<OsString>,
    scratch: PathBuf,
}

impl Rig {
    pub fn new(binary: &Path) -> Result<Self> {
        // /tmp is often in memory, where a sync does nothing.
        let scratch =
            tempfile::Builder::new().prefix("fsynctop-test-").tempdir_in("/var/tmp")?.keep();
        fs::set_permissions(&scratch, fs::Permissions::from_mode(0o755))?;
        let mut rig = Self { environment: Vec::new(), scratch: scratch.clone() };
        rig.set("FSYNCTOP_TEST_SCRATCH", scratch);
        rig.set("FSYNCTOP_TEST_BINARY", binary);
        rig.set("TZ", "UTC");
        rig.set("PATH", path_with(&["/usr/sbin".as_ref(), "/sbin".as_ref()])?);
        Ok(rig)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.push([name.as_ref(), value.as_ref()].join("=".as_ref()));
    }

    pub fn command(&self, namespaces: &[&str], program: &Path) -> Command {
        let mut command = as_root("unshare", "tracing");
        command.args(namespaces).args(["env", "-i"]).args(&self.environment);
        // The shell stays as process 1, to reap orphans.
        command.args(["sh", "-c", r#""$0" "$@"; exit"#]).arg(program);
        command
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = as_root("rm", "removing scratch files").arg("-rf").arg(&self.scratch).run();
    }
}

/// Naming both packages gives their shared dependencies the same features, so they compile once.
pub const BOTH_PACKAGES: [&str; 2] = ["--package=fsynctop", "--package=fsynctop-tests"];

/// Builds with cargo's `arguments`, and finds the executable of the target `name`.
pub fn build(arguments: &[&str], name: &str) -> Result<PathBuf> {
    build_with(cargo().args(arguments), name)
}

pub fn build_with(build: &mut Command, name: &str) -> Result<PathBuf> {
    build.arg("--locked").args(BOTH_PACKAGES);
    let messages = build.arg("--message-format=json-render-diagnostics").read()?;
    let messages =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut wanted = messages.filter(|message| message["target"]["name"] == name);
    wanted
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo built no {name}"))
}
