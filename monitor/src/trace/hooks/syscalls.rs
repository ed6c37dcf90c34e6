//! The syscalls that can be syncs.

pub struct Syscalls {
    /// How the names of their programs begin.
    pub prefix: &'static str,
    pub names: &'static [&'static str],
}

pub const SYNCS: Syscalls = Syscalls { prefix: "sync", names: &["fsync", "fdatasync"] };
pub const WRITES: Syscalls =
    Syscalls { prefix: "write", names: &["write", "pwrite64", "writev", "pwritev", "pwritev2"] };
