//! The counters go on while something else hangs.

use std::{process::Command, thread};

use rig::*;

/// Follows a monitor for that long, in which it must know the transactions.
#[track_caller]
fn assert_counts_for(watch: &mut Running, seconds: f64) -> Value {
    let mut left = seconds;
    watch.until("the time to pass", |line| {
        assert!(line["transactions"].is_u64(), "{line}");
        left -= number(&line["seconds"]);
        left < 0.0
    })
}

#[test]
fn counters_go_on_through_a_log_stall_and_can_start_in_one() {
    for binary in servers() {
        let gate = Gate::default();
        let server = Server::builder(&binary).gtids().behind(&gate).start();
        let mut writers = [(); 3].map(|()| server.client());
        for writer in &mut writers {
            writer.run("BEGIN; INSERT INTO test.t (n) VALUES (1)");
        }
        let mut early = server.fsynctop("").watch();
        thread::scope(|scope| {
            let gate = gate;
            gate.shut();
            for writer in &mut writers {
                scope.spawn(|| writer.run("COMMIT"));
            }
            early.until("the stall", |line| line["verdict"]["cause"] == "stall");
            let mut late = server.fsynctop("").watch();
            late.settle();
            // Longer than the 10 s after which replication is asked about again.
            for watch in [&mut early, &mut late] {
                assert_counts_for(watch, 12.0);
                watch.until("three writers", |line| line["commits"]["active_writers"] == 3.0);
            }
            let stuck = "SELECT COUNT(*) FROM information_schema.PROCESSLIST \
                         WHERE INFO LIKE 'SHOW%STATUS'";
            assert!(server.client().number(stuck) <= 1.0);
            drop(gate);
            late.until("an exact figure", |line| line["transactions_exact"] == true);
        });
        assert_eq!(early.summary()["transactions"], 3);
    }
}

#[test]
fn counters_go_on_while_a_replicas_relay_log_is_stalled() {
    for (binary, applies) in servers().iter().flat_map(|binary| [(binary, true), (binary, false)]) {
        let (source, gate) = (Server::builder(binary).tcp().gtids().start(), Gate::default());
        let pass = gate.passage();
        let replica = Server::builder(binary).tcp().gtids().on_slow_disk(move |path| {
            if path.contains("relay") {
                pass();
            }
            0
        });
        let replica = replica.options(["--sync-relay-log=1", "--log-slave-updates"]).start();
        let gate = gate;
        replica.replicate(&source);
        source.insert(1);
        wait_until("the replica catches up", || {
            replica.client().number("SELECT COUNT(*) FROM test.t") == 1.0
        });
        if !applies {
            let mut client = replica.client();
            assert!(
                client.succeeds("STOP REPLICA SQL_THREAD")
                    || client.succeeds("STOP SLAVE SQL_THREAD")
            );
        }
        let mut early = replica.fsynctop("").watch();
        assert_eq!(early.start["server"]["replica"], true);
        gate.shut();
        source.insert(1);
        early.until("the stall", |line| line["verdict"]["cause"] == "stall");

        // A new login asks about replication at once.
        let mut late = replica.fsynctop("").watch();
        late.settle();
        for watch in [&mut early, &mut late] {
            assert_counts_for(watch, 3.0);
        }
    }
}

/// Statements that contain `text` wait while the gate is shut.
fn proxy_holding_up(server: &Server, text: &'static str, gate: &Gate) -> Proxy {
    let pass = gate.passage();
    Proxy::rewriting(server, move |statement| {
        if statement.contains(text) {
            pass();
        }
        statement.into()
    })
}

#[test]
#[ignore = "needs --full"]
fn a_slow_or_refused_optional_statement_blanks_only_its_own_figure() {
    let (server, gate) = (Server::start(&mysql()), Gate::default());
    let slow = proxy_holding_up(&server, "events_statements_summary", &gate);
    let mut watch = slow.fsynctop("").watch();
    gate.shut();
    assert_counts_for(&mut watch, 4.0);
    let line = watch.until("the writers", |line| line["commits"]["active_writers"].is_number());
    assert_eq!(line["commits"]["latency_unknown_because"], "no statement times");
    assert!(line["transactions"].is_u64(), "{line}");
    drop(gate);
    watch.until("the figure", |line| line["commits"]["latency_unknown_because"] == "no commits");

    let refusing = Proxy::rewriting(&server, |statement| {
        let is_refused = statement.contains("performance_schema.threads");
        if is_refused { failing_with(1142, "denied") } else { statement.into() }
    });
    let watch = refusing.fsynctop("").watch();
    server.insert(50);
    let summary = watch.summary();
    assert!(summary["transactions"] == 50 && summary["commits"]["active_writers"].is_null());
    assert_contains(&summary["notices"].to_string(), "active writers are unknown");
}

#[test]
fn an_account_with_one_connection_still_gets_its_transactions() {
    for (binary, has_binlog) in
        servers().iter().flat_map(|binary| [(binary, true), (binary, false)])
    {
        let server = Server::builder(binary).binlog(has_binlog).start();
        server.sql(
            "CREATE USER one@localhost WITH MAX_USER_CONNECTIONS 1; GRANT PROCESS ON *.* TO one@localhost; \
             SET GLOBAL innodb_monitor_enable = 'trx_commits_insert_update'",
        );
        let watch = server.fsynctop("-u one").watch();
        server.insert(500);
        let summary = watch.summary();
        assert_within(5.0, number(&summary["transactions"]), 500.0, "transactions");
        assert_contains(&summary["notices"].to_string(), "need a second connection");
    }
}

#[test]
#[ignore = "needs --full"]
fn with_room_for_two_connections_a_statement_that_was_slow_comes_back() {
    let (server, gate) = (Server::start(&mysql()), Gate::default());
    server.sql(
        "CREATE USER two@localhost WITH MAX_USER_CONNECTIONS 2; GRANT ALL ON *.* TO two@localhost",
    );
    let proxy = proxy_holding_up(&server, "performance_schema.threads", &gate);
    let mut watch = proxy.fsynctop("-u two").watch();
    gate.shut();
    assert_counts_for(&mut watch, 3.0);
    drop(gate);
    watch.until("the writers", |line| line["commits"]["active_writers"].is_number());
    let logins = server.client().status("Connections");
    assert_counts_for(&mut watch, 2.0);
    assert_eq!(server.client().status("Connections"), logins + 1.0, "it keeps knocking");
}

#[test]
fn a_journal_that_hangs_does_not_stop_the_figures() {
    let server = Server::start(&any_server());
    let mut panel = server.fsynctop("").in_terminal(100, 30);
    panel.shows("txn per fsync");
    panel.press("5u");
    panel.shows("Unlock");
    panel.press("yd");
    panel.shows("╭ delay 100µs");
    let directory = std::fs::read_dir(server.setup.directory.at("home/.local/state/fsynctop"));
    let journal = directory.unwrap().next().unwrap().unwrap().path();
    panel.quit();

    // Opening a pipe blocks as a dead NFS server does.
    output_of(Command::new("mkfifo").arg(journal));
    let watch = server.fsynctop("").watch();
    server.insert(20);
    assert_eq!(watch.summary()["transactions"], 20);
}

/// A file system of its own, on which every write waits until this is dropped.
struct Frozen<'a>(&'a str);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        output_of(Command::new("fsfreeze").args(["--unfreeze", self.0]));
    }
}

#[test]
#[ignore = "needs --full"]
fn a_recording_outlasts_a_stall_of_its_disk_and_tells_of_it() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let (image, mounted) = (directory.at("image"), directory.make_directory("mounted"));
    output_of(Command::new("mkfs.ext4").args(["-q", &image, "16M"]));
    output_of(Command::new("mount").args(["-o", "loop", &image, &mounted]));
    let file = directory.at("mounted/recording");
    let mut watch = syncer.fsynctop(&format!("--record {file}")).watch();
    let has_notice = |line: &Value| line["notices"].to_string().contains("has stalled");

    output_of(Command::new("fsfreeze").args(["--freeze", &mounted]));
    let frozen = Frozen(&mounted);
    syncer.sync(&directory.at("file"), 25);
    watch.until("the notice", has_notice);
    drop(frozen);
    watch.until("the notice to go", |line| !has_notice(line));
    watch.summary();
    let replayed = fsynctop(&format!("replay {file}")).json();
    assert!(replayed.last()["syncs"] == 25 && !replayed.stderr.contains("cut short"));
    output_of(Command::new("umount").arg(mounted));
}

/// From now on, its status takes as many milliseconds as the dial says.
fn with_a_slow_status(server: &Server, variables: &'static [(&str, &str)]) -> (Proxy, Dial) {
    let dial = Dial::default();
    let delay = dial.clone();
    let proxy = Proxy::rewriting(server, move |statement| {
        if statement.starts_with("SHOW GLOBAL STATUS") {
            thread::sleep(std::time::Duration::from_millis(delay.ms()));
        }
        if variables.is_empty() {
            statement.into()
        } else {
            with_rows(statement, "VARIABLES", variables)
        }
    });
    (proxy, dial)
}

#[test]
fn the_counters_come_back_when_the_status_stays_slow() {
    let server = Server::start(&any_server());
    let (proxy, delay) = with_a_slow_status(&server, &[]);
    let mut watch = proxy.fsynctop("").watch();
    watch.settle();
    delay.set(2_000);
    watch.until("a long interval with a count", |line| {
        line["transactions"].is_u64() && number(&line["seconds"]) >= 2.0
    });
}

#[test]
#[ignore = "needs --full"]
fn percona_is_asked_for_its_status_no_more_than_its_commits_can_bear() {
    let server = Server::start(&mysql());
    let (proxy, delay) = with_a_slow_status(&server, &[("version_comment", "Percona Server")]);
    delay.set(100);
    let mut watch = proxy.fsynctop("").watch();
    let rested = watch.until("a rest", |line| number(&line["seconds"]) > 3.0);
    assert_contains(&rested["notices"].to_string(), "commits wait meanwhile");
}
