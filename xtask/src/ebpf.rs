//! Builds the kernel program reproducibly, with a pinned toolchain of its own.

use std::{env, fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};

use crate::{
    install,
    shell::{Run, cargo, path_with, say, target_directory, workspace},
};

const BPF_LINKER: &str = "0.13.0";
const LLVM: &str = "22";
const TARGET: &str = "bpfel-unknown-none";
const OBJECT: &str = "monitor/src/trace/probe.bpf.o";

pub fn build(check: bool) -> Result<()> {
    bpf_cargo("build")?.run()?;
    let built = build_directory().join(TARGET).join("release/probe");
    let stripped = built.with_extension("stripped");
    Command::new(format!("llvm-objcopy-{LLVM}"))
        .arg("--strip-debug")
        .args([&built, &stripped])
        .run()?;
    let (object, committed) = (fs::read(stripped)?, workspace().join(OBJECT));
    if !check {
        return Ok(fs::write(committed, object)?);
    }
    ensure!(fs::read(committed)? == object, "{OBJECT} is stale: run `cargo xtask build-ebpf`");
    say(&format!("{OBJECT} matches its source"));
    Ok(())
}

pub fn lint() -> Result<()> {
    cargo().args(["fmt", "--check", "--manifest-path", "monitor-ebpf/Cargo.toml"]).run()?;
    bpf_cargo("clippy")?.args(["--", "-Dwarnings"]).run()
}

fn build_directory() -> PathBuf {
    target_directory().join("ebpf")
}

fn bpf_cargo(verb: &str) -> Result<Command> {
    let toolchain = install::pinned_rust()?;
    let linker = bpf_linker()?;
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or(env::home_dir().map(|home| home.join(".cargo")));

    // aya-ebpf wants an architecture named; the program uses nothing that depends on it.
    let mut flags = vec![r#"--cfg=bpf_target_arch="x86_64""#.to_owned()];
    let registries = fs::read_dir(cargo_home.context("set CARGO_HOME")?.join("registry/src"));
    let registries = registries.into_iter().flatten().flatten().map(|entry| entry.path());
    for directory in [workspace(), toolchain].into_iter().chain(registries) {
        flags.push(format!("--remap-path-prefix={}=.", directory.display()));
    }
    let mut command = install::pinned_cargo(&[&linker.join("bin")])?;
    command.args([verb, "--release", "--locked", "--target", TARGET, "-Zbuild-std=core"]);
    command.current_dir(workspace().join("monitor-ebpf"));
    command.env("CARGO_TARGET_DIR", build_directory()).env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(command)
}

fn bpf_linker() -> Result<PathBuf> {
    let llvm_config = format!("llvm-config-{LLVM}");
    install::programs(&[(&llvm_config, &format!("llvm-{LLVM}"))])?;
    install::cached(&format!("bpf-linker-{BPF_LINKER}"), |directory| {
        install::debian(&[&format!("llvm-{LLVM}-dev")])?;
        let llvm = |question| Command::new(&llvm_config).arg(question).read();
        let mut install = cargo();
        // LLVM does its work, so optimising the linker itself would only make it slower to build.
        install.args(["install", "bpf-linker", "--version", BPF_LINKER, "--locked", "--debug"]);
        install.args(["--no-default-features", "--features", &format!("llvm-{LLVM}"), "--root"]);
        install.arg(directory).env("LLVM_PREFIX", llvm("--prefix")?);
        install.env("PATH", path_with(&[llvm("--bindir")?.as_ref()])?).run()
    })
}
