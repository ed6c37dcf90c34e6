//! Finds servers and tools, or installs them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Once,
};

use anyhow::{Context, Result, bail};

use crate::shell::{Run, as_root, find_program, path_with, say, workspace};

const RUST: &str = "1.95.0";

/// Where everything that is not a system package goes.
pub fn cache() -> Result<PathBuf> {
    let home = || Some(env::home_dir()?.join(".cache"));
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home);
    let cache = base.context("set HOME or XDG_CACHE_HOME")?.join("fsynctop");
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

/// Runs `make` unless an earlier run finished making this entry of the cache.
pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let directory = cache()?.join(name);
    let stamp = directory.join(".complete");
    if !stamp.exists() {
        say(&format!("installing {name} in {}", directory.display()));
        // Only an interrupted run leaves something to remove.
        let _ = fs::remove_dir_all(&directory);
        make(&directory)?;
        fs::write(stamp, "")?;
    }
    Ok(directory)
}

fn refresh_apt() {
    static REFRESHED: Once = Once::new();
    // One unreachable source must not stop an install from the others.
    REFRESHED
        .call_once(|| _ = as_root("apt-get", "the package lists").args(["update", "-qq"]).run());
}

/// Installs packages by their Debian names, or by `elsewhere` on other distributions.
fn install(debian: &[&str], elsewhere: &[&str]) -> Result<()> {
    if find_program("apt-get").is_some() {
        say(&format!("installing {} with apt-get", debian.join(", ")));
        refresh_apt();
        let mut apt = as_root("env", "installing packages");
        apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-qq"]);
        // Without --no-remove, a conflict would uninstall the user's MySQL.
        return apt
            .args(["--no-install-recommends", "--no-remove"])
            .args(debian)
            .stdout(std::io::stderr())
            .run();
    }
    let managers = [
        ("dnf", ["install", "-y"]),
        ("zypper", ["install", "-y"]),
        ("pacman", ["-S", "--noconfirm"]),
    ];
    let Some((manager, verb)) = managers.iter().find(|(name, _)| find_program(name).is_some())
    else {
        bail!("install {}, and run this again", elsewhere.join(" and "));
    };
    say(&format!("installing {} with {manager}", elsewhere.join(", ")));
    as_root(manager, "installing packages")
        .args(verb)
        .args(elsewhere)
        .stdout(std::io::stderr())
        .run()
}

/// Installs the package of each `(program, package)` whose program is missing.
pub fn programs(needed: &[(&str, &str)]) -> Result<()> {
    let missing = needed.iter().filter(|(program, _)| find_program(program).is_none());
    let packages: Vec<_> = missing.map(|&(_, package)| package).collect();
    if packages.is_empty() { Ok(()) } else { install(&packages, &packages) }
}

pub fn any_server() -> Result<PathBuf> {
    let server = find_program("mysqld").filter(|_| find_program("mariadbd").is_none());
    let server = server.map_or_else(mariadb, Ok)?;
    say(&format!("using {}", server.display()));
    Ok(server)
}

pub fn mariadb() -> Result<PathBuf> {
    if find_program("mariadbd").is_none() || find_program("my_print_defaults").is_none() {
        let elsewhere = if find_program("dnf").is_some() { "mariadb-server" } else { "mariadb" };
        // Debian's core packages hold the programs without starting a service.
        install(&["mariadb-server-core", "mariadb-client-core"], &[elsewhere])?;
    }
    find_program("mariadbd").context("mariadbd is still missing: install MariaDB or MySQL")
}

pub fn conda(name: &str, packages: &[String]) -> Result<PathBuf> {
    cached(name, |directory| {
        let micromamba =
            find_program("micromamba").context("this task needs micromamba on PATH")?;
        let mut create = Command::new(micromamba);
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
        ]);
        create.arg("--prefix").arg(directory).args(packages).run()
    })
}

/// conda-forge's `mysqld` of one version. From 8.4 the clients come with it.
pub fn mysql(version: &str) -> Result<PathBuf> {
    let packages: &[_] = match version {
        _ if version.starts_with("5.") => &["mysql"],
        _ if version.starts_with("8.4.") => &["mysql-server", "mysql-client"],
        _ => &["mysql-server"],
    };
    let packages: Vec<_> = packages.iter().map(|package| format!("{package}={version}")).collect();
    Ok(conda(&format!("mysql-{version}"), &packages)?.join("bin/mysqld"))
}

/// A Debian package's files, unpacked without installing it.
pub fn unpacked(name: &str, package: &str) -> Result<PathBuf> {
    cached(name, |directory| {
        refresh_apt();
        let downloads = tempfile::tempdir()?;
        Command::new("apt-get").args(["download", "-qq", package]).current_dir(&downloads).run()?;
        let archive = fs::read_dir(&downloads)?.next().context("apt-get downloaded nothing")??;
        Command::new("dpkg-deb").arg("--extract").arg(archive.path()).arg(directory).run()
    })
}

/// The toolchain that builds the kernel program, and for other architectures.
pub fn pinned_rust() -> Result<PathBuf> {
    let packages = ["rust", "rust-src"].map(|package| format!("{package}={RUST}"));
    conda(&format!("rust-{RUST}"), &packages)
}

/// Its cargo, with unstable options allowed and `tools` on the path.
pub fn pinned_cargo(tools: &[&Path]) -> Result<Command> {
    let programs = pinned_rust()?.join("bin");
    let mut command = Command::new(programs.join("cargo"));
    command.current_dir(workspace()).env("RUSTC_BOOTSTRAP", "1");
    command.env("PATH", path_with(&[&[programs.as_path()], tools].concat())?);
    for inherited in ["CARGO", "RUSTC", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH"] {
        command.env_remove(inherited);
    }
    Ok(command)
}

pub fn debian(packages: &[&str]) -> Result<()> {
    install(packages, packages)
}
