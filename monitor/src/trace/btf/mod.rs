//! Where the running kernel keeps the struct members that the probe reads.
//!
//! Rust eBPF has no CO-RE relocations and aya keeps members private, hence a small reader of our
//! own.

mod kind;
mod reader;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use reader::Btf;

use super::records::Offsets;
use crate::host::OrLog;

pub const KERNEL_BTF: &str = "/sys/kernel/btf/vmlinux";

pub fn kernel_offsets() -> Result<Offsets> {
    let bytes = std::fs::read(KERNEL_BTF).with_context(|| format!("cannot read {KERNEL_BTF}"))?;
    let btf = Btf::parse(&bytes)?;
    let [task_run_delay, task_last_arrival, task_runtime_at_arrival] =
        scheduler_offsets(&btf).or_log("split the time inside a sync").unwrap_or_default();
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
