//! Slow, failing and hung syncs, on a FUSE disk.

use std::{
    io,
    sync::{Arc, Mutex, mpsc},
};

use rig::*;

#[test]
fn the_median_agrees_with_the_caller() {
    let directory = scratch();
    // Long, so that the caller's wait for a processor after each sync adds little to it.
    let _disk = FuseDisk::slow(&directory.root(), |_| 50);
    let mut syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").watch();
    let caller = syncer.sync(&directory.at("file"), 40);
    let summary = watch.summary();
    let latency = &summary["latency_us"];
    assert_within(5.0, number(&latency["p50"]), number(&caller["p50_us"]), "p50");
    assert!(
        number(&latency["p50"]) > 49_000.0 && number(&latency["p99"]) <= number(&latency["max"])
    );
    let buckets = summary["histogram"].as_array().unwrap();
    assert_eq!(buckets.iter().map(|bucket| number(&bucket["count"])).sum::<f64>(), 40.0);
    assert!(number(&buckets[0]["le_us"]) > 50_000.0);
}

#[test]
fn eio_shows_as_an_error() {
    let directory = scratch();
    let _disk = FuseDisk::over(&directory.root(), |path| match path.ends_with("bad") {
        true => Err(io::Error::from_raw_os_error(libc::EIO)),
        false => Ok(()),
    });
    let mut syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").watch();
    let mut terminal = syncer.fsynctop("--interval 100ms").in_terminal(80, 24);
    terminal.shows("files");
    syncer.sync(&directory.at("good"), 4);
    assert_eq!(syncer.sync(&directory.at("bad"), 3)["errors"], 3);
    terminal.shows("3 syncs failed, most on bad");
    let summary = watch.summary();
    assert_eq!((&summary["syncs"], &summary["errors"]), (&json!(7), &json!(3)));
    assert_eq!(
        (&summary["files"][0]["path"], &summary["files"][0]["errors"]),
        (&json!(directory.at("bad")), &json!(3))
    );
}

#[test]
fn a_hung_sync_is_in_flight_even_to_a_monitor_that_came_later() {
    let directory = scratch();
    let ((entered, has_entered), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    let _disk = FuseDisk::over(&directory.root(), move |_| {
        entered.send(()).unwrap();
        // Nothing is ever sent: the wait ends with an error when the sender is dropped.
        let _ = released.lock().unwrap().recv();
        Ok(())
    });
    let mut syncer = Syncer::start(None);
    let mut early = syncer.fsynctop("--interval 500ms").watch();
    syncer.ask(json!(["open", directory.at("stuck")]));
    assert_eq!(early.settle()["oldest_in_flight_us"], 0.0);
    syncer.send(json!(["call", "fsync", 1]));
    has_entered.recv().unwrap();
    let hung_at = std::time::Instant::now();

    let first = early.settle();
    assert_eq!(
        (&first["in_flight"][0]["path"], &first["syncs"]),
        (&json!(directory.at("stuck")), &json!(0))
    );
    let second = early.until("another", |_| true);
    let growth = number(&second["oldest_in_flight_us"]) - number(&first["oldest_in_flight_us"]);
    assert_within(1.0, growth, number(&second["seconds"]) * 1e6, "the age's growth");

    let mut late = syncer.fsynctop("").watch();
    assert_eq!(late.settle()["in_flight"][0]["path"], directory.at("stuck"));
    syncer
        .fsynctop("--interval 100ms")
        .in_terminal(80, 24)
        .shows("a sync of stuck is in flight for");

    let hung_for = hung_at.elapsed();
    drop(release);
    syncer.reply();
    assert_eq!(late.settle()["oldest_in_flight_us"], 0.0);
    let summary = early.summary();
    assert_eq!((&summary["syncs"], &summary["oldest_in_flight_us"]), (&json!(1), &json!(0.0)));
    assert!(number(&summary["latency_us"]["max"]) >= hung_for.as_micros() as f64);
}

#[test]
fn started_during_a_servers_stall_it_shows_the_stall() {
    for binary in servers() {
        let gate = Arc::new(Mutex::new(()));
        let (entered, has_entered) = mpsc::channel();
        let disk_gate = gate.clone();
        let server = Server::builder(&binary).on_slow_disk(move |path| {
            if path.contains("binlog.0") && disk_gate.try_lock().is_err() {
                // A sync may still come after the test has stopped listening.
                let _ = entered.send(());
                drop(disk_gate.lock());
            }
            0
        });
        let server = server.start();
        let closed = gate.lock().unwrap();
        std::thread::scope(|scope| {
            let mut client = server.client();
            scope.spawn(move || client.run("INSERT INTO test.t (n) VALUES (1)"));
            has_entered.recv().unwrap();
            let mut watch = server.fsynctop("").watch();
            let stalled = watch.until("the verdict", |line| line["verdict"]["cause"] == "stall");
            drop(closed);
            assert_eq!(stalled["in_flight"][0]["role"], "binlog");
            watch.settle();
            server.insert(10);
            assert!((10.0..=11.0).contains(&number(&watch.summary()["transactions"])));
        });
    }
}
