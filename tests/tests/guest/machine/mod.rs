//! Tests that change the kernel's settings or start services, and so need a machine of their own.

mod choice;
mod cost;
mod crowd;
mod fentry;
mod preemption;
mod server;
mod storage;

use std::{env, fs, io};

/// Those that work on this kernel, the best first.
fn hooks() -> Vec<String> {
    let hooks =
        env::var("FSYNCTOP_TEST_HOOKS").expect("use `cargo xtask check-release --only kernels`");
    hooks.split(',').map(String::from).collect()
}

fn has_fentry() -> bool {
    hooks()[0] == "fentry"
}

const PARANOIA: &str = "/proc/sys/kernel/perf_event_paranoid";

/// The tracepoints then work with the service's capabilities.
fn lower_paranoia_without_fentry() -> Option<Changed> {
    (!has_fentry()).then(|| Changed::to(PARANOIA, "2", "3").unwrap())
}

/// A setting of the kernel, which goes back when this is dropped.
struct Changed {
    file: &'static str,
    back: &'static str,
}

impl Changed {
    fn to(file: &'static str, value: &str, back: &'static str) -> io::Result<Self> {
        assert!(!hooks().is_empty(), "only in a virtual machine");
        fs::write(file, value).map(|()| Self { file, back })
    }
}

impl Drop for Changed {
    fn drop(&mut self) {
        fs::write(self.file, self.back).unwrap();
    }
}
