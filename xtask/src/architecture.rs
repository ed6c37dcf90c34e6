//! The architectures that fsynctop ships for, and building for the one that this machine is not.

use std::{env::consts::ARCH, path::PathBuf, process::Command};

use anyhow::Result;

use crate::{
    install,
    shell::{cargo, find_program, target_directory},
};

#[derive(Clone, Copy, PartialEq)]
pub struct Architecture {
    /// As `uname`, Rust and QEMU call it.
    pub machine: &'static str,
    pub debian: &'static str,
}

pub const AMD64: Architecture = Architecture { machine: "x86_64", debian: "amd64" };
pub const ARM64: Architecture = Architecture { machine: "aarch64", debian: "arm64" };
pub const NATIVE: Architecture = match ARCH.as_bytes() {
    b"x86_64" => AMD64,
    b"aarch64" => ARM64,
    _ => Architecture { machine: ARCH, debian: ARCH },
};

impl Architecture {
    /// `cargo VERB`, building for this architecture.
    pub fn cargo(self, verb: &str) -> Result<Command> {
        if self == NATIVE {
            let mut command = cargo();
            command.arg(verb);
            return Ok(command);
        }
        let compiler = format!("{}-linux-gnu-gcc", self.machine);
        if find_program(&compiler).is_none() {
            let packages = [
                format!("gcc-{}-linux-gnu", self.machine.replace('_', "-")),
                format!("libc6-dev-{}-cross", self.debian),
            ];
            install::debian(&packages.each_ref().map(String::as_str))?;
        }
        // The pinned toolchain has the standard library's source, and so serves any target.
        let mut command = install::pinned_cargo(&[])?;
        command.args([verb, "-Zbuild-std", "--target", &self.triple()]);
        command.arg(format!("--config=target.{}.linker='{compiler}'", self.triple()));
        command.env("CARGO_TARGET_DIR", cross_directory());
        Ok(command)
    }

    /// Where that command leaves its programs.
    pub fn output(self, profile: &str) -> PathBuf {
        let directory =
            if self == NATIVE { target_directory() } else { cross_directory().join(self.triple()) };
        directory.join(profile)
    }

    fn triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.machine)
    }
}

/// Another compiler's build scripts would displace those of the usual build.
fn cross_directory() -> PathBuf {
    target_directory().join("cross")
}
