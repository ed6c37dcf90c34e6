//! Packs a tree that holds `usr` in each of the formats that ship.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use super::{MAINTAINER_SCRIPTS, VERSION, write};
use crate::{
    architecture::Architecture,
    shell::{Run, is_root, workspace},
};

pub struct Tree<'a> {
    pub root: &'a Path,
    pub architecture: Architecture,
    pub output: &'a Path,
}

impl Tree<'_> {
    pub fn tarball(&self) -> Result<PathBuf> {
        let name = format!("fsynctop-{VERSION}-{}-linux", self.architecture.machine);
        let tarball = self.output.join(format!("{name}.tar.gz"));
        let mut tar = Command::new("tar");
        tar.args(["--create", "--gzip", "--owner=0", "--group=0"]);
        tar.arg(format!("--transform=s/^usr/{name}/"));
        tar.arg("--file").arg(&tarball).arg("usr").current_dir(self.root).run()?;
        Ok(tarball)
    }

    pub fn deb(&self) -> Result<PathBuf> {
        let (control, debian) = (self.root.join("DEBIAN"), self.architecture.debian);
        let fields = fs::read_to_string(workspace().join("monitor/packaging/control"))?;
        write(
            &control.join("control"),
            format!("{fields}Version: {VERSION}\nArchitecture: {debian}\n"),
        )?;
        for script in MAINTAINER_SCRIPTS.map(Path::new) {
            let installed = control.join(script.file_name().context("no name")?);
            fs::copy(workspace().join(script), &installed)?;
            fs::set_permissions(installed, fs::Permissions::from_mode(0o755))?;
        }
        fs::set_permissions(control, fs::Permissions::from_mode(0o755))?;
        let deb = self.output.join(format!("fsynctop_{VERSION}_{debian}.deb"));
        Command::new("dpkg-deb")
            .args(["--root-owner-group", "--build"])
            .args([self.root, &deb])
            .read()?;
        Ok(deb)
    }

    pub fn rpm(&self) -> Result<PathBuf> {
        let (machine, scratch) = (self.architecture.machine, tempfile::tempdir()?);
        let name = format!("fsynctop-{VERSION}-1.{machine}.rpm");
        let mut rpmbuild = Command::new("rpmbuild");
        rpmbuild.args(["-bb", "--quiet", "--nodeps", "--target", machine]);
        for definition in [
            format!("fsynctop_version {VERSION}"),
            format!("fsynctop_tree {}", self.root.display()),
            format!("_topdir {}", scratch.path().display()),
            format!("_dbpath {}", scratch.path().display()),
            format!("_rpmdir {}", self.output.display()),
            format!("_rpmfilename {name}"),
            "_buildhost localhost".into(),
        ] {
            rpmbuild.arg("--define").arg(definition);
        }
        rpmbuild.arg(workspace().join("monitor/packaging/fsynctop.spec")).read()?;
        Ok(self.output.join(name))
    }

    /// An OCI archive, with no shell and no library.
    pub fn image(&self) -> Result<PathBuf> {
        let scratch = tempfile::tempdir()?;
        let (contents, image) = (scratch.path().join("contents"), format!("layout:{VERSION}"));
        // The login's default name comes from here.
        write(&contents.join("etc/passwd"), "root:x:0:0::/:/usr/bin/fsynctop\n")?;
        for file in ["usr/bin/fsynctop", "usr/share/doc/fsynctop/LICENSE-MIT"] {
            let mut copy = Command::new("cp");
            copy.args(["--parents", "--preserve=mode", file])
                .arg(&contents)
                .current_dir(self.root)
                .run()?;
        }
        Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&contents).run()?;
        let umoci = |words: &[&str]| Command::new("umoci").args(words).current_dir(&scratch).run();
        umoci(&["init", "--layout", "layout"])?;
        umoci(&["new", "--image", &image])?;
        umoci(&[
            "insert",
            &format!("--rootless={}", !is_root()),
            "--image",
            &image,
            "contents",
            "/",
        ])?;
        umoci(&[
            "config",
            "--image",
            &image,
            "--architecture",
            self.architecture.debian,
            "--config.entrypoint=/usr/bin/fsynctop",
            "--config.env=LANG=C.UTF-8",
        ])?;
        umoci(&["gc", "--layout", "layout"])?;
        let archive =
            self.output.join(format!("fsynctop-{VERSION}-{}.oci.tar", self.architecture.debian));
        let mut tar = Command::new("tar");
        tar.args(["--create", "--owner=0", "--group=0", "--file"]).arg(&archive).arg(".");
        tar.current_dir(scratch.path().join("layout")).run()?;
        Ok(archive)
    }
}
