//! The figures against the server's own counters.

use rig::*;

/// InnoDB's and the binlog's syncs, by the server's account.
fn server_counts(client: &mut Client, is_mariadb: bool) -> [f64; 2] {
    let binlog = "SELECT COUNT_MISC FROM performance_schema.file_summary_by_event_name \
                  WHERE EVENT_NAME = 'wait/io/file/sql/binlog'";
    match is_mariadb {
        true => [client.status("Innodb_data_fsyncs"), client.status("Binlog_group_commits")],
        false => [client.status("Innodb_os_log_fsyncs"), client.number(binlog)],
    }
}

#[test]
fn sixteen_clients_by_a_thousand_inserts() {
    for binary in servers() {
        let server = Server::start(&binary);
        let (sysbench, mut client) = (server.sysbench(), server.client());
        let mut watch = server.fsynctop("").watch();
        assert_eq!(
            (&watch.start["mode"], &watch.start["pid"]),
            (&json!("ebpf"), &json!(server.pid()))
        );
        assert_eq!(
            (&watch.start["version"], &watch.start["durability"]["sync_binlog"]),
            (&json!(1), &json!(1))
        );
        let before = server_counts(&mut client, server.is_mariadb());
        sysbench.run("oltp_insert --threads=16 --events=16000 --time=0");
        watch.settle();
        let after = server_counts(&mut client, server.is_mariadb());
        let output = watch.end_with(Signal::TERM).succeeded();

        let summary = output.last();
        let syncs = |role: &str| summary["roles"][role]["syncs"].as_f64().unwrap_or(0.0);
        assert_within(0.5, number(&summary["transactions"]), 16_000.0, "transactions");
        assert_eq!(
            (&summary["transactions_exact"], &summary["lost_events"]),
            (&json!(true), &json!(0))
        );
        let innodb: &[_] =
            if server.is_mariadb() { &["redo", "system", "table", "undo"] } else { &["redo"] };
        assert_within(
            1.0,
            innodb.iter().map(|role| syncs(role)).sum(),
            after[0] - before[0],
            "InnoDB syncs",
        );
        assert_within(1.0, syncs("binlog"), after[1] - before[1], "binlog syncs");
        let group_size = number(&summary["roles"]["binlog"]["transactions_per_sync"]);
        assert_within(1.0, group_size, 16_000.0 / (after[1] - before[1]), "group size");
        for field in ["transactions", "syncs"] {
            let sum: f64 = output.of_type("interval").iter().map(|line| number(&line[field])).sum();
            assert_eq!(sum, number(&summary[field]), "{field}");
        }
    }
}

#[test]
fn reads_add_no_transactions_and_watching_writes_nothing() {
    for binary in servers() {
        let server = Server::start(&binary);
        server.insert(10);
        let mut client = server.client();
        let logs = client.rows("SHOW BINARY LOGS");
        let watch = server.fsynctop("").watch();
        client.repeat(500, "SELECT * FROM test.t; BEGIN; SELECT * FROM test.t; COMMIT");
        client.repeat(500, "START TRANSACTION READ ONLY; SELECT * FROM test.t; COMMIT");
        assert_eq!(watch.summary()["transactions"], 0);
        assert_eq!(client.rows("SHOW BINARY LOGS"), logs);
        assert_eq!(client.status("Aborted_clients"), 0.0);
        if !server.is_mariadb() {
            let errors = "SELECT SUM(SUM_ERRORS) FROM performance_schema.events_statements_summary_global_by_event_name";
            assert_eq!(client.number(errors), 0.0);
        }
    }
}

#[test]
fn both_sides_of_a_ratio_cover_the_same_time() {
    // On this disk a commit takes longer than reading the counter, and the commits span at least
    // twenty intervals, whatever the machine.
    let server = Server::builder(&any_server()).on_slow_disk(|_| 2).start();
    let watch = server.fsynctop("--interval 100ms").watch();
    server.insert(500);
    // A lone client makes one binlog sync a commit, so the two stay in step at every cut, but for
    // the commits made while the counter was being read.
    let mut lead = 0.0;
    let mut leads = Vec::new();
    for line in watch.end_with(Signal::INT).of_type("interval") {
        lead += number(&line["transactions"])
            - line["roles"]["binlog"]["syncs"].as_f64().unwrap_or(0.0);
        leads.push(lead.abs());
    }
    leads.sort_by(f64::total_cmp);
    println!("leads: {leads:?}");
    assert!(leads.len() > 3 && leads[leads.len() / 2] <= 3.0 && lead == 0.0, "{leads:?}");
}

#[test]
fn writes_to_an_o_dsync_log_are_syncs() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--innodb-flush-method=O_DSYNC").start();
        let watches = ["", "--no-ebpf"].map(|flag| server.fsynctop(flag).watch());
        server.insert(1_000);
        for summary in watches.map(Running::summary) {
            let redo = number(&summary["roles"]["redo"]["syncs"]);
            println!("redo syncs: {redo}");
            assert!((1_000.0..4_000.0).contains(&redo), "{summary}");
        }
    }
}

#[test]
fn counters_only_marks_what_it_cannot_know() {
    for binary in servers() {
        let server = Server::start(&binary);
        let watch = server.fsynctop("--no-ebpf").watch();
        assert_eq!(watch.start["mode"], "counters");
        server.insert(500);
        let summary = watch.summary();
        assert_eq!(
            (&summary["transactions"], &summary["syncs_exact"]),
            (&json!(500), &json!(false))
        );
        assert_within(1.0, number(&summary["roles"]["binlog"]["syncs"]), 500.0, "binlog syncs");
        for unknown in
            ["latency_us", "histogram", "files", "errors", "lost_events", "oldest_in_flight_us"]
        {
            assert_eq!(summary.get(unknown), Some(&Value::Null), "{unknown}");
        }
        assert_eq!(summary["roles"]["redo"]["syncs"].is_null(), server.is_mariadb());
        let screen = server.fsynctop("--no-ebpf").in_terminal(80, 24).shows("counters only");
        assert_contains(&screen, "unknown: only tracing times syncs");
    }
}

#[test]
fn text_is_the_default_without_a_terminal() {
    let server = Server::start(&any_server());
    let output = server.fsynctop("--load --yes --clients 1 --transactions 200").run().succeeded();
    for part in ["txn/fsync", "transactions  200 (", "1.00 binlog", "in groups of 1.0", "binlog.*"]
    {
        assert_contains(&output.stdout, part);
    }
}
