//! Many watchers at once must not harm a busy server.

use std::{collections::BTreeSet, time::Duration};

use rig::*;

fn soak() -> Duration {
    Duration::from_secs(std::env::var("FSYNCTOP_TEST_SOAK_SECONDS").unwrap().parse().unwrap())
}

#[test]
fn all_the_servers_together_get_exactly_the_manuals_list() {
    let sent: BTreeSet<_> =
        all_servers().iter().flat_map(|binary| listings_used_on(binary)).collect();
    assert_eq!(sent, listed_statements());
}

#[test]
fn eight_monitors_a_doctor_and_a_settings_panel_leave_mysql_alive() {
    for (version, has_gtids) in [("8.0.33", true), ("8.4.2", false), ("9.6.0", true)] {
        let builder = Server::builder(&server_of_version(version));
        let server = if has_gtids { builder.gtids() } else { builder }.start();
        under_load_and_churn(&server, || {
            let modes = ["", "--no-ebpf"].repeat(4).into_iter();
            let monitors: Vec<_> = modes
                .map(|mode| server.fsynctop(&format!("--interval 100ms {mode}")).watch())
                .collect();
            let mut panel = server.fsynctop("--interval 100ms").in_terminal(100, 30);
            panel.shows("txn per fsync");
            panel.press("5u");
            panel.shows("Unlock");
            panel.press("yd");
            panel.shows("╭ delay 100µs");

            let (started, mut checks) = (std::time::Instant::now(), 0);
            while started.elapsed() < soak() {
                server.fsynctop("doctor").json();
                assert_contains(&panel.screen(), "o originals");
                checks += 1;
            }
            panel.quit();
            for summary in monitors.into_iter().map(Running::summary) {
                let [count, time, gap] =
                    ["transactions", "seconds", "gap_seconds"].map(|field| number(&summary[field]));
                println!("{version}: {count} transactions in {time:.0} s, {gap:.1} s unknown");
                assert!(count > 100.0 && summary["transactions_exact"] == true, "{summary}");
            }
            println!("{version}: {checks} runs of doctor");
        });
    }
}

/// Each turn puts breakpoints into code that the server is running, and takes them out again.
#[test]
fn eight_monitors_that_probe_in_turns_leave_each_server_committing_and_as_it_was() {
    for binary in servers() {
        let builder = Server::builder(&binary);
        let server = if is_mariadb(&binary) { builder } else { builder.gtids() }.start();
        under_load_and_churn(&server, || {
            let monitors = [(); 8].map(|()| {
                std::thread::sleep(Duration::from_millis(1_100));
                server.fsynctop("--deep --deep-limit 1000% --format text").spawn()
            });
            std::thread::sleep(2 * soak());
            for monitor in monitors {
                let report = monitor.end_with(Signal::INT).succeeded().stdout;
                println!("{}", report.lines().find(|line| line.starts_with("probed")).unwrap());
                assert!(!report.contains("STALLED"), "{report}");
            }
        });
        assert_eq!(breakpoints(server.pid()), 0);
    }
}

/// InnoDB's answer stops all locking while it is made, and is asked for most often just under 100 waiters.
#[test]
fn eight_monitors_that_ask_who_it_is_leave_each_server_committing() {
    const BACKFILL: &str = "INSERT INTO ids (n) SELECT seq FROM seq_1_to_3 WHERE SLEEP(1) = 0";
    const WAITING_ALTERS: &str = "SELECT COUNT(*) FROM information_schema.PROCESSLIST \
         WHERE INFO LIKE 'ALTER%' AND STATE = 'Waiting for table metadata lock'";

    for binary in all_servers() {
        let server = Server::builder(&binary).option("--innodb-lock-wait-timeout=3600");
        let server = server.listing_metadata_locks().start();
        server.sql(
            "CREATE TABLE test.locked (id INT PRIMARY KEY, n INT); INSERT INTO test.locked VALUES (1, 1); \
             CREATE TABLE test.ids (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
        );
        under_load_and_churn(&server, || {
            // A second suspect makes MySQL 9 ask InnoDB too.
            let [mut reader, mut blocker] = [(); 2].map(|()| server.client());
            reader.run("BEGIN; SELECT * FROM test.locked");
            blocker.run("BEGIN; UPDATE test.locked SET n = 2");
            let session = format!("session {}", blocker.number("SELECT CONNECTION_ID()"));
            let waiters = server.clients("--threads=90", "UPDATE locked SET n = 3");
            watch_from_eight_monitors(&server, &session);
            drop((waiters, reader));
            // A session goes on waiting after its client has gone.
            blocker.run("ROLLBACK; BEGIN; SELECT * FROM test.locked");

            let alter = server.clients("--threads=1", "ALTER TABLE locked COMMENT ''");
            // An insert that got ahead of it would make the next fail, and end its clients.
            let mut observer = server.client();
            wait_until("the ALTER waits", || observer.number(WAITING_ALTERS) == 1.0);
            let waiters = server.clients("--threads=20", "INSERT INTO locked VALUES (2, 2)");
            watch_from_eight_monitors(&server, "metadata lock, on test.locked");
            drop((waiters, alter, blocker));
            if !server.is_mariadb() {
                return;
            }

            let _backfill = server.clients("--threads=1", BACKFILL);
            let _waiters = server.clients("--threads=80", "INSERT INTO ids (n) VALUES (1)");
            watch_from_eight_monitors(&server, "AUTO-INC");
        });
    }
}

/// Only an inspection can have told a monitor `words`.
fn watch_from_eight_monitors(server: &Server, words: &str) {
    let mut monitors = [(); 8].map(|()| server.fsynctop("--interval 100ms").watch());
    for monitor in &mut monitors {
        monitor.until(words, |line| line["verdict"]["text"].to_string().contains(words));
    }
    let (mut client, started) = (server.client(), std::time::Instant::now());
    let before = client.number("SELECT COUNT(*) FROM test.sbtest1");
    std::thread::sleep(soak() / 2);
    let inserted = client.number("SELECT COUNT(*) FROM test.sbtest1") - before;
    println!(
        "{words}: {:.0} inserts a second beside it",
        inserted / started.elapsed().as_secs_f64()
    );
    assert!(inserted > 100.0);
    for summary in monitors.map(Running::summary) {
        assert!(number(&summary["transactions"]) >= inserted, "{summary}");
    }
}
