//! What the redo log and the binlog can make commits wait for.

use super::*;

#[test]
fn a_lone_client() {
    on_each_server_at_once(|binary| {
        let disk = Dial::default();
        let server = Server::builder(binary).on_slow_disk(disk.for_logs()).start();
        let _load = server.inserters(1);
        // So slow that the client's own time between two commits hardly counts.
        for ms in [15, 40] {
            disk.set(ms);
            let summary = assert_named(&server, IN_EVERY_MODE, "lone_client");
            let latency = &summary["commits"]["latency_us"];
            assert_eq!(latency.is_null(), server.is_mariadb());
            // A commit waits for two syncs, and a lone client's commits cannot overlap.
            let transaction_us = 1e6 / number(&summary["transactions_per_second"]);
            let possible = ms as f64 * 2_000.0..1.15 * transaction_us;
            assert!(latency.as_f64().is_none_or(|us| possible.contains(&us)), "{summary}");
        }
        let mut terminal = server.fsynctop("").in_terminal(80, 24);
        terminal.shows("one client commits");
        terminal.press("2");
        terminal.shows("commit groups");
    });
}

#[test]
fn a_slow_log_disk() {
    on_each_server_at_once(|binary| {
        let disk = Dial::default();
        let server = Server::builder(binary).on_slow_disk(disk.for_logs()).start();
        let _load = server.inserters(8);
        for ms in [8, 40] {
            disk.set(ms);
            let summary = assert_named(&server, IN_EVERY_MODE, "slow_log");
            assert!(
                number(&summary["roles"]["binlog"]["sync_time_us"]["storage"]) > ms as f64 * 900.0
            );
        }
    });
}

#[test]
fn a_stock_mariadb_without_a_binlog_gets_a_next_step() {
    let server = Server::builder(&mariadb()).binlog(false).on_slow_disk(|_| 10).start();
    let _load = server.inserters(8);
    let summary = assert_named(&server, IN_EVERY_MODE, "slow_log");
    assert_advises(&summary, "innodb_flush_log_at_trx_commit=2");
    assert_advises(&summary, "a power cut then loses");
}

#[test]
fn slow_data_files_with_a_small_redo_log() {
    for binary in &servers() {
        let disk = Dial::default();
        let server = Server::builder(binary)
            .on_slow_disk(disk.for_data_files())
            .options(["--innodb-log-file-size=4M", "--loose-innodb-redo-log-capacity=8M"])
            .start();
        server.sql("CREATE TABLE test.wide (id SERIAL, body BLOB)");
        let rows = ["(REPEAT('x', 4000))"; 20].join(", ");
        let _load =
            server.clients("--threads=8", &format!("INSERT INTO wide (body) VALUES {rows}"));
        // A young table grows in small steps, and the sync of each would hold up the writers.
        let mut client = server.client();
        wait_until("a grown table", || {
            client.number("SELECT IFNULL(MAX(id), 0) FROM test.wide") > 8e3
        });
        for ms in [40, 100] {
            disk.set(ms);
            let summary = assert_named(&server, IN_EVERY_MODE, "checkpoint");
            let size = if server.is_mariadb() { "log_file_size" } else { "redo_log_capacity" };
            assert_advises(&summary, &format!("Raise innodb_{size}"));
        }
    }
}

#[test]
fn too_long_a_delay_unless_the_disk_is_slower_still() {
    on_each_server_at_once(|binary| {
        let disk = Dial::default();
        let server = Server::builder(binary).on_slow_disk(disk.for_logs()).start();
        let _load = server.inserters(8);
        disk.set(2);
        for delay_us in [20_000, 100_000] {
            server.set_group_commit(GroupCommit { delay_us, count: 50 });
            let summary = assert_named(&server, IN_EVERY_MODE, "commit_delay");
            let triggers = &summary["commits"]["group_commit_triggers"];
            assert_eq!(triggers["timeout"].as_u64() > Some(10), server.is_mariadb());
        }
        disk.set(40);
        server.set_group_commit(GroupCommit { delay_us: 20_000, count: 50 });
        assert_named(&server, TRACED, "slow_log");

        // Groups that fill up do not pay the delay.
        disk.set(2);
        server.set_group_commit(GroupCommit { delay_us: 100_000, count: 2 });
        assert_ne!(
            server.fsynctop("--duration 1").json().last()["verdict"]["cause"],
            "commit_delay"
        );
    });
}

#[test]
fn a_binlog_that_rotates_all_the_time() {
    on_each_server_at_once(|binary| {
        let disk = Dial::default();
        let builder = Server::builder(binary).option("--max-binlog-size=4096");
        let server = builder.on_slow_disk(disk.for_logs()).start();
        server.sql("SET GLOBAL binlog_format = ROW; CREATE TABLE test.wide (id SERIAL, body BLOB)");
        let files = || server.client().rows("SHOW BINARY LOGS").len() as f64;
        // Each group fills a file.
        let load =
            server.clients("--threads=4", "INSERT INTO wide (body) VALUES (REPEAT('x', 5000))");
        for ms in [12, 4] {
            disk.set(ms);
            assert_advises(&assert_named(&server, TRACED, "rotation"), "max_binlog_size");
        }
        drop(load);
        let (watch, before) = (server.fsynctop("").watch(), files());
        server.client().repeat(7, "FLUSH BINARY LOGS");
        assert_eq!(number(&watch.summary()["commits"]["binlog_rotations"]), files() - before);
    });
}

#[test]
fn large_transactions_among_small_ones() {
    for binary in servers() {
        // A shared machine's own disk can hang for seconds under this many bytes.
        let builder = Server::builder(&binary).on_slow_disk(|_| 0);
        let roomy = ["--innodb-log-file-size=96M", "--loose-innodb-redo-log-capacity=192M"];
        let server = builder.options(roomy).option("--binlog-format=ROW").start();
        // An update logs each row twice, whole, and changes only a few bytes of it.
        server.sql("CREATE TABLE test.wide (id SERIAL, n INT DEFAULT 0, body LONGBLOB)");
        server.client().repeat(6, "INSERT INTO test.wide (body) VALUES (REPEAT('x', 1000000))");
        let _small = server.clients("--threads=4 --rate=200", "INSERT INTO t (n) VALUES (1)");
        let mut client = server.client();
        // Even a slow machine commits several of these in the second before the verdict counts.
        for rows in [2, 6] {
            let spills = client.status("Binlog_cache_disk_use");
            let _large =
                server.clients("--threads=1", &format!("UPDATE wide SET n = n + 1 LIMIT {rows}"));
            wait_until("large commits", || client.status("Binlog_cache_disk_use") >= spills + 3.0);
            assert_named(&server, IN_EVERY_MODE, "large_transaction");
        }
    }
}
