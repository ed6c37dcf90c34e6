//! Five staged causes of slow commits.

use rig::*;

/// The verdict after `warm_up` seconds, with the summary that it is part of.
#[track_caller]
fn assert_verdict(server: &Server, warm_up: u64, cause: &str) -> Value {
    std::thread::sleep(std::time::Duration::from_secs(warm_up));
    let summary = server.fsynctop("--duration 3 --interval 200ms").json().last();
    println!("{}\n{}", summary["verdict"], summary["commits"]);
    assert_eq!(summary["verdict"]["cause"], cause, "{summary}");
    summary
}

fn is_log(path: &str) -> bool {
    ["ib_logfile", "#ib_redo", "binlog."].iter().any(|name| path.contains(name))
}

#[test]
fn a_lone_client() {
    for binary in servers() {
        // So slow that the client's own time between two commits hardly counts.
        let server =
            Server::builder(&binary).on_slow_disk(|path| if is_log(path) { 20 } else { 0 }).start();
        server.sysbench().run_in_background("oltp_insert --threads=1");
        let summary = assert_verdict(&server, 1, "lone_client");
        match server.is_mariadb() {
            true => assert!(summary["commits"]["latency_us"].is_null()),
            false => {
                let transaction_us = 1e6 / number(&summary["transactions_per_second"]);
                // A commit waits for two syncs, and a lone client's commits cannot overlap.
                let latency_us = number(&summary["commits"]["latency_us"]);
                assert!((40_000.0..1.15 * transaction_us).contains(&latency_us), "{summary}");
            }
        }
        let mut terminal = server.fsynctop("").in_terminal(80, 24);
        terminal.shows("verdict a lone writer");
        terminal.press("v");
        terminal.shows("commit groups");
    }
}

#[test]
fn a_slow_log_disk() {
    for binary in servers() {
        let server =
            Server::builder(&binary).on_slow_disk(|path| if is_log(path) { 8 } else { 0 }).start();
        server.sysbench().run_in_background("oltp_insert --threads=16");
        assert_verdict(&server, 1, "slow_log");
    }
}

#[test]
fn slow_data_files_with_a_small_redo_log() {
    for binary in servers() {
        let builder =
            Server::builder(&binary).on_slow_disk(|path| if is_log(path) { 0 } else { 40 });
        let server = builder
            .option("--innodb-log-file-size=4M")
            .option("--loose-innodb-redo-log-capacity=8M")
            .start();
        let _load = server.fsynctop("load --yes --clients 8 --commit-size 20 --multi-row --row-bytes 4000 --duration 1m").watch();
        assert_verdict(&server, 3, "checkpoint");
    }
}

#[test]
fn one_hot_row() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 2).start();
        server.insert(1);
        let script = "function event() c = c or sysbench.sql.driver():connect(); c:query('UPDATE t SET n = n + 1') end";
        let script = server.setup.directory.write("hot.lua", script);
        server.sysbench().run_in_background(&format!("{script} --threads=16"));
        assert!(
            number(&assert_verdict(&server, 1, "row_locks")["commits"]["row_lock_waits"]) > 100.0
        );
    }
}

#[test]
fn too_long_a_delay() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 1).start();
        server.sysbench().run_in_background("oltp_insert --threads=8");
        // Many times the rest of a commit, even on a busy machine. About 28 groups wait it out.
        server.set_group_commit(GroupCommit { delay_us: 100_000, count: 50 });
        let triggers =
            &assert_verdict(&server, 1, "commit_delay")["commits"]["group_commit_triggers"];
        assert_eq!(triggers["timeout"].as_u64() > Some(10), server.is_mariadb());

        // Groups that fill up do not pay the delay.
        server.set_group_commit(GroupCommit { delay_us: 100_000, count: 2 });
        assert_ne!(
            server.fsynctop("--duration 1").json().last()["verdict"]["cause"],
            "commit_delay"
        );
    }
}
