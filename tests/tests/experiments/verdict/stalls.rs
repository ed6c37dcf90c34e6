//! Stalls as events, in every output.

use std::{process::Command, time::Instant};

use super::*;

#[track_caller]
fn await_stall(watch: &mut Running, words: &str) -> Value {
    watch.until(words, |line| {
        let stall = line["stalls"].as_array().and_then(|stalls| stalls.last());
        stall.is_some_and(|stall| {
            stall["ended"] == false && stall["text"].as_str().unwrap().contains(words)
        })
    })
}

#[test]
fn a_stall_is_an_alert_and_then_an_entry_everywhere() {
    let server = Server::builder(&mysql()).on_slow_disk(|_| 2).start();
    let (port, recording) = (free_port(), server.setup.directory.at("recording"));
    let _load = server.inserters(4);
    let mut watch =
        server.fsynctop(&format!("--metrics-listen {port} --record {recording}")).watch();
    let mut terminal = server.fsynctop("--interval 200ms").in_terminal(80, 24);
    terminal.shows("SLOW");
    let metric = |name| {
        let page = http_get(port, "/metrics").unwrap();
        sample(&page, &format!("fsynctop_{name}{{cause=\"server_lock\"}}")).unwrap()
    };
    watch.settle();
    assert_eq!(["verdict", "stalled_seconds", "stalls_total"].map(metric), [0.0; 3]);

    let (mut holder, began) = (server.client(), Instant::now());
    // A stall lasts from one commit to the next, so these two inserts are its outer bounds.
    holder.run("INSERT INTO test.t (n) VALUES (1); FLUSH TABLES WITH READ LOCK");
    watch.until("two seconds", |line| line["stalls"][0]["seconds"].as_f64() > Some(2.0));
    terminal.shows("STALLED  Nothing has committed for");
    assert!(metric("verdict") == 1.0 && metric("stalled_seconds") > 2.0);
    holder.run("UNLOCK TABLES; INSERT INTO test.t (n) VALUES (1)");
    let held_seconds = began.elapsed().as_secs_f64();

    watch.until("its end", |line| line["stalls"][0]["ended"] == true);
    terminal.shows("s: the global read lock, held by session");
    terminal.press("2");
    terminal.shows("server locks");
    assert_eq!(["stalled_seconds", "stalls_total"].map(metric), [0.0, 1.0]);
    let stalls = watch.summary()["stalls"].clone();
    assert!(
        (2.0..=held_seconds).contains(&number(&stalls[0]["seconds"])),
        "{stalls} in {held_seconds}"
    );
    assert!(stalls[0]["cause"] == "server_lock" && stalls[1].is_null(), "{stalls}");
    assert_eq!(stalls[0]["seconds_exact"], true, "{stalls}");

    assert_eq!(fsynctop(&format!("replay {recording}")).json().last()["stalls"], stalls);
    let text = fsynctop(&format!("replay {recording} --format text")).run().succeeded().stdout;
    assert_eq!(text.matches("STALLED: ").count(), 1, "{text}");
    assert_contains(
        &text,
        &format!("stall at {} UTC for ", &stalls[0]["time"].as_str().unwrap()[11..19]),
    );
}

#[test]
fn a_frozen_and_a_full_file_system() {
    on_each_server_at_once(|binary| {
        // Only the binlog is on it, since InnoDB aborts when it cannot write.
        let directory = scratch();
        let logs = &directory.make_directory("logs");
        let _disk = LoopDisk::over(logs, "64M");
        let server = Server::builder(binary).option(format!("--log-bin={logs}/binlog")).start();
        let _load = server.clients("--threads=4 --rate=200", "INSERT INTO t (n) VALUES (1)");
        let mut watch = server.fsynctop("").watch();
        let free = output_of(Command::new("df").args(["-B1", "--output=avail", logs]));
        let seen = watch.until("free space", |line| line["host"]["free_bytes"].is_u64());
        let free = free.split_whitespace().last().unwrap().parse().unwrap();
        assert_within(10.0, number(&seen["host"]["free_bytes"]), free, "free bytes");

        let mut seldom = server.fsynctop("--interval 2s").watch();
        seldom.until("commits", |line| line["verdict"]["cause"] == "healthy");
        let frozen = Frozen::new(logs);
        std::thread::sleep(std::time::Duration::from_millis(500));
        drop(frozen);
        seldom.until("a brief freeze", |line| {
            line["pauses"].to_string().contains("a frozen file system")
        });

        let frozen = Frozen::new(logs);
        assert_advises(&await_stall(&mut watch, "a frozen file system"), "fsfreeze");
        assert_named(&server, TRACED, "stall");
        drop(frozen);
        watch.until("its end", |line| line["stalls"][0]["ended"] == true);

        let _filling = Background::shell(&format!(
            "while :; do cat /dev/zero >> {logs}/filler; sleep 0.2; done"
        ));
        assert_advises(&await_stall(&mut watch, "a full file system"), "PURGE BINARY LOGS");
        assert_named(&server, TRACED, "stall");
    });
}

#[test]
fn one_huge_transaction() {
    on_each_server_at_once(|binary| {
        let disk = Dial::default();
        let builder = Server::builder(binary).option("--binlog-format=ROW");
        let latency = disk.clone();
        let server = builder
            .on_slow_disk(move |path| if path.contains("binlog.0") { latency.ms() } else { 0 })
            .start();
        server.sql("CREATE TABLE test.wide (id SERIAL, n INT DEFAULT 0, body LONGBLOB)");
        server.client().repeat(25, "INSERT INTO test.wide (body) VALUES (REPEAT('x', 1000000))");
        let watch = server.fsynctop("").watch();
        // As long as a modest cloud volume takes for 50 MB.
        disk.set(1_500);
        server.sql("UPDATE test.wide SET n = 1");
        let stall = &watch.summary()["stalls"][0];
        assert_eq!(stall["cause"], "large_transaction", "{stall}");
        assert_contains(stall["text"].as_str().unwrap(), "a transaction of 50.0MB");
    });
}
