//! The probes on the commit path: where they go, when they leave, and what they say of themselves.

use std::{fs, process::Command};

use rig::*;

const INSERT: &str = "INSERT INTO test.t (n) VALUES (1)";

/// The summary of a deep watch, during which `work` is done.
fn deep_summary(server: &Server, flags: &str, work: impl FnOnce()) -> Value {
    let watch = server.fsynctop(&format!("--deep {flags}")).watch();
    assert_eq!(watch.start["deep"], true, "{}", watch.start);
    work();
    watch.summary()
}

#[track_caller]
fn assert_counted(summary: &Value, commits: u32) {
    let path = &summary["commit_path"];
    assert!(
        path["commits"] == commits && path["timed"] == commits && path["exact"] == true,
        "{summary}"
    );
}

fn has_notice(line: &Value, words: &str) -> bool {
    line["notices"].to_string().contains(words)
}

#[test]
fn a_second_server_on_the_same_binary_is_untouched_and_kill_9_removes_every_probe() {
    for binary in servers() {
        let (watched, other) = (Server::start(&binary), Server::start(&binary));
        let mut watch = watched.fsynctop("--deep").watch();
        assert!(breakpoints(watched.pid()) >= 9);
        other.insert(70);
        watched.insert(30);
        assert_eq!(breakpoints(other.pid()), 0);
        watch.settle();
        let intervals = watch.end_with(Signal::KILL).of_type("interval");
        let commits = intervals.iter().map(|line| number(&line["commit_path"]["commits"]));
        assert_eq!(commits.sum::<f64>(), 30.0);
        assert_eq!(breakpoints(watched.pid()), 0);
    }
}

#[test]
fn the_view_probes_in_turns_unless_the_timeline_is_open() {
    // So that even a busy host makes enough commits for a turn.
    let server = Server::builder(&any_server()).on_slow_disk(|_| 0).start();
    let _writers = server.inserters(8);
    let mut terminal = server.fsynctop("--deep --deep-limit 1000%").in_terminal(160, 48);
    let mut await_probes = |keys: &str, are_in: bool| {
        terminal.press(keys);
        terminal.until("the probes' turn", |_| (breakpoints(server.pid()) > 0) == are_in)
    };
    await_probes("", true);
    await_probes("", false);
    await_probes("", true);
    await_probes("", false);
    await_probes("3", true);
    // Only without a rest can the whole window have been probed.
    terminal.shows("deep  ");
    terminal.quit();
    assert_eq!(breakpoints(server.pid()), 0);
}

#[test]
fn without_the_flag_no_probe_enters_the_server_not_even_the_doctors() {
    let server = Server::start(&any_server());
    let watch = server.fsynctop("").watch();
    server.insert(5);
    assert_eq!(breakpoints(server.pid()), 0);
    assert!(watch.summary()["commit_path"].is_null());
    let checks = server.fsynctop("doctor").json().of_type("check");
    assert_eq!(checks.iter().find(|check| check["name"] == "deep").unwrap()["status"], "ok");
}

#[test]
#[ignore = "needs --full"]
fn it_probes_a_replaced_binary_and_follows_a_restart() {
    let mut server = Server::builder(&mariadb()).as_a_copy(|_| {}).start();
    let (program, kept) = (server.setup.program.clone(), server.setup.directory.at("kept"));
    output_of(Command::new("cp").arg(&program).arg(&kept));
    fs::remove_file(&program).unwrap();
    fs::write(&program, "an upgrade").unwrap();
    let mut watch = server.fsynctop("--deep").watch();
    server.insert(20);
    watch.settle();

    fs::rename(kept, program).unwrap();
    server.stop(Signal::KILL);
    server.start_again();
    watch.until("the successor", |line| {
        line["pid"] == server.pid() && line["commit_path"].is_object()
    });
    watch.settle();
    server.insert(30);
    assert_counted(&watch.summary(), 50);
}

#[test]
#[ignore = "needs --full"]
fn a_function_that_is_missing_or_never_fires_makes_its_stages_unknown() {
    for (renaming, reason) in [
        ("s/14flush_and_syncE/14flush_and_sinkE/g", "flush_and_sync is not in this binary"),
        // The name now belongs to a function that no commit calls, as when the real one is inlined.
        (
            "s/14flush_and_syncE/14flush_and_sinkE/g; s/LOG14write_incidentE/LOG14flush_and_syncE/g",
            "flush_and_sync never fires",
        ),
    ] {
        let rename = |copy: &str| drop(output_of(Command::new("sed").args(["-i", renaming, copy])));
        let server = Server::builder(&mariadb()).as_a_copy(rename).start();
        let summary = deep_summary(&server, "", || server.insert(40));
        assert_counted(&summary, 40);
        assert!(has_notice(&summary, reason), "{summary}");
        let stages = summary["commit_path"]["stages_us"].as_object().unwrap();
        assert!(stages["binlog_sync"].is_null() && number(&stages["redo_sync"]) > 0.0, "{summary}");
        let known: f64 = stages.values().filter_map(Value::as_f64).sum();
        assert_within(
            0.1,
            known,
            number(&summary["commit_path"]["latency_us"]["mean"]),
            "the stages",
        );
    }
}

#[test]
#[ignore = "needs --full"]
fn counts_that_disagree_with_the_server_are_marked() {
    let renaming = "s/25write_transaction_or_stmtE/25write_transaction_or_stmpE/g; \
                    s/LOG25wait_for_update_relay_logE/LOG25write_transaction_or_stmtE/g";
    let rename = |copy: &str| drop(output_of(Command::new("sed").args(["-i", renaming, copy])));
    let server = Server::builder(&mariadb()).as_a_copy(rename).start();
    let _load = server.inserters(1);
    let mut watch = server.fsynctop("--deep").watch();
    let line = watch.until("a doubt", |line| has_notice(line, "count different commits"));
    assert!(has_notice(&line, "do not match the binlog's syncs"), "{line}");
    assert!(
        line["commit_path"]["exact"] == false && line["transactions_source"] == "Binlog_commits"
    );
}

#[test]
#[ignore = "needs --full"]
fn mariadbs_myisam_commits_are_counted_and_marked_as_untimed() {
    let server = Server::start(&mariadb());
    server.sql("CREATE TABLE test.m (n INT) ENGINE=MyISAM");
    let mut watch = server.fsynctop("--deep").watch();
    server.client().repeat(50, &format!("INSERT INTO test.m VALUES (1); {INSERT}"));
    watch.until("the reason", |line| has_notice(line, "counted but not timed"));
    let path = &watch.summary()["commit_path"];
    assert!(path["commits"] == 100 && path["timed"] == 50 && path["exact"] == false, "{path}");
}

#[test]
#[ignore = "needs --full"]
fn the_probes_come_off_when_reads_make_them_costly() {
    let server = Server::start(&mariadb());
    // This allows 250 hits a second, and one client reads thousands of times.
    let mut watch = server.fsynctop("--deep --deep-limit 0.125%").watch();
    assert!(watch.settle()["commit_path"].is_object());
    let _reads = server.clients("--threads=1", "SELECT * FROM t");
    watch.until("the note", |line| has_notice(line, "the commit probes are off"));
    wait_until("the probes are gone", || breakpoints(server.pid()) == 0);
    let line = watch.settle();
    assert!(line["commit_path"].is_null() && line["transactions"] == 0, "{line}");
}

#[test]
#[ignore = "needs --full"]
fn lost_hits_are_counted_and_mark_the_figures() {
    let server = Server::start(&mariadb());
    let mut watch = server.fsynctop("--deep --deep-limit 10000%").watch();
    signal(watch.pid(), Signal::STOP);
    // The ring holds 65,535 hits, and each statement in this loop makes one.
    server.client().rows(
        "BEGIN NOT ATOMIC FOR i IN 1..100000 DO SELECT COUNT(*) FROM test.t INTO @n; END FOR; END",
    );
    signal(watch.pid(), Signal::CONT);
    let line =
        watch.until("a loss", |line| line["commit_path"]["lost_events"].as_u64() > Some(30_000));
    assert_eq!(line["commit_path"]["exact"], false);
    watch.settle();
    server.insert(10);
    assert_eq!(watch.summary()["commit_path"]["timed"], 10);
}

#[test]
#[ignore = "needs --full"]
fn the_probes_count_where_the_servers_counter_cannot() {
    let work = format!("{INSERT}; BEGIN; {INSERT}; ROLLBACK; SELECT * FROM test.t");
    for (has_binlog, flags, is_exact) in
        [(true, "", true), (true, "--no-sql", false), (false, "", false)]
    {
        let server = Server::builder(&mysql()).binlog(has_binlog).start();
        let summary = deep_summary(&server, flags, || server.client().repeat(60, &work));
        assert_eq!(summary["transactions_source"], "commit probes");
        assert!(
            summary["transactions"] == 60 && summary["transactions_exact"] == is_exact,
            "{summary}"
        );
        assert_eq!(summary["commit_path"]["latency_us"].is_object(), has_binlog);
        assert_eq!(has_notice(&summary, "no stages or groups"), !has_binlog);
        assert!(!has_notice(&summary, "roll back"), "{summary}");
    }
}

#[test]
#[ignore = "needs --full"]
fn mariadb_without_a_binlog_says_what_is_missing_and_gets_no_probe() {
    let server = Server::builder(&mariadb()).binlog(false).start();
    let mut watch = server.fsynctop("--deep").watch();
    let line = watch.settle();
    assert!(has_notice(&line, "start it with log_bin") && line["commit_path"].is_null(), "{line}");
    assert_eq!(breakpoints(server.pid()), 0);
    server.fsynctop("doctor").json();
    assert_contains(
        &server.fsynctop("doctor --deep").run().failed(1, &["1 check"]).stdout,
        "log_bin",
    );
}

#[test]
#[ignore = "needs --full"]
fn unordered_commits_are_counted_and_their_engine_stage_is_unknown() {
    let server = Server::builder(&mysql()).option("--binlog-order-commits=OFF").start();
    let summary = server.fsynctop("load --deep --yes --clients 8 --transactions 800").json().last();
    let path = &summary["commit_path"];
    assert!(path["commits"] == 800 && number(&path["timed"]) > 700.0, "{path}");
    assert!(path["stages_us"]["engine"].is_null() && path["exact"] == false, "{path}");
}

#[test]
#[ignore = "needs --full"]
fn a_wait_for_a_backup_lock_is_not_called_a_redo_sync() {
    let server = Server::builder(&mariadb()).on_slow_disk(|_| 0).start();
    let (mut writer, mut backup) = (server.client(), server.client());
    let summary = deep_summary(&server, "", || {
        writer.run(&format!("BEGIN; {INSERT}"));
        backup.run("BACKUP STAGE START; BACKUP STAGE BLOCK_COMMIT");
        std::thread::scope(|scope| {
            scope.spawn(|| writer.run("COMMIT"));
            backup.run("DO SLEEP(2); BACKUP STAGE END");
        });
    });
    let stages = &summary["commit_path"]["stages_us"];
    assert!(number(&stages["other"]) > 1e6 && number(&stages["redo_sync"]) < 5e5, "{stages}");
}

#[test]
#[ignore = "needs --full"]
fn a_commit_that_semi_sync_lets_through_for_lack_of_a_replica_is_counted() {
    let options = ["--rpl-semi-sync-master-enabled", "--rpl-semi-sync-master-wait-no-slave=OFF"];
    let server = Server::builder(&mariadb()).options(options).start();
    let (mut watch, mut client) = (server.fsynctop("--deep").watch(), server.client());
    client.run(INSERT);
    let line = watch.until("the commit", |line| line["commit_path"]["commits"] == 1);
    assert_eq!(line["commit_path"]["timed"], 1);
}

#[test]
#[ignore = "needs --full"]
fn without_a_login_a_silent_binlog_gives_no_figure() {
    let server = Server::builder(&mysql()).binlog(false).start();
    let summary = deep_summary(&server, "--no-sql", || server.insert(20));
    assert!(summary["transactions"].is_null() && summary["commit_path"].is_null(), "{summary}");
    assert!(has_notice(&summary, "until one goes through the binlog"));
}

#[test]
fn the_probes_leave_while_fsynctop_is_suspended() {
    let server = Server::start(&any_server());
    // The kernel suspends only a job whose parent could resume it.
    let mut watch = server.fsynctop("--deep").as_a_job().watch();
    let stat = format!("/proc/{}/stat", watch.pid());
    signal(watch.pid(), Signal::TSTP);
    wait_until("it stops", || fs::read_to_string(&stat).unwrap().contains(") T "));
    assert_eq!(breakpoints(server.pid()), 0);
    signal(watch.pid(), Signal::CONT);
    wait_until("the probes are back", || breakpoints(server.pid()) >= 9);
    watch.settle();
    watch.until("whole figures", |line| line["commit_path"].is_object());
    server.insert(10);
    assert_counted(&watch.summary(), 10);
}

#[test]
fn a_job_in_the_background_takes_its_probes_off_before_the_terminal_stops_it() {
    let server = Server::start(&any_server());
    let script = r#"set -m; "$@" & wait $!; echo "stopped by $(kill -l $?)"; read; kill -9 $!"#;
    let job = server.fsynctop("--deep").under(&["bash", "-c", script, "job"]);
    let mut terminal = job.in_terminal(100, 30);
    terminal.shows("stopped by TTOU");
    assert_eq!(breakpoints(server.pid()), 0);
    terminal.press("\n");
    terminal.wait();
}

#[test]
fn the_figures_reach_the_metrics_a_recording_and_a_sweep() {
    let server = Server::start(&any_server());
    let (port, file) = (free_port(), server.setup.directory.at("deep.fsr"));
    let mut watch =
        server.fsynctop(&format!("--deep --metrics-listen {port} --record {file}")).watch();
    server.insert(25);
    watch.settle();
    let page = http_get(port, "/metrics").unwrap();
    for series in ["duration_seconds_count", "group_size_sum", r#"group_size_bucket{le="1"}"#] {
        assert_eq!(sample(&page, &format!("fsynctop_commit_{series}")), Some(25.0), "{page}");
    }
    let live = watch.summary();
    assert_counted(&live, 25);
    let synced =
        sample(&page, r#"fsynctop_commit_stage_seconds_total{stage="binlog_sync"}"#).unwrap();
    assert_within(
        0.1,
        synced * 1e6 / 25.0,
        number(&live["commit_path"]["stages_us"]["binlog_sync"]),
        "a stage",
    );
    assert_eq!(fsynctop("replay").args([&file]).json().last()["commit_path"], live["commit_path"]);

    let sweep = server.fsynctop("sweep clients --deep --yes --values 1,4 --duration 300ms").json();
    let steps = sweep.of_type("step");
    assert_eq!(steps.len(), 2);
    for step in steps {
        assert_eq!(step["commit_path"]["commits"], step["transactions"], "{step}");
    }
}
