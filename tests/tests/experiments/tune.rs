//! The tuner on real servers, where the right answer is many times better than the wrong one.
//!
//! The unit tests judge its close calls on a simulated server, and `cargo xtask bench tune` reports
//! how its advice fares under sysbench.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rig::*;

/// Eight clients never fill a group, so that each of them commits ten times a second at most.
const BAD: GroupCommit = GroupCommit { delay_us: 100_000, count: 16 };
/// As fast as can be with eight clients, and as slow as `BAD` with any fewer.
const CLIFF: GroupCommit = GroupCommit { count: 8, ..BAD };
const TUNE: &str = "tune --yes --clients 8 --budget 15s";

/// By sysbench, the setting in force gives over twice what waiting out the long delay would allow.
#[track_caller]
fn assert_escapes_the_delay(server: &Server, client_counts: &[u32]) {
    let sysbench = server.sysbench();
    for &clients in client_counts {
        let ceiling = f64::from(clients) * 1e6 / BAD.delay_us as f64;
        let gain = sysbench.run(&format!("oltp_insert --threads={clients} --time=1")) / ceiling;
        println!("{:?} with {clients}: {gain:.1} times the delay's ceiling", server.group_commit());
        assert!(gain > 2.0);
    }
}

/// Runs the recommended statements, which have to give the recommended setting.
#[track_caller]
fn follow(server: &Server, advice: &Value) {
    for statement in advice["sql"].as_array().unwrap() {
        server.sql(statement.as_str().unwrap().trim_end_matches(';'));
    }
    assert_eq!(server.group_commit(), server.group_commit_in(&advice["settings"]));
}

#[test]
fn from_a_bad_setting_it_finds_one_that_sysbench_confirms() {
    // A disk of known speed, on which the delay dominates whatever the machine.
    let server = Server::builder(&mysql()).on_slow_disk(|_| 0).start();
    server.set_group_commit(BAD);
    let output = server.fsynctop(TUNE).json();
    let advice = output.last();
    assert_eq!((&advice["changed"], server.group_commit()), (&json!(true), BAD), "{advice}");
    let gain = &advice["challenger"]["throughput"];
    println!("the tuner's own estimate of the gain: {gain}");
    assert!(number(&gain["low"]) > 1.0, "{advice}");

    let trials = output.of_type("trial");
    println!("{} trials", trials.len());
    assert!(trials.len() > 10);
    for trial in trials {
        assert!(server.group_commit_in(&trial["settings"]).delay_us.is_multiple_of(10), "{trial}");
    }
    follow(&server, &advice);
    assert_escapes_the_delay(&server, &[1, 8]);
}

#[test]
fn apply_leaves_the_reported_setting_in_force() {
    let server = Server::builder(&mariadb()).on_slow_disk(|_| 1).start();
    server.set_group_commit(BAD);
    let report = server.fsynctop(&format!("{TUNE} --goal syncs --apply")).run().succeeded().stdout;
    println!("{report}");
    for part in [
        "recommended",
        "95% interval",
        "On a cliff",
        "SET GLOBAL",
        "[mysqld]",
        "in force until the server restarts",
        "not your workload",
    ] {
        assert_contains(&report, part);
    }
    let applied = server.group_commit();
    assert_contains(&report, &format!("binlog_commit_wait_count = {};", applied.count));
    // On MariaDB a count of 0 means that no commit waits.
    if applied.count == 0 {
        assert_contains(&report, "Worst case: none");
    } else {
        assert_contains(&report, "Worst case: with");
        assert_contains(&report, &format!("binlog_commit_wait_usec = {};", applied.delay_us));
    }
    assert_escapes_the_delay(&server, &[8]);
}

#[test]
fn the_mariadb_cliff_is_not_kept_although_it_is_fastest() {
    let server = Server::builder(&mariadb()).on_slow_disk(|_| 2).start();
    server.set_group_commit(CLIFF);
    let advice = server.fsynctop(TUNE).json().last();
    assert_eq!((&advice["changed"], server.group_commit()), (&json!(true), CLIFF), "{advice}");
    let passed_over = &advice["passed_over"][0];
    println!("{passed_over}");
    assert_eq!(server.group_commit_in(&passed_over["settings"]), CLIFF);
    follow(&server, &advice);
    assert_escapes_the_delay(&server, &[1, 7]);
}

/// A mild drop takes most of a trial to tell from chance, so this one is made twentyfold.
#[test]
fn observing_adds_no_write_and_backs_off_at_once_when_throughput_collapses() {
    static SYNC_MS: AtomicU64 = AtomicU64::new(2);
    let server = Server::builder(&any_server()).on_slow_disk(|_| SYNC_MS.load(Relaxed)).start();
    server.sysbench().run_in_background("oltp_insert --threads=1");
    server.sql("CREATE USER observer@localhost; GRANT ALL ON *.* TO observer@localhost");
    server.sql("REVOKE INSERT, UPDATE, DELETE, CREATE, DROP, ALTER ON *.* FROM observer@localhost");
    let original = server.group_commit();
    let tuner =
        server.fsynctop("tune --yes --observe --budget 160s -u observer --format json").spawn();
    wait_until("the first delay", || server.group_commit() != original);
    SYNC_MS.store(40, Relaxed);

    let output = tuner.wait().succeeded();
    let (trials, advice) = (output.of_type("trial"), output.last());
    // It tries no longer delay after the one that did harm.
    let [usual, harmed] = &trials[..] else { panic!("{trials:?}") };
    println!("{usual}\n{harmed}");
    assert_eq!(harmed["backed_off"], true);
    assert!(number(&harmed["seconds"]) < 0.5 * number(&usual["seconds"]));
    assert!(server.group_commit_in(&harmed["settings"]).delay_us <= 5_000);
    assert_eq!((&advice["changed"], server.group_commit()), (&json!(false), original), "{advice}");
    assert_contains(advice["reason"].as_str().unwrap(), "keep what you have");
    assert!(!server.has_schema("fsynctop_load"));
}
