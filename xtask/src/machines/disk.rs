//! A virtual machine's disk: a small Debian 12 with systemd, MariaDB, fsynctop and the tests.

use std::{
    fs,
    os::unix::fs::FileExt,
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

/// The kernel finds its root by this, since the drives' names can change places.
pub const DISK_ID: u32 = 0xf51c_7000;
const FIRST_SECTOR: u32 = 2_048;
const SECTORS: u32 = 4 << 20;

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
        format.args(["-q", "-E", &format!("offset={}", FIRST_SECTOR * 512), "-d"]);
        format.args([&root, &disk.image()]).arg(format!("{}k", SECTORS / 2)).read()?;
        add_a_partition_table(&disk.image())?;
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

/// A master boot record with one Linux partition.
fn add_a_partition_table(image: &Path) -> Result<()> {
    let file = fs::OpenOptions::new().write(true).open(image)?;
    file.set_len(u64::from(FIRST_SECTOR + SECTORS) * 512)?;
    file.write_all_at(&DISK_ID.to_le_bytes(), 440)?;
    file.write_all_at(&[0, 0x83, FIRST_SECTOR, SECTORS].map(u32::to_le_bytes).concat(), 446)?;
    Ok(file.write_all_at(&[0x55, 0xaa], 510)?)
}
