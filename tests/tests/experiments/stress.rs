//! Many watchers at once must not harm a busy server.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use rig::*;

const READERS: usize = 3;
const TIME_FOR_A_STATEMENT: Duration = Duration::from_millis(400);

/// Runs `work` while clients write, and others connect, write and leave.
fn under_load_and_churn(server: &Server, work: impl FnOnce()) {
    struct SetOnDrop<'a>(&'a AtomicBool);
    impl Drop for SetOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    server.sysbench().run_in_background("oltp_insert --threads=4");
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let _end = SetOnDrop(&is_over);
        for _ in 0..2 {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    server.insert(1);
                }
            });
        }
        work();
    });
    let mut client = server.client();
    assert!(client.status("Connections") > 100.0);
    assert!(client.number("SELECT COUNT(*) FROM test.sbtest1") > 100.0);
}

#[test]
fn every_statement_survives_several_readers_on_every_server() {
    for binary in all_servers() {
        // A replica, so that the statements about channels have one to look at.
        let source = Server::builder(&binary).tcp().gtids().start();
        let server = Server::builder(&binary).tcp().gtids().option("--log-slave-updates").start();
        server.replicate(&source);
        let mut statements = sent_while_watching(&server);
        statements.extend(listed_statements());
        let mut client = server.client();
        statements.retain(|statement| client.succeeds(statement));
        assert!(statements.len() >= 12, "{statements:?}");

        source.sql("CREATE TABLE test.applied (n INT)");
        let script = "function event() c = c or sysbench.sql.driver():connect(); c:query('INSERT INTO applied VALUES (1)') end";
        let script = source.setup.directory.write("applied.lua", script);
        source.sysbench_without_table().run_in_background(&format!("{script} --rate=200"));
        under_load_and_churn(&server, || {
            for statement in &statements {
                let read = || {
                    let (mut client, started) = (server.client(), std::time::Instant::now());
                    while started.elapsed() < TIME_FOR_A_STATEMENT {
                        client.rows(statement);
                    }
                };
                thread::scope(|scope| {
                    for _ in 0..READERS {
                        scope.spawn(read);
                    }
                });
            }
        });
    }
}

#[test]
fn eight_monitors_a_doctor_and_a_settings_panel_leave_mysql_alive() {
    let seconds = std::env::var("FSYNCTOP_TEST_SOAK_SECONDS").unwrap().parse().unwrap();
    for (version, has_gtids) in [("8.0.33", true), ("8.4.2", false), ("9.6.0", true)] {
        let binary =
            all_servers().into_iter().find(|binary| binary.to_string_lossy().contains(version));
        let builder = Server::builder(&binary.unwrap());
        let server = if has_gtids { builder.gtids() } else { builder }.start();
        under_load_and_churn(&server, || {
            let modes = ["", "--no-ebpf"].repeat(4).into_iter();
            let monitors: Vec<_> = modes
                .map(|mode| server.fsynctop(&format!("--interval 100ms {mode}")).watch())
                .collect();
            let mut panel = server.fsynctop("--interval 100ms").in_terminal(100, 30);
            panel.shows("txn per fsync");
            panel.press("tu");
            panel.shows("Unlock");
            panel.press("yd");
            panel.shows("╭ delay 100µs");

            let (started, mut checks) = (std::time::Instant::now(), 0);
            while started.elapsed() < Duration::from_secs(seconds) {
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
