//! Several monitors at once under fentry, while a process syncs as fast as it can.

use std::fs;

use rig::*;

const ROUNDS: usize = 2;

/// Whenever a program comes or goes, the kernel may drop the fexit of a call that is under way.
#[test]
fn monitors_that_come_and_are_killed_harm_nobody_and_hide_no_sync() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    syncer.ask(json!(["open", directory.at("file")]));
    let mut steady = syncer.fsynctop("--hook fentry").watch();
    let mut issued = 0.0;
    for _ in 0..ROUNDS {
        let visitors = [(); 3].map(|()| syncer.fsynctop("--hook fentry --format json"));
        issued += syncer.keeps_syncing(1, || {
            for mut visitor in visitors.map(Fsynctop::spawn) {
                visitor.until("a sync", |line| line["syncs"].as_u64() > Some(0));
                visitor.end_with(Signal::KILL);
            }
        });
    }
    steady.until("no sync in flight", |line| line["oldest_in_flight_us"] == 0.0);
    let summary = steady.summary();
    println!("{} of {issued} were lost", summary["lost_events"]);
    assert_eq!(number(&summary["syncs"]) + number(&summary["lost_events"]), issued);
    assert_eq!(fs::read_to_string("/proc/sys/kernel/tainted").unwrap(), "0\n");
}
