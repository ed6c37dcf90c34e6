//! Every server version, with the binlog on and off, with moved logs, and as a replica.

use std::{fs, os::unix::fs::symlink};

use rig::*;

const TRUTH: f64 = 1_300.0;
const ROLLBACKS: f64 = 300.0;

fn mixed_workload(server: &Server) {
    let insert = "INSERT INTO test.t (n) VALUES (1)";
    let mut client = server.client();
    client.repeat(1_000, insert);
    client.repeat(300, &format!("BEGIN; {insert}; {insert}; {insert}; COMMIT"));
    client.repeat(300, "SELECT n FROM test.t LIMIT 1; BEGIN; SELECT n FROM test.t LIMIT 1; COMMIT");
    client.repeat(300, &format!("BEGIN; {insert}; ROLLBACK"));
}

fn notices(summary: &Value) -> String {
    summary["notices"].to_string()
}

#[test]
#[ignore = "needs --full"]
fn each_figure_is_exact_or_marked_on_each_version() {
    for (binary, binlog) in servers().iter().flat_map(|binary| [(binary, true), (binary, false)]) {
        let server = Server::builder(binary).binlog(binlog).option("--loose-gtid-mode=OFF").start();
        let (source, exact) = match (server.is_mariadb(), binlog) {
            (true, true) => ("Binlog_commits", true),
            (true, false) => ("Innodb_max_trx_id", false),
            (false, true) => ("Binlog_cache_use", false),
            (false, false) => {
                server.sql("SET GLOBAL innodb_monitor_enable = 'trx_commits_insert_update'");
                ("trx_commits_insert_update", false)
            }
        };
        // Lets the syncs of the start-up pass, so that the two traces below differ little.
        server.fsynctop("").watch().until("a quiet moment", |line| line["syncs"] == 0);
        // The server may flush pages while a monitor starts or ends, so one trace runs around the
        // counting monitor and one within it. The counters are read just twice, since a reading
        // that a busy machine holds up would leave a gap in them.
        let [around, counted, mut traced] =
            ["", "--no-ebpf --interval 10m", ""].map(|flag| server.fsynctop(flag).watch());
        mixed_workload(&server);
        traced.settle();
        let [traced, counted, around] = [traced, counted, around].map(|watch| watch.summary());

        assert_eq!(
            (&traced["transactions_source"], &traced["transactions_exact"]),
            (&json!(source), &json!(exact))
        );
        let expected = if exact { TRUTH } else { TRUTH + ROLLBACKS };
        assert_within(
            if exact { 1.0 } else { 3.0 },
            number(&traced["transactions"]),
            expected,
            source,
        );
        assert_eq!(notices(&traced).contains("roll"), !exact, "{traced}");
        assert!(number(&traced["roles"]["redo"]["syncs"]) >= TRUTH);
        assert_eq!(traced["roles"]["binlog"]["syncs"].as_f64(), binlog.then_some(TRUTH));
        if !server.is_mariadb() {
            assert_eq!(counted["gap_seconds"], 0.0, "{counted}");
            for field in ["/syncs", "/roles/redo/syncs"] {
                let [least, count, most] = [&traced, &counted, &around]
                    .map(|summary| number(summary.pointer(field).unwrap()));
                println!("traced {field}: {least} to {most}");
                assert_within(1.0, count, count.clamp(least, most), "counted");
            }
        }
    }
}

#[test]
fn without_a_binlog_it_shows_the_statement_for_a_better_counter() {
    for binary in servers() {
        let server = Server::builder(&binary).binlog(false).start();
        let mut watch = server.fsynctop("").watch();
        let advice = watch.start["notices"][0].as_str().unwrap().to_owned();
        server.sql(&advice[advice.find("SET GLOBAL").unwrap()..]);
        watch.until("the better counter", |line| {
            line["transactions_source"] == "trx_commits_insert_update"
        });
        server.insert(1_000);
        let summary = watch.summary();
        assert_within(2.0, number(&summary["transactions"]), 1_000.0, "transactions");
        assert_eq!(summary["transactions_exact"], false);
    }
}

#[test]
#[ignore = "needs --full"]
fn without_performance_schema_the_rest_still_works() {
    let server = Server::builder(&mysql()).option("--performance-schema=OFF").start();
    let watches = ["", "--no-ebpf"].map(|flag| server.fsynctop(flag).watch());
    server.insert(200);
    let [traced, counted] = watches.map(Running::summary);
    assert_eq!(
        (&traced["transactions"], &traced["transactions_exact"]),
        (&json!(200), &json!(true))
    );
    assert!(
        counted["syncs"].is_null() && counted["roles"]["binlog"]["syncs"].is_null(),
        "{counted}"
    );
    assert!(number(&counted["roles"]["redo"]["syncs"]) >= 200.0);
    assert_contains(&notices(&counted), "binlog syncs are unknown");
}

#[test]
fn a_filtered_binlog_is_not_called_exact() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--binlog-ignore-db=test").start();
        let summary = server.fsynctop("--duration 200ms").json().last();
        assert_eq!(summary["transactions_exact"], false);
        assert_contains(&notices(&summary), "filters");
        server.sql("CREATE USER bare@localhost");
        assert_eq!(
            server.fsynctop("--duration 200ms -u bare").json().last()["transactions_exact"],
            false
        );
    }
}

#[test]
#[ignore = "needs --full"]
fn moved_and_symlinked_logs_keep_their_roles_on_each_version() {
    for binary in servers() {
        let builder = Server::builder(&binary);
        let directory = &builder.directory;
        let (real, link) = (directory.make_directory("real"), directory.at("link"));
        symlink(&real, &link).unwrap();
        for entry in fs::read_dir(&builder.datadir).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if name.starts_with("ib_logfile") || name == "#innodb_redo" {
                fs::rename(entry.path(), format!("{real}/{name}")).unwrap();
            }
        }
        // By its name alone, this binlog would be a relay log.
        let builder = builder.option(format!("--log-bin={link}/not-a-relay-bin"));
        let server = builder.option(format!("--innodb-log-group-home-dir={link}")).start();
        let watch = server.fsynctop("").watch();
        server.insert(100);
        let summary = watch.summary();
        for role in ["redo", "binlog"] {
            assert!(number(&summary["roles"][role]["syncs"]) >= 100.0, "{summary}");
            let mut files =
                summary["files"].as_array().unwrap().iter().filter(|file| file["role"] == role);
            assert!(
                files.all(|file| file["path"].as_str().unwrap().starts_with(&real)),
                "{summary}"
            );
        }
    }
}

#[test]
#[ignore = "needs --full"]
fn a_replica_counts_applied_work_and_refuses_a_load_on_each_version() {
    for binary in servers() {
        let source = Server::builder(&binary).tcp().start();
        // By its name alone, this relay log would be a binlog.
        let replica = Server::builder(&binary)
            .tcp()
            .option("--relay-log=incoming")
            .option("--sync-relay-log=1")
            .start();
        // MySQL 5.7 does not log what it applies, and has no other counter that is safe to read.
        replica.sql("SET GLOBAL innodb_monitor_enable = 'trx_commits_insert_update'");
        replica.replicate(&source);
        let watch = replica.fsynctop("").watch();
        assert_eq!(watch.start["server"]["replica"], true);
        source.insert(500);
        wait_until("the replica catches up", || {
            replica.client().number("SELECT COUNT(*) FROM test.t") == 500.0
        });
        let summary = watch.summary();
        let is_exact = summary["transactions_exact"] == true;
        assert_within(
            if is_exact { 1.0 } else { 10.0 },
            number(&summary["transactions"]),
            500.0,
            "applied",
        );
        assert!(is_exact || notices(&summary).contains("applied work is not logged"), "{summary}");
        assert!(number(&summary["roles"]["relay"]["syncs"]) >= 500.0, "{summary}");
        replica.fsynctop("load --yes").run().failed(1, &["replica", "errant"]);
        assert!(!replica.has_schema("fsynctop_load"));
    }
}
