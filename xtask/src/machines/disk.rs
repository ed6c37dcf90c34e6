//! A virtual machine's disk: a small Debian 12 with systemd, MariaDB, fsynctop and the tests.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use tempfile::TempDir;

use crate::{
    architecture::Architecture,
    archive::Archive,
    install, rig,
    shell::{QUICK, Run, find_program, workspace},
};

const PACKAGES: [&str; 10] = [
    "base-files",
    "coreutils",
    "dash",
    "grep",
    "libnss-systemd",
    "mariadb-client-core",
    "mariadb-server-core",
    "sed",
    "systemd",
    "util-linux",
];

/// What the packages' scripts would have written.
const SETTINGS: [(&str, &str); 4] = [
    ("etc/passwd", "root:x:0:0::/root:/bin/sh\n"),
    ("etc/group", "root:x:0:\n"),
    ("etc/nsswitch.conf", "passwd: files systemd\ngroup: files systemd\nhosts: files\n"),
    ("etc/machine-id", "00000000000000000000000000000001\n"),
];

pub struct Disk {
    pub(super) architecture: Architecture,
    directory: TempDir,
}

impl Disk {
    /// `install_fsynctop` puts the product under the root that it is given.
    pub fn make(
        architecture: Architecture,
        install_fsynctop: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        install::programs(&[("mkfs.ext4", "e2fsprogs")])?;
        let debian = install::cached(&format!("guest-{}", architecture.debian), |root| {
            let archive = Archive::open("bookworm", architecture)?;
            archive.fetch_with_dependencies(&PACKAGES)?;
            archive.unpack(root)
        })?;
        let disk = Self { architecture, directory: tempfile::tempdir_in("/var/tmp")? };
        let root = disk.directory.path().join("root");
        Command::new("cp").arg("--archive").args([&debian, &root]).run()?;
        for (file, contents) in SETTINGS {
            fs::write(root.join(file), contents)?;
        }
        install_fsynctop(&root)?;
        install_tests(architecture, &root)?;
        let mut format = Command::new(find_program("mkfs.ext4").unwrap_or_default());
        format.args(["-q", "-d"]).args([&root, &disk.image()]).arg("2G").read()?;
        let mut format = Command::new(find_program("mkfs.ext4").unwrap_or_default());
        format.args(["-q", "-E", "lazy_itable_init=0"]).arg(disk.slow_image()).arg("32M").read()?;
        Ok(disk)
    }

    pub(super) fn image(&self) -> PathBuf {
        self.directory.path().join("image")
    }

    /// An empty file system, for a second drive on which a sync has to sleep.
    pub(super) fn slow_image(&self) -> PathBuf {
        self.directory.path().join("slow image")
    }

    /// Puts a binary and the unit where the .deb would.
    pub fn install_loose(binary: &Path, root: &Path) -> Result<()> {
        fs::copy(binary, root.join("usr/bin/fsynctop"))?;
        let unit = workspace().join("monitor/packaging/fsynctop.service");
        fs::copy(unit, root.join("lib/systemd/system/fsynctop.service"))?;
        Ok(())
    }
}

fn install_tests(architecture: Architecture, root: &Path) -> Result<()> {
    let mut build = architecture.cargo("test")?;
    build.args(["--profile", QUICK, "--no-run", "--test", "guest"]);
    let (tests, source) = (root.join("tests"), workspace().join("tests/tests/guest"));
    fs::create_dir(&tests)?;
    fs::copy(rig::build_with(&mut build, "guest")?, tests.join("guest"))?;
    fs::copy(architecture.output(QUICK).join("syncer"), tests.join("syncer"))?;
    fs::copy(source.join("run.sh"), tests.join("run.sh"))?;
    fs::copy(source.join("guest.service"), root.join("etc/systemd/system/guest.service"))?;
    Ok(())
}
