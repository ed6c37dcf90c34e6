//! Who pays for each hook. This machine's clock gains a nanosecond for each instruction, so that
//! times are counts.

use rig::*;

use super::hooks;

/// The timer's interrupts add a few to any burst.
const NOISE: f64 = 5.0;

#[test]
fn only_the_tracepoints_add_instructions_to_other_syscalls() {
    let (mut target, mut bystander) = (Syncer::start(None), Syncer::start(None));
    std::fs::create_dir_all("/dev/shm/data/redo").unwrap();
    for syncer in [&mut target, &mut bystander] {
        syncer.ask(json!(["open", "/dev/shm/data/redo/file"]));
    }
    let count =
        |syncer: &mut Syncer, syscall| number(&syncer.ask(json!(["bursts", syscall, 5]))["nanos"]);
    let (bare_syscall, bare_sync) = (count(&mut bystander, "getppid"), count(&mut target, "fsync"));
    for hook in hooks() {
        let watch = target.fsynctop(&format!("--hook {hook} --interval 1m")).watch();
        // The monitor's own instructions are not the subject.
        signal(watch.pid(), Signal::STOP);
        let to_a_syscall = count(&mut bystander, "getppid") - bare_syscall;
        let to_a_sync = count(&mut target, "fsync") - bare_sync;
        signal(watch.pid(), Signal::CONT);
        assert_eq!(watch.summary()["syncs"], 10_000);
        println!("{hook}: {to_a_syscall:.0} added to another's syscall, {to_a_sync:.0} to a sync");
        assert_eq!(to_a_syscall.abs() < NOISE, hook == "fentry");
    }
}
