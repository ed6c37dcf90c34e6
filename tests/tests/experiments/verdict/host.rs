//! A server that is short of cores, or shares its disk.

use super::*;

/// A second monitor would itself compete for what is short.
const ALONE: &[&str] = &[""];

#[test]
fn busy_cores_and_a_quota() {
    for binary in servers() {
        let server = Server::start(&binary);
        let core = Cores::of_this_thread().first();
        core.confine(server.pid());
        let _load = server.inserters(4);
        for loops in [8, 16] {
            let _hogs = core.occupy(loops);
            let summary = assert_named(&server, ALONE, "cpu");
            assert_advises(&summary, "Move yes (pid");
            assert!(number(&summary["host"]["cores_busy_ratio"]) > 0.95);
        }
        let _quota = Cgroup::cpu_quota(server.pid(), 10);
        let summary = assert_named(&server, ALONE, "cpu");
        assert_advises(&summary, "CPU limit");
        assert_within(20.0, number(&summary["host"]["server_cores"]), 0.1, "cores used");
    }
}

#[test]
fn a_noisy_neighbour() {
    for binary in servers() {
        let server = Server::builder(&binary).on_its_own_device("1G").start();
        let _load = server.inserters(4);
        for megabytes in [8, 32] {
            let _neighbour = Background::shell(&format!(
                "cd {}; exec sysbench fileio --file-num=1 --file-total-size=64M --file-test-mode=seqwr \
                 --file-block-size=1M --file-fsync-freq={megabytes} --time=600 run",
                server.setup.datadir
            ));
            let summary = assert_named(&server, ALONE, "neighbour");
            assert_advises(&summary, "Throttle sysbench (pid");
            assert!(number(&summary["host"]["server_write_ratio"]) < 0.3);
        }
    }
}

#[test]
fn a_syncs_wait_for_a_core_agrees_with_the_schedulers_own_count() {
    let directory = scratch();
    let _disk = FuseDisk::slow(&directory.root(), |_| 2);
    let mut syncer = Syncer::start(None);
    let core = Cores::of_this_thread().first();
    core.confine(syncer.pid());
    syncer.ask(json!(["open", directory.at("file")]));
    let watch = syncer.fsynctop("").watch();
    let hogs = core.occupy(6);
    let truth = syncer.ask(json!(["after work", "", 100]));
    drop(hogs);
    let summary = watch.summary();
    let [waiting, running, storage] = ["waiting_for_cpu", "running", "storage"]
        .map(|part| number(&summary["sync_time_us"][part]));
    assert_within(
        0.1,
        waiting + running + storage,
        number(&summary["latency_us"]["mean"]),
        "the sum",
    );
    assert_within(15.0, waiting, number(&truth["waiting_for_cpu_us"]), "waiting for a core");
    assert!(storage > 1_000.0 && running < 1_000.0, "{summary}");
}
