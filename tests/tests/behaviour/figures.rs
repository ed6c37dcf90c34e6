//! Figures that are easy to get wrong: each is right, or marked, or unknown with the reason.

use rig::*;

const INSERT: &str = "INSERT INTO test.t (n) VALUES (1)";

fn writers(server: &Server) -> f64 {
    number(
        &server.fsynctop("--duration 1 --interval 100ms").json().last()["commits"]["active_writers"],
    )
}

#[test]
#[ignore = "needs --full"]
fn read_only_commits_do_not_pass_for_the_commit_latency() {
    let server = Server::builder(&mysql()).on_slow_disk(|_| 2).start();
    let commits = |statements: &str| {
        let watch = server.fsynctop("").watch();
        server.client().repeat(100, statements);
        watch.summary()["commits"].clone()
    };
    let (write, read) =
        (format!("BEGIN; {INSERT}; COMMIT"), "; BEGIN; SELECT n FROM test.t LIMIT 1; COMMIT");
    for mixed in [format!("{write}{}", read.repeat(3)), format!("{INSERT}{read}")] {
        let commits = commits(&mixed);
        assert!(commits["latency_us"].is_null(), "{commits}");
        assert_eq!(commits["latency_unknown_because"], "mixed statements");
    }
    // A commit waits for the redo log's sync and the binlog's.
    assert!(number(&commits(&write)["latency_us"]) > 4_000.0);
}

#[test]
fn readers_and_idle_replication_are_not_writers() {
    for binary in servers() {
        let source = Server::builder(&binary).tcp().start();
        let replica = Server::builder(&binary).tcp().parallel_appliers(4).start();
        replica.replicate(&source);
        source.insert(1);
        wait_until("the replica catches up", || {
            replica.client().number("SELECT COUNT(*) FROM test.t") == 1.0
        });
        let script = "function event() c = c or sysbench.sql.driver():connect(); c:query('SELECT SLEEP(600) FROM t') end";
        let script = source.setup.directory.write("read.lua", script);
        source.sysbench_without_table().run_in_background(&format!("{script} --threads=3"));
        let reading =
            "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'";
        wait_until("three readers", || source.client().number(reading) == 3.0);
        assert_eq!([writers(&source), writers(&replica)], [0.0; 2]);
    }
}

#[test]
#[ignore = "needs --full"]
fn clients_and_appliers_count_while_they_commit_on_each_version() {
    for binary in servers() {
        let source = Server::builder(&binary).tcp().on_slow_disk(|_| 20).start();
        let replica = Server::builder(&binary).tcp().parallel_appliers(8).on_slow_disk(|_| 60);
        let replica = replica.option("--log-slave-updates").start();
        replica.replicate(&source);
        source.insert(1);
        wait_until("the replica rests", || {
            replica.client().number("SELECT COUNT(*) FROM test.t") == 1.0
                && writers(&replica) == 0.0
        });
        let script = "function event() c = c or sysbench.sql.driver():connect(); c:query('BEGIN'); \
                      c:query('INSERT INTO t (n) VALUES (1)'); c:query('COMMIT') end";
        let script = source.setup.directory.write("write.lua", script);
        source.sysbench_without_table().run_in_background(&format!("{script} --threads=6"));
        wait_until("the replica applies", || {
            replica.client().number("SELECT COUNT(*) FROM test.t") > 1.0
        });
        // The syncs take nearly all of each transaction's time, and the replica cannot keep up.
        let [clients, appliers] = [writers(&source), writers(&replica)];
        assert!((4.5..7.0).contains(&clients), "{clients}");
        assert!((0.5..=9.0).contains(&appliers), "{appliers}");
    }
}

#[test]
fn without_grants_the_writers_are_unknown_rather_than_zero() {
    for binary in servers() {
        let server = Server::start(&binary);
        server.sql("CREATE USER bare@localhost");
        let summary = server.fsynctop("--duration 300ms -u bare").json().last();
        assert!(summary["commits"]["active_writers"].is_null(), "{summary}");
        assert_contains(&summary["notices"].to_string(), "active writers are unknown");
    }
}

/// The pattern for a test of any signal; CONTRIBUTING.md points here.
#[test]
fn row_lock_waits_reach_the_json_the_recording_and_the_screen() {
    for binary in servers() {
        let server = Server::start(&binary);
        let (mut holder, mut waiter) = (server.client(), server.client());
        server.insert(1);
        holder.run("BEGIN; UPDATE test.t SET n = n + 1");
        waiter.run("SET innodb_lock_wait_timeout = 1");
        let file = server.setup.directory.at("recording");

        // Between its start and its summary, the monitor sees all that the test does.
        let watch = server.fsynctop(&format!("--record {file}")).watch();
        for _ in 0..2 {
            assert!(!waiter.succeeds("DELETE FROM test.t"));
        }
        let summary = watch.summary();
        assert_eq!(summary["commits"]["row_lock_waits"], 2);

        let replay = || fsynctop("replay").args([&file]);
        assert_eq!(replay().json().last()["commits"], summary["commits"]);
        let mut terminal = replay().in_terminal(80, 32);
        terminal.shows("replay");
        terminal.press("2www\x1b[F");
        terminal.shows(&format!("{:.1} row-lock waits/s", 2.0 / number(&summary["seconds"])));
    }
}

#[test]
fn rotating_the_binlog_makes_no_groups() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--max-binlog-size=4096").start();
        let watch = server.fsynctop("").watch();
        server.insert(300);
        let summary = watch.summary();
        assert!(number(&summary["roles"]["binlog"]["syncs"]) > 340.0, "{summary}");
        assert_within(2.0, number(&summary["layers"]["commit_groups"]), 300.0, "groups");
    }
}

#[test]
fn syncs_are_not_exact_where_asynchronous_writes_may_be_some() {
    for binary in servers() {
        for uses_aio in [true, false] {
            let server = Server::builder(&binary).option("--innodb-flush-method=O_DSYNC");
            let server = server.option(format!("--innodb-use-native-aio={uses_aio}")).start();
            // A kernel can refuse the server its AIO.
            let uses_aio = server.client().number("SELECT @@innodb_use_native_aio") == 1.0;
            let mut watch = server.fsynctop("").watch();
            assert_eq!(watch.settle()["syncs_exact"], !uses_aio);
            server.insert(50);
            assert_eq!(watch.summary()["roles"]["binlog"]["transactions_per_sync"], 1.0);
        }
    }
}

#[test]
#[ignore = "needs --full"]
fn without_a_binlog_it_says_what_is_not_counted() {
    for (binary, is_known, notice) in [
        (mariadb(), true, "an estimate for InnoDB tables only"),
        (mysql(), false, "txn/s is unknown. For an estimate: SET GLOBAL innodb_monitor_enable"),
    ] {
        let server = Server::builder(&binary).binlog(false).start();
        let output = server.fsynctop("--duration 200ms").json();
        assert_eq!(output.last()["transactions"].is_u64(), is_known);
        assert_contains(&output.stderr, notice);
    }
}
