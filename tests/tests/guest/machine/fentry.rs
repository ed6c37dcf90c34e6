//! What can go wrong with fentry and fexit.

use std::{
    fs, io,
    process::{Command, Stdio},
};

use rig::*;

use super::Changed;

#[test]
fn switching_ftrace_off_is_refused_or_marked_and_mended() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let mut watch = syncer.fsynctop("").watch();
    let switched_off = Changed::to("/proc/sys/kernel/ftrace_enabled", "0", "1");
    println!("the kernel allows it: {}", switched_off.is_ok());
    if switched_off.is_ok() {
        let marked = watch.until("the notice", |line| {
            line["notices"].to_string().contains("kernel.ftrace_enabled was 0")
        });
        assert_eq!(marked["syncs_exact"], false);
        watch.until("the tracepoints", |line| line["syncs_exact"] == true);
        syncer.fsynctop("--hook fentry").run().failed(1, &["ftrace_enabled", "leave out --hook"]);
        let newcomer = syncer.fsynctop("").watch();
        syncer.sync(&directory.at("file"), 5);
        assert_eq!(newcomer.summary()["syncs"], 5);
    }
    syncer.sync(&directory.at("file"), 25);
    assert_eq!(watch.summary()["syncs"], if switched_off.is_ok() { 30 } else { 25 });
}

#[test]
fn a_call_that_sleeps_through_the_monitors_death_returns_whole() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    // That hooks the writes too, and a write to a full pipe sleeps for as long as we like.
    syncer.ask(json!(["open", directory.at("file"), libc::O_DSYNC]));
    let watch = syncer.fsynctop("--hook fentry").watch();
    let mut head = Command::new("head");
    let mut head = head.args(["-c1000000", "/dev/zero"]).stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the write sleeps inside the hook", || {
        let stack = fs::read_to_string(format!("/proc/{}/stack", head.id())).unwrap();
        stack.contains("pipe_write") && stack.contains("bpf_trampoline")
    });
    watch.end_with(Signal::KILL);
    syncer.fsynctop("--hook fentry --duration 1").json();
    assert_eq!(io::copy(&mut head.stdout.take().unwrap(), &mut io::sink()).unwrap(), 1_000_000);
    assert!(head.wait().unwrap().success());
    assert_eq!(fs::read_to_string("/proc/sys/kernel/tainted").unwrap(), "0\n");
}
