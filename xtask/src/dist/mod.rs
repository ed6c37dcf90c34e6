//! What ships: a static binary in a tarball and a .deb, and the crate.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{
    architecture::{AMD64, ARM64, Architecture, NATIVE},
    install,
    shell::{QUICK, RELEASE, Run, build_fsynctop, cargo, say, target_directory, workspace},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/fsynctop"),
    ("zsh", "share/zsh/vendor-completions/_fsynctop"),
    ("fish", "share/fish/vendor_completions.d/fsynctop.fish"),
];

const FILES: [(&str, &str); 6] = [
    ("monitor/packaging/fsynctop.service", "lib/systemd/system/fsynctop.service"),
    ("monitor/packaging/alerts.yml", "share/doc/fsynctop/alerts.yml"),
    ("README.md", "share/doc/fsynctop/README.md"),
    ("CHANGELOG.md", "share/doc/fsynctop/CHANGELOG.md"),
    ("LICENSE-MIT", "share/doc/fsynctop/LICENSE-MIT"),
    ("LICENSE-APACHE", "share/doc/fsynctop/LICENSE-APACHE"),
];

pub const MAINTAINER_SCRIPTS: [&str; 2] = ["monitor/packaging/postinst", "monitor/packaging/prerm"];

pub struct Artifacts {
    pub tarball: PathBuf,
    pub deb: PathBuf,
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
    install::programs(&[("dpkg-deb", "dpkg")])?;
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

    let Architecture { machine, debian } = architecture;
    let name = format!("fsynctop-{VERSION}-{machine}-linux");
    let tarball = output.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args([
        "--create",
        "--gzip",
        "--owner=0",
        "--group=0",
        &format!("--transform=s/^usr/{name}/"),
    ]);
    tar.arg("--file").arg(&tarball).arg("usr").current_dir(&root).run()?;

    let control = fs::read_to_string(workspace().join("monitor/packaging/control"))?;
    write(
        &root.join("DEBIAN/control"),
        format!("{control}Version: {VERSION}\nArchitecture: {debian}\n"),
    )?;
    for script in MAINTAINER_SCRIPTS.map(Path::new) {
        let installed = root.join("DEBIAN").join(script.file_name().context("no name")?);
        fs::copy(workspace().join(script), &installed)?;
        fs::set_permissions(installed, fs::Permissions::from_mode(0o755))?;
    }
    fs::set_permissions(root.join("DEBIAN"), fs::Permissions::from_mode(0o755))?;
    let deb = output.join(format!("fsynctop_{VERSION}_{debian}.deb"));
    Command::new("dpkg-deb").args(["--root-owner-group", "--build"]).args([&root, &deb]).read()?;
    say(&format!("made {} and {}", tarball.display(), deb.display()));
    Ok(Artifacts { tarball, deb })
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
