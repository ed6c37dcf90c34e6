//! The virtual machines, and which parts of `tests/tests/guest` each one runs.

use crate::architecture::{AMD64, ARM64, Architecture};

pub struct Machine {
    pub linux: &'static str,
    /// The release whose stock kernel that is.
    pub suite: &'static str,
    pub architecture: Architecture,
    /// Those that must work, the one that fsynctop has to choose first.
    pub hooks: &'static str,
    /// A part is the probe's tests with one hook, or a module of `tests/tests/guest/machine`.
    /// `cargo xtask test --full` has time for these.
    pub always: &'static [&'static str],
    pub further: &'static [&'static str],
}

/// This part needs a machine of its own, whose clock counts instructions.
pub const COUNTED: &str = "cost";

const BOTH_HOOKS: &str = "fentry,tracepoints";

pub const MACHINES: [Machine; 6] = [
    Machine {
        linux: "5.10",
        suite: "bullseye",
        architecture: AMD64,
        hooks: BOTH_HOOKS,
        always: &[],
        further: &[
            "probe=tracepoints",
            "probe=fentry",
            "choice",
            "fentry",
            "crowd",
            "server",
            "storage",
        ],
    },
    Machine {
        linux: "6.1",
        suite: "bookworm",
        architecture: AMD64,
        hooks: BOTH_HOOKS,
        always: &[],
        further: &[
            "probe=fentry",
            "probe=tracepoints",
            "choice",
            "fentry",
            "crowd",
            "preemption",
            "server",
            "storage",
        ],
    },
    Machine {
        linux: "6.12",
        suite: "trixie",
        architecture: AMD64,
        hooks: BOTH_HOOKS,
        always: &["probe=fentry", "choice"],
        further: &["probe=tracepoints", "fentry", "preemption", "crowd", "server", "storage"],
    },
    Machine {
        linux: "6.12",
        suite: "trixie",
        architecture: AMD64,
        hooks: BOTH_HOOKS,
        always: &[],
        further: &[COUNTED],
    },
    Machine {
        linux: "6.1",
        suite: "bookworm",
        architecture: ARM64,
        hooks: "tracepoints",
        always: &[],
        further: &["probe=tracepoints", "choice", "server", "storage"],
    },
    Machine {
        linux: "6.12",
        suite: "trixie",
        architecture: ARM64,
        hooks: BOTH_HOOKS,
        always: &[],
        further: &[
            "probe=fentry",
            "probe=tracepoints",
            "choice",
            "fentry",
            "crowd",
            "server",
            "storage",
        ],
    },
];
