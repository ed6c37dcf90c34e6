//! Where the running kernel keeps the struct members that the probe reads, and what it can do.
//!
//! Rust eBPF has no CO-RE relocations and aya keeps members private, hence a small reader of our
//! own.

mod kind;
mod reader;
mod stub;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use reader::Btf;

use super::records::Offsets;
use crate::host::OrLog;

pub const KERNEL_BTF: &str = "/sys/kernel/btf/vmlinux";

/// How the names of the syscalls' own functions begin.
const SYSCALL_PREFIX: &str =
    if cfg!(target_arch = "aarch64") { "__arm64_sys_" } else { "__x64_sys_" };

#[derive(Clone)]
pub struct Kernel {
    pub offsets: Offsets,
    /// The id of `bpf_rdonly_cast`, from Linux 6.2.
    pub cast: Option<u32>,
    /// Whether a trampoline stays until the threads inside it have left, from Linux 5.10.28.
    pub keeps_trampolines: bool,
    /// The ids of the syscalls' functions, by name.
    syscalls: BTreeMap<String, u32>,
}

impl Kernel {
    pub fn read() -> Result<Self> {
        let bytes =
            std::fs::read(KERNEL_BTF).with_context(|| format!("cannot read {KERNEL_BTF}"))?;
        let btf = Btf::parse(&bytes)?;
        let cast = btf.functions("bpf_rdonly_cast").get("").copied();
        let word_type = cast.and(btf.struct_id("timespec64"));
        Ok(Self {
            offsets: offsets(&btf, word_type.unwrap_or(0))?,
            cast,
            keeps_trampolines: btf.struct_id("bpf_tramp_image").is_some(),
            syscalls: btf.functions(SYSCALL_PREFIX),
        })
    }

    /// aya takes a function's id only from parsed BTF, and the kernel's own would take 30 MB. This
    /// has the syscall's function at that id, under the syscall's name, and only filler before it.
    pub fn btf_of(&self, syscall: &str) -> Result<aya::Btf> {
        let id =
            self.syscalls.get(syscall).with_context(|| format!("{KERNEL_BTF} lacks {syscall}"))?;
        Ok(aya::Btf::parse(&stub::with_function(syscall, *id), Default::default())?)
    }

    pub fn without_cast(self) -> Self {
        Self { offsets: Offsets { word_type: 0, ..self.offsets }, cast: None, ..self }
    }
}

fn offsets(btf: &Btf, word_type: u32) -> Result<Offsets> {
    let [task_run_delay, task_last_arrival, task_runtime_at_arrival] =
        scheduler_offsets(btf).or_log("split the time inside a sync").unwrap_or_default();
    Ok(Offsets {
        task_files: btf.offset("task_struct", "files")?,
        task_fs: btf.offset("task_struct", "fs")?,
        fs_root_mnt: btf.offset("fs_struct", "root.mnt")?,
        fs_root_dentry: btf.offset("fs_struct", "root.dentry")?,
        files_fdt: btf.offset("files_struct", "fdt")?,
        fdt_max_fds: btf.offset("fdtable", "max_fds")?,
        fdt_fd: btf.offset("fdtable", "fd")?,
        file_mnt: btf.offset("file", "f_path.mnt")?,
        file_dentry: btf.offset("file", "f_path.dentry")?,
        file_flags: btf.offset("file", "f_flags")?,
        file_inode: btf.offset("file", "f_inode")?,
        inode_mode: btf.offset("inode", "i_mode")?,
        dentry_parent: btf.offset("dentry", "d_parent")?,
        dentry_hash_len: btf.offset("dentry", "d_name.hash_len")?,
        dentry_name: btf.offset("dentry", "d_name.name")?,
        vfsmount_root: btf.offset("vfsmount", "mnt_root")?,
        mount_vfsmount: btf.offset("mount", "mnt")?,
        mount_parent: btf.offset("mount", "mnt_parent")?,
        mount_mountpoint: btf.offset("mount", "mnt_mountpoint")?,
        task_run_delay,
        task_last_arrival,
        task_runtime_at_arrival,
        // x86-64 names the registers. On arm64 they are the first words of the struct.
        registers_first_argument: btf.offset("pt_regs", "di").unwrap_or(0),
        registers_third_argument: btf.offset("pt_regs", "dx").unwrap_or(16),
        word_type,
    })
}

/// `sched_info` needs `CONFIG_SCHED_INFO`.
fn scheduler_offsets(btf: &Btf) -> Result<[u32; 3]> {
    Ok([
        btf.offset("task_struct", "sched_info.run_delay")?,
        btf.offset("task_struct", "sched_info.last_arrival")?,
        btf.offset("task_struct", "se.prev_sum_exec_runtime")?,
    ])
}
