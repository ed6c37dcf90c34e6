//! MariaDB from another Debian release, run here with that release's own loader and libraries.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{install, shell::Run};

const MIRROR: &str = "http://deb.debian.org/debian";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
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
            let state = tempfile::tempdir()?;
            for archive in self.download(state.path())? {
                Command::new("dpkg-deb").arg("--extract").arg(archive).arg(root).run()?;
            }
            use_own_libraries(root)
        })?;
        Ok(root.join(PROGRAMS[0]))
    }

    fn download(&self, state: &Path) -> Result<Vec<PathBuf>> {
        let archives = state.join("cache/archives");
        fs::create_dir_all(archives.join("partial"))?;
        fs::create_dir_all(state.join("lists/partial"))?;
        // With nothing installed, apt fetches every library too.
        fs::write(state.join("status"), "")?;
        let source = format!("deb [signed-by={KEYRING}] {MIRROR} {} main\n", self.suite);
        fs::write(state.join("sources.list"), source)?;
        let apt = || {
            let mut apt = Command::new("apt-get");
            apt.args(["-qq", "-oAPT::Sandbox::User=root"]).current_dir(&archives);
            for (option, name) in [
                ("Etc::SourceList", "sources.list"),
                ("Etc::SourceParts", "none"),
                ("State::Lists", "lists"),
                ("State::Status", "status"),
                ("Cache", "cache"),
            ] {
                apt.arg(format!("-oDir::{option}={}", state.join(name).display()));
            }
            apt
        };
        let package = |name: &str| format!("mariadb-{name}{}", self.package_suffix);
        apt().arg("update").run()?;
        apt()
            .args(["install", "--download-only", "--no-install-recommends"])
            .args([package("server-core"), package("client-core")])
            .run()?;
        // Only for its plugins, so without what it depends on.
        apt().args(["download", &package("server")]).run()?;
        let files = fs::read_dir(&archives)?.flatten().map(|entry| entry.path());
        Ok(files.filter(|file| file.extension().is_some_and(|end| end == "deb")).collect())
    }
}

fn use_own_libraries(root: &Path) -> Result<()> {
    // Older releases have not merged /lib into /usr/lib.
    let directories = ["usr/lib", "lib"].map(|lib| root.join(lib).join("x86_64-linux-gnu"));
    let loaders = directories.iter().map(|directory| directory.join("ld-linux-x86-64.so.2"));
    let loader: Vec<_> = loaders.filter(|loader| loader.exists()).take(1).collect();
    let search_path = std::env::join_paths(&directories)?;
    for program in PROGRAMS {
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
