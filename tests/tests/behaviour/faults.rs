//! Staying up, with right figures afterwards.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use rig::*;

/// Checks that a hundred commits after the fault are counted, on top of those before it.
#[track_caller]
fn assert_recovers(mut watch: Running, server: &Server, earlier: u64) -> Value {
    watch.settle();
    server.insert(100);
    let output = watch.end_with(Signal::INT).succeeded();
    let summary = output.last();
    assert_eq!(summary["transactions"], earlier + 100);
    assert!(number(&summary["roles"]["binlog"]["syncs"]) >= (earlier + 100) as f64, "{summary}");
    for line in output.of_type("interval") {
        assert!(line["transactions"].is_u64() || number(&line["gap_seconds"]) > 0.0, "{line}");
    }
    summary
}

fn watch_after_commits(server: &Server, commits: u32) -> Running {
    let mut watch = server.fsynctop("").watch();
    server.insert(commits);
    watch.settle();
    watch
}

#[test]
fn follows_a_restart_and_a_crash() {
    for binary in servers() {
        let mut server = Server::start(&binary);
        let mut watch = watch_after_commits(&server, 50);
        for signal in [Signal::TERM, Signal::KILL] {
            server.stop(signal);
            let down = watch.until("an interval without a process", |line| line["syncs"].is_null());
            assert!(down["transactions"].is_null() && down["pid"].is_null(), "{down}");
            server.start_again();
            assert_eq!(watch.settle()["pid"], server.pid());
        }
        assert!(number(&assert_recovers(watch, &server, 50)["gap_seconds"]) > 0.0);
    }
}

#[test]
fn tracing_goes_on_while_the_server_hangs() {
    let server = Server::start(&any_server());
    let mut watch = watch_after_commits(&server, 50);
    let connections = server.client().status("Connections");
    signal(server.pid(), Signal::STOP);
    for _ in 0..5 {
        let hung = watch.until("a timeout", |line| line["transactions"].is_null());
        assert!(hung["syncs"].is_u64(), "{hung}");
        assert_contains(&hung["notices"].to_string(), "not answering");
    }
    let stalled = watch.until("a stall", |line| line["verdict"]["cause"] == "server_paused");
    assert_contains(&stalled["verdict"]["remedy"].to_string(), &format!("-CONT {}", server.pid()));
    signal(server.pid(), Signal::CONT);
    watch.settle();
    assert_eq!(server.client().status("Connections"), connections + 1.0, "connections piled up");
    assert_recovers(watch, &server, 50);
}

#[test]
fn reconnects_when_its_connection_is_killed() {
    for binary in servers() {
        let server = Server::start(&binary);
        let mut watch = watch_after_commits(&server, 50);
        server.kill_sessions_of("root");
        watch.until("the gap", |line| line["transactions"].is_null());
        assert_recovers(watch, &server, 50);
    }
}

#[test]
fn flush_status_gives_a_gap_rather_than_a_wrong_rate() {
    for binary in servers() {
        // Without GTIDs, MySQL's counter is one that FLUSH STATUS zeroes.
        let server = Server::builder(&binary).option("--loose-gtid-mode=OFF").start();
        let mut watch = watch_after_commits(&server, 50);
        wait_until("the uptime moves on", || {
            server.client().status("Uptime_since_flush_status") > 1.0
        });
        server.sql("FLUSH LOCAL STATUS");
        watch.until("the gap", |line| line["transactions"].is_null());
        assert_recovers(watch, &server, 50);
    }
}

#[test]
fn rotated_logs_are_separate_in_json_and_one_row_on_screen() {
    for binary in servers() {
        let server = Server::start(&binary);
        let mut terminal = server.fsynctop("--interval 100ms").in_terminal(120, 30);
        terminal.shows("files");
        let watch = watch_after_commits(&server, 50);
        server.sql("FLUSH LOCAL BINARY LOGS");
        let files = syncs_by_path(&assert_recovers(watch, &server, 50));
        let binlog = |number| files[&format!("{}/binlog.00000{number}", server.setup.datadir)];
        assert!((50..55).contains(&binlog(1)) && (100..105).contains(&binlog(2)), "{files:?}");
        let screen = terminal.shows("binlog.*");
        assert_eq!(screen.matches("binlog.").count(), 1, "{screen}");
    }
}

#[test]
fn counts_what_happened_while_it_was_suspended() {
    let server = Server::start(&any_server());
    let watch = server.fsynctop("--interval 1h").watch();
    signal(watch.pid(), Signal::STOP);
    server.insert(300);
    signal(watch.pid(), Signal::CONT);
    let summary = watch.summary();
    assert_eq!(
        (&summary["transactions"], &summary["roles"]["binlog"]["syncs"]),
        (&json!(300), &json!(300))
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_removes_the_load() {
    let server = Server::start(&any_server());
    let mut command =
        server.fsynctop("--load --yes --clients 2 --interval 100ms --format json").command();
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    wait_until("an interval with commits", || {
        let line: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        line["transactions"].as_u64() > Some(0)
    });
    drop(lines);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.lines().count()), (Some(0), 1), "{output:?}");
    assert!(!server.has_schema("fsynctop_load"));
}

#[test]
fn a_reader_that_stalls_loses_nothing() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let mut command = syncer.fsynctop("--interval 100ms --format json").command();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    // The first fills the pipe; the rest is several ringfuls, over more intervals than can queue.
    syncer.ask(json!(["churn", directory.root(), 1_500]));
    for _ in 0..40 {
        syncer.sync("/dev/null", 3_000);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    signal(child.id(), Signal::INT);
    let summary: Value = serde_json::from_str(&lines.last().unwrap().unwrap()).unwrap();
    assert_eq!((&summary["syncs"], &summary["lost_events"]), (&json!(123_000), &json!(0)));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_lost_terminal_stops_the_load_even_without_sighup() {
    let server = Server::start(&any_server());
    // setsid keeps the terminal's SIGHUP away, as sudo can.
    for wrapper in [&["env"][..], &["sh", "-c", r#"trap '' HUP; setsid "$0" "$@"; exit"#]] {
        let mut terminal =
            server.fsynctop("--load --yes --clients 2").under(wrapper).in_terminal(80, 24);
        terminal.until("commits", |screen| Terminal::tile(screen, "txn/s") > Some(0.0));
        terminal.hang_up();
        assert_eq!(terminal.wait(), Some(0));
        assert!(!server.has_schema("fsynctop_load"));
    }
}

#[test]
fn a_hundred_thousand_files_take_bounded_memory_and_keep_exact_totals() {
    let directory = scratch();
    let container = Container::new(&format!("mount -t tmpfs tmpfs {}", directory.root()));
    let mut syncer = Syncer::start(Some(&container));
    let mut watch = syncer.fsynctop("--interval 100ms").watch();
    let mut peaks = Vec::new();
    for batch in 0..100 {
        let root = format!("/proc/{}/root{}", syncer.pid(), directory.at(&batch.to_string()));
        std::fs::create_dir(root).unwrap();
        syncer.ask(json!(["churn", directory.at(&batch.to_string()), 1_000]));
        watch.until("the batch", |line| line["syncs"] != 0);
        peaks.push(peak_memory_kib(watch.pid()));
    }
    let summary = watch.summary();
    let files = syncs_by_path(&summary);
    assert_eq!((&summary["syncs"], &summary["lost_events"]), (&json!(199_900), &json!(0)));
    assert_eq!((files.len(), files.values().sum::<u64>()), (10_001, 199_900));
    assert!(files["null"] > 170_000);
    assert!(peaks[99] < peaks[19] * 1.25, "{peaks:?}");
}
