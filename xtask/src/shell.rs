//! Running other programs.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub fn say(message: &str) {
    eprintln!("xtask: {message}");
}

pub fn workspace() -> PathBuf {
    let mut directory = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    directory.pop();
    directory
}

pub fn target_directory() -> PathBuf {
    workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace());
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    for (name, _) in env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    cargo
}

/// The profile of everything that is neither shipped nor timed.
pub const QUICK: &str = "quick";
pub const RELEASE: &str = "release";

pub fn build_fsynctop(profile: &str) -> Result<PathBuf> {
    cargo().args(["build", "--profile", profile, "--locked", "--package", "fsynctop"]).run()?;
    Ok(target_directory().join(profile).join("fsynctop"))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn as_root(program: impl AsRef<OsStr>, purpose: &str) -> Command {
    if is_root() {
        return Command::new(program);
    }
    say(&format!("using sudo for {purpose}"));
    let mut sudo = Command::new("sudo");
    sudo.arg(program);
    sudo
}

/// Also looks where servers live, which is often not on a user's path.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let more = ["/usr/sbin", "/sbin", "/usr/libexec", "/usr/local/mysql/bin"].map(PathBuf::from);
    env::split_paths(&path)
        .chain(more)
        .map(|directory| directory.join(name))
        .find(|file| file.is_file())
}

/// `PATH` with some directories in front.
pub fn path_with(directories: &[&Path]) -> Result<std::ffi::OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(directories.iter().map(PathBuf::from).chain(env::split_paths(&path)))?)
}

pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// The standard output, trimmed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status =
            self.status().with_context(|| format!("cannot run {:?}", self.get_program()))?;
        ensure!(status.success(), "{} failed: {status}", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot run {:?}", self.get_program()))?;
        ensure!(output.status.success(), "{} failed: {}", describe(self), output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args().take(3));
    format!("`{}`", words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "))
}
