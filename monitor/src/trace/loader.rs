//! Fits the kernel program to the running kernel, and loads it.

use std::env::consts::ARCH;

use anyhow::{Result, anyhow};
use aya::{Ebpf, EbpfLoader, programs::ProgramError};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::{btf::Kernel, records::CAST_PLACEHOLDER, requirements};
use crate::{host, host::OrLog};

/// Built from `monitor-ebpf` by `cargo xtask build-ebpf`.
static OBJECT: &[u8] = include_bytes!("probe.bpf.o");

/// The second byte of a call, which says what it calls.
const CALLS_A_HELPER: u8 = 0x00;
const CALLS_A_KERNEL_FUNCTION: u8 = 0x20;

pub fn load(kernel: &Kernel) -> Result<Ebpf> {
    loader_without_btf()
        .override_global("OFFSETS", &kernel.offsets, true)
        .override_global("O_DSYNC", &(libc::O_DSYNC as u32), true)
        .load(&linked(kernel.cast))
        .map_err(|error| refused(error.into()))
}

/// Where the kernel has no cast, the placeholders lie in branches that the verifier removes.
fn linked(cast: Option<u32>) -> Vec<u8> {
    let mut object = OBJECT.to_vec();
    if let Some(cast) = cast {
        let placeholder = call(CALLS_A_HELPER, CAST_PLACEHOLDER as u32);
        // Instructions are aligned in the file, as in memory.
        for word in object.as_chunks_mut().0.iter_mut().filter(|word| **word == placeholder) {
            *word = call(CALLS_A_KERNEL_FUNCTION, cast);
        }
    }
    object
}

fn call(kind: u8, callee: u32) -> [u8; 8] {
    const CALL: u64 = 0x85;
    (CALL | u64::from(kind) << 8 | u64::from(callee) << 32).to_le_bytes()
}

/// A new loader parses all of the kernel's BTF, which the probe has no use for, and which would be
/// this program's peak of memory. It is made on a thread that cannot open that file.
fn loader_without_btf<'a>() -> EbpfLoader<'a> {
    let mut loader = host::on_scratch_thread(|| {
        give_up_opening_files().or_log("hide the kernel's BTF from the loader");
        EbpfLoader::new()
    });
    loader.btf(None);
    loader
}

/// For this thread alone. Unlike a mount, a seccomp filter needs no privilege.
fn give_up_opening_files() -> Result<()> {
    let refusal = SeccompAction::Errno(libc::ENOENT as u32);
    let calls = [(libc::SYS_openat, Vec::new())].into();
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refusal, ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

/// A program is loaded when it is first attached, and stays so.
pub fn loaded(outcome: Result<(), ProgramError>) -> Result<()> {
    match outcome {
        Ok(()) | Err(ProgramError::AlreadyLoaded) => Ok(()),
        Err(error) => Err(refused(error.into())),
    }
}

fn refused(error: anyhow::Error) -> anyhow::Error {
    // A verifier log runs to megabytes, and ends with the reason. Only the log gets it whole.
    let text = format!("{error:#}");
    tracing::error!("the kernel refused the probe: {text}");
    let mut reason: Vec<_> = text.lines().rev().take(4).collect();
    reason.reverse();
    anyhow!("the kernel refused the probe ({}): {}", reason.join(" "), requirements::load_remedy())
}
