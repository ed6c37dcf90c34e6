//! Packages of any Debian release and architecture, fetched apart from this machine's own.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{architecture::Architecture, shell::Run};

const MIRROR: &str = "http://deb.debian.org/debian";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const DOWNLOADS: &str = "cache/archives";

pub struct Archive {
    state: TempDir,
    architecture: Architecture,
}

impl Archive {
    pub fn open(suite: &str, architecture: Architecture) -> Result<Self> {
        let archive = Self { state: tempfile::tempdir()?, architecture };
        let state = archive.state.path();
        fs::create_dir_all(state.join(DOWNLOADS).join("partial"))?;
        fs::create_dir_all(state.join("lists/partial"))?;
        // With nothing installed, apt fetches every library too.
        fs::write(state.join("status"), "")?;
        let source = format!("deb [signed-by={KEYRING}] {MIRROR} {suite} main\n");
        fs::write(state.join("sources.list"), source)?;
        archive.apt("apt-get").args(["-qq", "update"]).run()?;
        Ok(archive)
    }

    pub fn fetch(&self, package: &str) -> Result<()> {
        self.apt("apt-get").args(["-qq", "download", package]).run()
    }

    pub fn fetch_with_dependencies(&self, packages: &[&str]) -> Result<()> {
        let mut apt = self.apt("apt-get");
        apt.args(["-qq", "install", "--download-only", "--no-install-recommends"]);
        apt.args(packages).run()
    }

    /// The package that a metapackage stands for.
    pub fn behind(&self, metapackage: &str) -> Result<String> {
        let relations = self.apt("apt-cache").args(["depends", metapackage]).read()?;
        let first = relations.lines().find_map(|line| line.trim().strip_prefix("Depends: "));
        Ok(first.with_context(|| format!("{metapackage} depends on nothing"))?.into())
    }

    /// Unpacks all that has been fetched, without running any package's scripts.
    pub fn unpack(self, root: &Path) -> Result<()> {
        for entry in fs::read_dir(self.state.path().join(DOWNLOADS))? {
            let file = entry?.path();
            if file.extension().is_some_and(|extension| extension == "deb") {
                Command::new("dpkg-deb").arg("--extract").arg(file).arg(root).run()?;
            }
        }
        Ok(())
    }

    fn apt(&self, program: &str) -> Command {
        let (state, mut apt) = (self.state.path(), Command::new(program));
        apt.arg("-oAPT::Sandbox::User=root").current_dir(state.join(DOWNLOADS));
        for option in ["Architecture", "Architectures"] {
            apt.arg(format!("-oAPT::{option}={}", self.architecture.debian));
        }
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
    }
}
