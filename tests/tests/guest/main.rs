//! The tests that run inside virtual machines: `cargo xtask test-machines`.

mod machine;
#[path = "../behaviour/probe.rs"]
mod probe;
