//! What ships: a static binary in a tarball and a .deb, and the crate.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{
    install,
    shell::{QUICK, RELEASE, Run, cargo, say, target_directory, workspace},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/fsynctop"),
    ("zsh", "share/zsh/vendor-completions/_fsynctop"),
    ("fish", "share/fish/vendor_completions.d/fsynctop.fish"),
];

const FILES: [(&str, &str); 5] = [
    ("monitor/packaging/fsynctop.service", "lib/systemd/system/fsynctop.service"),
    ("monitor/packaging/alerts.yml", "share/doc/fsynctop/alerts.yml"),
    ("README.md", "share/doc/fsynctop/README.md"),
    ("LICENSE-MIT", "share/doc/fsynctop/LICENSE-MIT"),
    ("LICENSE-APACHE", "share/doc/fsynctop/LICENSE-APACHE"),
];

pub struct Artifacts {
    pub tarball: PathBuf,
    pub deb: PathBuf,
}

pub fn build(profile: &str) -> Result<Artifacts> {
    install::programs(&[("dpkg-deb", "dpkg")])?;
    // Packages of another profile must not pass for a release.
    let directory = if profile == RELEASE { "dist".into() } else { format!("dist-{profile}") };
    let output = target_directory().join(directory);
    // There is nothing to remove before the first build.
    let _ = fs::remove_dir_all(&output);
    let root = output.join("root");
    lay_out(&static_binary(profile)?, &root.join("usr"))?;
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&root).run()?;

    let machine = std::env::consts::ARCH;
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

    let architecture = match machine {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let control = fs::read_to_string(workspace().join("monitor/packaging/control"))?;
    write(
        &root.join("DEBIAN/control"),
        format!("{control}Version: {VERSION}\nArchitecture: {architecture}\n"),
    )?;
    fs::set_permissions(root.join("DEBIAN"), fs::Permissions::from_mode(0o755))?;
    let deb = output.join(format!("fsynctop_{VERSION}_{architecture}.deb"));
    Command::new("dpkg-deb").args(["--root-owner-group", "--build"]).args([&root, &deb]).read()?;
    fs::remove_dir_all(root)?;
    say(&format!("made {} and {}", tarball.display(), deb.display()));
    Ok(Artifacts { tarball, deb })
}

/// Only the last step needs the flags, so the dependencies are those of the usual build.
fn static_binary(profile: &str) -> Result<PathBuf> {
    let binary = target_directory().join("fsynctop-static");
    let mut build = cargo();
    build.args(["rustc", "--profile", profile, "--locked", "--package", "fsynctop", "--"]);
    build.args(["-Ctarget-feature=+crt-static", "-Cstrip=symbols"]).run()?;
    fs::copy(target_directory().join(profile).join("fsynctop"), &binary)?;
    Ok(binary)
}

fn lay_out(binary: &Path, prefix: &Path) -> Result<()> {
    let installed = prefix.join("bin/fsynctop");
    write(&installed, fs::read(binary)?)?;
    fs::set_permissions(installed, fs::Permissions::from_mode(0o755))?;
    for (shell, place) in COMPLETIONS {
        write(
            &prefix.join(place),
            Command::new(binary).args(["completions", shell]).read()? + "\n",
        )?;
    }
    for (source, place) in FILES {
        write(&prefix.join(place), fs::read(workspace().join(source))?)?;
    }
    let manual = prefix.join("share/man/man1");
    fs::create_dir_all(&manual)?;
    Command::new(binary).arg("man-pages").arg(&manual).run()?;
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
