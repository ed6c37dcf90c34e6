//! A kernel that preempts a thread inside an fentry program skips it for the others on that core.

use rig::*;

use super::Changed;

#[test]
fn skipped_programs_are_marked_and_the_tracepoints_take_over() {
    let _preemptive = Changed::to("/sys/kernel/debug/sched/preempt", "full", "voluntary").unwrap();
    let (directory, mut syncer, mut crowd) = (scratch(), Syncer::start(None), Syncer::start(None));
    let log = directory.at("log");
    let mut watch = syncer.fsynctop(&format!("--interval 500ms --log-file {log}")).watch();
    crowd.ask(json!(["open", "/dev/null"]));
    crowd.keeps_syncing(4, || {
        let marked =
            watch.until("the notice", |line| line["notices"].to_string().contains("skipped"));
        assert_eq!(marked["syncs_exact"], false);
        wait_until("the change", || {
            std::fs::read_to_string(&log).unwrap().contains("fentry kept missing syncs")
        });
        syncer.sync(&directory.at("file"), 25);
    });
    assert_eq!(watch.summary()["syncs"], 25);
}
