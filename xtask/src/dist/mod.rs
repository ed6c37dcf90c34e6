//! What ships: a static binary in a tarball, a .deb, an rpm and an image, and the crate.

mod formats;

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use formats::Tree;

use crate::{
    architecture::{AMD64, ARM64, Architecture, NATIVE},
    install,
    rig::Rig,
    shell::{QUICK, RELEASE, Run, build_fsynctop, cargo, say, target_directory, workspace},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/fsynctop"),
    ("zsh", "share/zsh/vendor-completions/_fsynctop"),
    ("fish", "share/fish/vendor_completions.d/fsynctop.fish"),
];

const FILES: [(&str, &str); 8] = [
    ("monitor/packaging/fsynctop.service", "lib/systemd/system/fsynctop.service"),
    // Images of a distribution often leave out share/doc.
    ("monitor/packaging/alerts.yml", "share/fsynctop/alerts.yml"),
    ("monitor/packaging/rules.yml", "share/fsynctop/rules.yml"),
    ("monitor/packaging/dashboard.json", "share/fsynctop/dashboard.json"),
    ("README.md", "share/doc/fsynctop/README.md"),
    ("CHANGELOG.md", "share/doc/fsynctop/CHANGELOG.md"),
    ("LICENSE-MIT", "share/doc/fsynctop/LICENSE-MIT"),
    ("LICENSE-APACHE", "share/doc/fsynctop/LICENSE-APACHE"),
];

pub const MAINTAINER_SCRIPTS: [&str; 2] = ["monitor/packaging/postinst", "monitor/packaging/prerm"];

pub struct Artifacts {
    pub tarball: PathBuf,
    pub deb: PathBuf,
    pub rpm: PathBuf,
    pub image: PathBuf,
}

impl Artifacts {
    pub fn hand_to(&self, rig: &mut Rig) {
        rig.set("FSYNCTOP_TEST_TARBALL", &self.tarball);
        rig.set("FSYNCTOP_TEST_DEB", &self.deb);
        rig.set("FSYNCTOP_TEST_RPM", &self.rpm);
        rig.set("FSYNCTOP_TEST_IMAGE", &self.image);
    }
}

/// For this machine, and from x86-64 also for arm64.
pub fn build_all() -> Result<()> {
    build(RELEASE, NATIVE)?;
    if NATIVE == AMD64 {
        build(RELEASE, ARM64)?;
    }
    Ok(())
}

pub fn build(profile: &str, architecture: Architecture) -> Result<Artifacts> {
    install::programs(&[("dpkg-deb", "dpkg"), ("rpmbuild", "rpm"), ("umoci", "umoci")])?;
    // Packages of another profile must not pass for a release.
    let directory = if profile == RELEASE { "dist".into() } else { format!("dist-{profile}") };
    let output = target_directory().join(directory);
    fs::create_dir_all(&output)?;
    let scratch = tempfile::tempdir_in(&output)?;
    let root = scratch.path().to_owned();
    let binary = static_binary(profile, architecture)?;
    // The completions and the manual come from a binary that can run here.
    let runnable = if architecture == NATIVE { binary.clone() } else { build_fsynctop(QUICK)? };
    lay_out(&binary, &runnable, &root.join("usr"))?;
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&root).run()?;

    let tree = Tree { root: &root, architecture, output: &output };
    let (tarball, deb, rpm, image) = (tree.tarball()?, tree.deb()?, tree.rpm()?, tree.image()?);
    say(&format!("made the packages for {} in {}", architecture.machine, output.display()));
    Ok(Artifacts { tarball, deb, rpm, image })
}

/// Only the last step needs the flags, so the dependencies are those of the usual build.
fn static_binary(profile: &str, architecture: Architecture) -> Result<PathBuf> {
    let binary = target_directory().join(format!("fsynctop-static-{}", architecture.machine));
    let mut build = architecture.cargo("rustc")?;
    build.args(["--profile", profile, "--locked", "--package", "fsynctop", "--"]);
    build.args(["-Ctarget-feature=+crt-static", "-Cstrip=symbols"]).run()?;
    fs::copy(architecture.output(profile).join("fsynctop"), &binary)?;
    Ok(binary)
}

fn lay_out(binary: &Path, runnable: &Path, prefix: &Path) -> Result<()> {
    let installed = prefix.join("bin/fsynctop");
    write(&installed, fs::read(binary)?)?;
    fs::set_permissions(installed, fs::Permissions::from_mode(0o755))?;
    for (shell, place) in COMPLETIONS {
        write(
            &prefix.join(place),
            Command::new(runnable).args(["completions", shell]).read()? + "\n",
        )?;
    }
    for (source, place) in FILES {
        write(&prefix.join(place), fs::read(workspace().join(source))?)?;
    }
    Command::new("cp")
        .arg("-r")
        .arg(workspace().join("docs"))
        .arg(prefix.join("share/doc/fsynctop"))
        .run()?;
    let manual = prefix.join("share/man/man1");
    fs::create_dir_all(&manual)?;
    Command::new(runnable).arg("man-pages").arg(&manual).run()?;
    Command::new("gzip").args(["-9", "--no-name", "--recursive"]).arg(manual).run()
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().context("no parent")?)?;
    Ok(fs::write(path, contents)?)
}

/// From this repository's URL and from the packaged crate, both outside the checkout. They share
/// its build directory and the tests' profile only to save two more full builds.
pub fn install_with_cargo(place: &Path) -> Result<[PathBuf; 2]> {
    cargo()
        .args(["package", "--locked", "--no-verify", "--allow-dirty", "--package", "fsynctop"])
        .run()?;
    let name = format!("fsynctop-{VERSION}");
    let archive = target_directory().join(format!("package/{name}.crate"));
    Command::new("tar").arg("-xf").arg(archive).current_dir(place).run()?;
    // Cargo would take an earlier build of fsynctop for the repository's, and compile nothing.
    cargo().args(["clean", "--profile", QUICK, "--package", "fsynctop"]).run()?;
    let url = format!("file://{}", workspace().display());
    let install = |root: &str, source: &[&str]| {
        let mut install = cargo();
        install.args(["install", "--locked", "--profile", QUICK, "--root", root]).args(source);
        // A packaged crate lacks the workspace's profile, without which nothing could be shared.
        install
            .args(["--config=profile.quick.inherits='dev'", "--config=profile.quick.debug=false"]);
        install.arg("--config=profile.quick.package.aya-obj.opt-level=2");
        // Built differently, it cannot be mistaken for the checkout's own build later.
        install.arg("--config=profile.quick.package.fsynctop.debug-assertions=false");
        install.arg("--target-dir").arg(target_directory()).current_dir(place).run()?;
        anyhow::Ok(place.join(root).join("bin/fsynctop"))
    };
    Ok([
        install("from-git", &["--git", &url, "fsynctop"])?,
        install("from-crate", &["--path", &name])?,
    ])
}
