//! The tuner on real servers, where the right answer is many times better than the wrong one.
//!
//! The unit tests judge its close calls on a simulated server, and `cargo xtask bench tune` reports
//! how its advice fares under sysbench.

use rig::*;

/// Eight clients never fill a group, so that each of them commits ten times a second at most.
const BAD: GroupCommit = GroupCommit { delay_us: 100_000, count: 16 };
/// As fast as can be with eight clients, and as slow as `BAD` with any fewer.
const CLIFF: GroupCommit = GroupCommit { count: 8, ..BAD };
const TUNE: &str = "tune --yes --clients 8 --budget 20s";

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
    let output = server.fsynctop("tune --yes --clients 8").json();
    let advice = output.last();
    assert!(advice["outcome"] == "recommended" && advice["goal"] == "throughput", "{advice}");
    assert_eq!(advice["goals"]["p99"]["outcome"], "recommended");
    assert_eq!((&advice["changed"], server.group_commit()), (&json!(true), BAD), "{advice}");
    let gain = &advice["challenger"]["throughput"];
    println!("the tuner's own estimate of the gain: {gain}");
    assert!(number(&gain["low"]) > 1.0, "{advice}");

    let trials = output.of_type("trial");
    println!("{} trials", trials.len());
    assert!((11..80).contains(&trials.len()), "the budget has room for over 200");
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
        "Recommendation for syncs",
        "For throughput",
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

#[test]
fn blocked_commits_stop_the_run_and_are_named() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 1).start();
        // From a delay there is a candidate to screen, whatever the model says.
        let (original, mut locker) = (GroupCommit { delay_us: 5_000, count: 16 }, server.client());
        server.set_group_commit(original);
        let mut tuner = server.fsynctop("tune --yes --clients 4 --format json").spawn();
        tuner.until("the screening", |line| line["phase"] == "screen");
        locker.run("FLUSH TABLES WITH READ LOCK");
        let advice = tuner.until("the end", |line| line["type"] == "recommendation");
        assert_eq!((&advice["outcome"], server.group_commit()), (&json!("blocked"), original));
        assert_contains(advice["blocked_by"].as_str().unwrap(), " lock");
        locker.run("UNLOCK TABLES");
        let trials = tuner.wait().failed(1, &["commits are blocked by"]).of_type("trial");
        assert_eq!(number(&advice["trials"]), trials.len() as f64);
        // A rate is a whole number of commits over the trial's length, and never a floor's half.
        for trial in trials {
            assert!(number(&trial["per_second"]) * number(&trial["seconds"]) > 0.9, "{trial}");
        }
    }
}
