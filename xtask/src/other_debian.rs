//! Servers from other Debian releases, run here with those releases' own loaders and libraries.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};

use crate::{architecture::AMD64, archive::Archive, install, shell::Run};

/// The server, what its installer calls, and the stock client.
const PROGRAMS: [&str; 3] = ["usr/sbin/mariadbd", "usr/bin/my_print_defaults", "usr/bin/mariadb"];

pub struct Release {
    version: &'static str,
    suite: &'static str,
    /// What the release appends to MariaDB's package names.
    package_suffix: &'static str,
}

pub const RELEASES: [Release; 2] = [
    Release { version: "10.5", suite: "bullseye", package_suffix: "-10.5" },
    Release { version: "11.8", suite: "trixie", package_suffix: "" },
];

impl Release {
    /// The path of its `mariadbd`.
    pub fn mariadb(&self) -> Result<PathBuf> {
        install::programs(&[("patchelf", "patchelf")])?;
        let root = install::cached(&format!("mariadb-{}", self.version), |root| {
            let package = |name: &str| format!("mariadb-{name}{}", self.package_suffix);
            let archive = Archive::open(self.suite, AMD64)?;
            archive.fetch_with_dependencies(&[&package("server-core"), &package("client-core")])?;
            // Only for its plugins, so without what it depends on.
            archive.fetch(&package("server"))?;
            archive.unpack(root)?;
            use_own_libraries(root, &PROGRAMS)
        })?;
        Ok(root.join(PROGRAMS[0]))
    }
}

/// The path of a `mysqld` that is newer than conda-forge's.
pub fn mysql() -> Result<PathBuf> {
    const VERSION: &str = "9.7";
    const SERVER: &str = "usr/sbin/mysqld";

    install::programs(&[("patchelf", "patchelf")])?;
    let root = install::cached(&format!("mysql-{VERSION}"), |root| {
        let archive = Archive::open("sid", AMD64)?;
        archive.fetch_with_dependencies(&["mysql-server-core"])?;
        archive.unpack(root)?;
        use_own_libraries(root, &[SERVER])?;
        let found = Command::new(root.join(SERVER)).arg("--version").read()?;
        ensure!(
            found.contains(&format!("Ver {VERSION}.")),
            "Debian's unstable release has moved on to {found}"
        );
        Ok(())
    })?;
    Ok(root.join(SERVER))
}

fn use_own_libraries(root: &Path, programs: &[&str]) -> Result<()> {
    // Older releases have not merged /lib into /usr/lib.
    let directories = ["usr/lib", "lib"].map(|lib| root.join(lib).join("x86_64-linux-gnu"));
    let loaders = directories.iter().map(|directory| directory.join("ld-linux-x86-64.so.2"));
    let loader: Vec<_> = loaders.filter(|loader| loader.exists()).take(1).collect();
    let private = root.join("usr/lib/mysql/private");
    let search_path = std::env::join_paths(directories.iter().chain([&private]))?;
    for program in programs {
        // Unlike the newer RUNPATH, an RPATH also serves the libraries' own dependencies.
        Command::new("patchelf")
            .arg("--set-interpreter")
            .args(&loader)
            .args(["--force-rpath", "--set-rpath"])
            .arg(&search_path)
            .arg(root.join(program))
            .run()?;
    }
    Ok(())
}
