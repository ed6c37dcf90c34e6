//! Which hook is chosen.

use rig::*;

use super::{Changed, has_fentry, hooks};

#[test]
fn doctor_and_the_log_name_the_hook_and_why() {
    let (directory, syncer) = (scratch(), Syncer::start(None));
    let log = directory.at("log");
    syncer.fsynctop(&format!("--duration 100ms --log-file {log}")).json();
    let log = std::fs::read_to_string(log).unwrap().to_lowercase();
    let checks = fsynctop("doctor --format json").run().of_type("check");
    let check = checks.iter().find(|check| check["name"] == "hook").unwrap();
    let because = if has_fentry() { "no other syscall pays" } else { "this kernel has no fentry" };
    for said in [log, check["detail"].to_string()] {
        assert_contains(&said, &hooks()[0]);
        assert_contains(&said, because);
    }
}

#[test]
fn without_the_kernels_compiler_for_ebpf_it_traces_only_where_that_is_safe() {
    let _interpreted = Changed::to("/proc/sys/net/core/bpf_jit_enable", "0", "1").unwrap();
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    if cfg!(target_arch = "aarch64") && release.starts_with("6.12.") {
        syncer.fsynctop("--duration 100ms").run().failed(1, &["bpf_jit_enable=1"]);
    } else {
        let watch = syncer.fsynctop("").watch();
        syncer.sync(&directory.at("file"), 9);
        assert_eq!(syncs_by_path(&watch.summary())[&directory.at("file")], 9);
    }
    assert_eq!(std::fs::read_to_string("/proc/sys/kernel/tainted").unwrap(), "0\n");
}
