//! `tune --observe`, on traffic that sysbench makes.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::sleep,
    time::Duration,
};

use rig::*;

const INSERT: &str = "INSERT INTO t (n) VALUES (1)";

/// Runs `step` again and again for as long as `work` takes.
fn beside<T>(mut step: impl FnMut() + Send, work: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_done = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while !is_done.load(Relaxed) {
                step();
            }
        });
        let _stop = Stop(is_done);
        work()
    })
}

/// 400 transactions a second, and every one and a half seconds another share from -30% to +30%.
fn under_uneven_traffic<T>(server: &Server, work: impl FnOnce() -> T) -> T {
    let _steady = server.clients("--threads=16 --rate=270", INSERT);
    let mut extra_rates = [250, 10, 130, 250, 70, 190, 10].into_iter().cycle();
    let swell = || {
        let options = format!("--threads=16 --rate={}", extra_rates.next().unwrap());
        let _extra = server.clients(&options, "INSERT INTO t (n) VALUES (2222)");
        sleep(Duration::from_millis(1_500));
    };
    beside(swell, work)
}

#[test]
fn uneven_traffic_gets_a_finding_or_the_whole_budget() {
    const BUDGET: f64 = 25.0;
    let server = Server::builder(&mysql()).on_slow_disk(|_| 2).start();
    let original = server.group_commit();
    let tuner = server.fsynctop(&format!("tune --yes --observe --deep --budget {BUDGET}"));
    let advice = under_uneven_traffic(&server, || tuner.json().last());
    println!("{advice}");
    let seconds = number(&advice["seconds"]);
    match advice["outcome"].as_str().unwrap() {
        "inconclusive" => assert!(seconds > 0.85 * BUDGET),
        _ if advice["passed_over"][0].is_object() => {}
        _ => assert!(number(&advice["challenger"]["pairs"]) >= 4.0),
    }
    assert!(advice["candidates"][0]["commit_latency"]["ratio"].is_number());
    assert_contains(advice["caveat"].as_str().unwrap(), &format!("those {:.0}s", seconds));
    assert_eq!(server.group_commit(), original);
}

/// A real delay of one sync does too little harm for a test, so the disk joins in.
#[test]
fn it_adds_no_write_and_backs_off_from_harm() {
    let disk = Dial::default();
    let server = Server::builder(&mariadb()).on_slow_disk(disk.for_logs()).start();
    server.sql("CREATE USER observer@localhost; GRANT ALL ON *.* TO observer@localhost");
    server.sql("REVOKE INSERT, UPDATE, DELETE, CREATE, DROP, ALTER ON *.* FROM observer@localhost");
    let original = server.group_commit();
    let punish = || {
        disk.set(if server.group_commit() == original { 2 } else { 400 });
        sleep(Duration::from_millis(10));
    };
    let tuner = server.fsynctop("tune --yes --observe -u observer");
    let output = under_uneven_traffic(&server, || beside(punish, || tuner.json()));

    let (mut delayed, advice) = (output.of_type("trial"), output.last());
    delayed.retain(|trial| server.group_commit_in(&trial["settings"]) != original);
    println!("{delayed:?}\n{advice}");
    // It tries no longer delay after the one that did harm.
    assert!((2..=4).contains(&delayed.len()));
    for trial in delayed {
        assert_eq!(trial["settings"], advice["passed_over"][0]["settings"]);
        assert_eq!(trial["backed_off"], true);
    }
    assert_eq!((&advice["outcome"], server.group_commit()), (&json!("no_gain"), original));
    assert!(!server.has_schema("fsynctop_load"));
}

#[test]
fn a_lagging_replica_is_tuned_for_its_apply_rate() {
    let source = Server::builder(&mariadb()).tcp().on_slow_disk(|_| 0).start();
    let replica = Server::builder(&mariadb()).tcp().option("--log-slave-updates");
    let replica = replica.parallel_appliers(4).on_slow_disk(|_| 2).start();
    // Four workers never fill a group of 16, so each group waits.
    replica.set_group_commit(GroupCommit { delay_us: 100_000, count: 16 });
    replica.replicate(&source);
    let _load = source.clients("--threads=4 --rate=2000", INSERT);
    let mut watch = replica.fsynctop("").watch();
    watch.until("a lag", |line| line["replica"]["lag_seconds"].as_u64() > Some(2));
    drop(watch);

    let pointer = "tune --observe --goal throughput";
    replica.fsynctop("tune --yes").run().failed(1, &["is a replica", pointer]);
    let tuner = replica.fsynctop(&format!("{pointer} --yes --apply --budget 25s"));
    let report = tuner.run().succeeded().stdout;
    println!("{report}");
    assert_contains(&report, "Recommendation for the apply rate");
    assert_contains(&report, "in force until the server restarts");
    assert!(replica.group_commit().count < 16);
}
