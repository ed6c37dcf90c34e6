//! Which syncs the probe counts, and how it names files. These also run on the other kernels.

use std::{collections::BTreeMap, fs};

use rig::*;

fn counts<const N: usize>(expected: [(String, u64); N]) -> BTreeMap<String, u64> {
    expected.into()
}

#[test]
fn a_thousand_files_through_one_descriptor_each_get_their_count() {
    let (directory, mut syncer, mut stranger) =
        (scratch(), Syncer::start(None), Syncer::start(None));
    let watch = syncer.fsynctop("").watch();
    stranger.sync(&directory.at("stranger"), 50);
    let descriptors = syncer.ask(json!(["churn", directory.root(), 1_000]));
    let summary = watch.summary();
    assert_eq!(descriptors.as_array().unwrap().len(), 1);
    let expected =
        (0..1_000).map(|number| (directory.at(&format!("f{number:06}")), number % 3 + 1));
    assert_eq!(syncs_by_path(&summary), expected.collect());
    assert_eq!((&summary["syncs"], &summary["lost_events"]), (&json!(1_999), &json!(0)));
    assert_eq!(summary["transactions"], Value::Null);
}

#[test]
fn another_tracer_of_the_same_tracepoint_still_gets_its_events() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let counter = TracepointCounter::open("sys_enter_fsync", syncer.pid());
    let watch = syncer.fsynctop("").watch();
    syncer.sync(&directory.at("file"), 25);
    assert_eq!((number(&watch.summary()["syncs"]), counter.read()), (25.0, 25));
}

#[test]
fn the_tracepoints_deliver_no_sync_to_a_counter_of_the_monitor() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    Cores::of_this_thread().first().confine(syncer.pid());
    let watch = syncer.fsynctop("--hook tracepoints").watch();
    syncer.sync(&directory.at("file"), 25);
    let counters = TracepointCounter::held_by(watch.pid());
    assert_eq!(Vec::from_iter(counters.iter().map(TracepointCounter::read)), [0; 6]);
    assert_eq!(watch.summary()["syncs"], 25);
}

#[test]
fn an_msync_counts_if_it_waits_for_the_disk() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    syncer.sync(&directory.at("file"), 1);
    let watch = syncer.fsynctop("").watch();
    syncer.call("msync", 25);
    syncer.call("msync later", 40);
    let summary = watch.summary();
    assert_eq!([&summary["roles"]["other"]["syncs"], &summary["lost_events"]], [25, 0]);
}

#[test]
fn an_open_file_is_named_as_it_is_at_each_call() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let at = |name| directory.at(name);
    directory.make_directory("old/inner");
    let watch = syncer.fsynctop("").watch();
    syncer.sync(&at("old/inner/a"), 1);
    fs::rename(at("old/inner/a"), at("old/inner/b")).unwrap();
    syncer.call("fdatasync", 2);
    fs::rename(at("old"), at("new")).unwrap();
    syncer.call("fsync", 3);
    fs::remove_file(at("new/inner/b")).unwrap();
    syncer.call("fsync", 4);
    syncer.sync(&at("new"), 5);
    let summary = watch.summary();
    let expected = [("old/inner/a", 1), ("old/inner/b", 2), ("new/inner/b", 7), ("new", 5)];
    assert_eq!(syncs_by_path(&summary), counts(expected.map(|(name, count)| (at(name), count))));
    assert_eq!(summary["roles"]["directory"]["syncs"], 5);
}

#[test]
fn long_paths_and_chroots_are_named_as_the_process_sees_them() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let long = directory.make_directory(&vec!["d".repeat(255); 12].join("/")) + "/file";
    let deep = directory.make_directory(&"d/".repeat(70)) + "file";
    let watch = syncer.fsynctop("").watch();
    syncer.sync(&long, 2);
    syncer.sync(&deep, 1);
    syncer.ask(json!(["chroot", directory.root()]));
    syncer.sync("/jailed", 3);
    let too_deep = format!("…/{}file", "d/".repeat(63));
    assert_eq!(
        syncs_by_path(&watch.summary()),
        counts([(long, 2), (too_deep, 1), ("/jailed".into(), 3)])
    );
}

#[test]
fn a_process_in_a_container_is_told_from_its_namesake() {
    let directory = scratch();
    let inner = directory.make_directory("inner");
    let containers = [(); 2].map(|()| Container::new(&format!("mount -t tmpfs tmpfs {inner}")));
    // Each has the same id in its own namespace, and a file of the same name.
    let [mut syncer, mut namesake] =
        containers.each_ref().map(|container| Syncer::start(Some(container)));
    let watch = syncer.fsynctop("").watch();
    namesake.sync(&directory.at("inner/file"), 100);
    syncer.sync(&directory.at("inner/file"), 7);
    assert_eq!(syncs_by_path(&watch.summary()), counts([(directory.at("inner/file"), 7)]));
}

#[test]
fn every_thread_counts_and_a_bad_descriptor_is_an_error() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let watch = syncer.fsynctop("").watch();
    syncer.ask(json!(["open", directory.at("file")]));
    syncer.ask(json!(["threads", "", 300]));
    assert_eq!(syncer.ask(json!(["bad descriptor"])), -1);
    let summary = watch.summary();
    assert_eq!(syncs_by_path(&summary), counts([(directory.at("file"), 300), ("null".into(), 1)]));
    assert_eq!(summary["errors"], 1);
}

#[test]
fn seen_plus_lost_equals_issued_when_the_ring_overflows() {
    let mut syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").watch();
    signal(watch.pid(), Signal::STOP);
    syncer.sync("/dev/null", 100_000);
    signal(watch.pid(), Signal::CONT);
    let summary = watch.summary();
    assert!(number(&summary["lost_events"]) > 10_000.0, "{summary}");
    assert_eq!(number(&summary["syncs"]) + number(&summary["lost_events"]), 100_000.0);
    assert_eq!(summary["syncs_exact"], false);
}

#[test]
fn writes_are_traced_only_while_a_synchronous_file_is_open() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let watch = syncer.fsynctop("").watch();
    let attached = || {
        let count = |kind| descriptors_of_kind(watch.pid(), kind).len();
        count("bpf_link") + count("[perf_event]")
    };
    let for_syncs = attached();
    assert_eq!(for_syncs, 6);
    for (name, flags) in [("dsync", libc::O_DSYNC), ("sync", libc::O_SYNC)] {
        syncer.ask(json!(["open", directory.at(name), flags]));
        wait_until("the write probes attach", || attached() == for_syncs + 10);
        syncer.call("write", 10);
        syncer.call("pwrite", 5);
        syncer.ask(json!(["open", directory.at("plain")]));
        syncer.call("write", 10);
        wait_until("the write probes detach", || attached() == for_syncs);
    }
    let expected = [(directory.at("dsync"), 15), (directory.at("sync"), 15)];
    assert_eq!(syncs_by_path(&watch.summary()), counts(expected));
}

#[test]
fn the_run_ends_with_a_process_that_is_no_server() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let watch = syncer.fsynctop("").watch();
    syncer.sync(&directory.at("file"), 3);
    drop(syncer);
    assert_eq!(watch.wait().succeeded().last()["syncs"], 3);
}
