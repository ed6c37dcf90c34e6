//! Running for a long time with nobody there.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rig::*;

fn is_refused(line: &Value) -> bool {
    line["notices"].to_string().contains("login refused")
}

#[test]
fn an_account_that_was_locked_is_tried_again() {
    let (server, port) = (Server::start(&any_server()), free_port());
    server.sql("CREATE USER app@localhost");
    let mut watch = server.fsynctop(&format!("-u app --metrics-listen {port}")).watch();
    server.sql("ALTER USER app@localhost ACCOUNT LOCK");
    server.kill_sessions_of("app");
    let refusal = watch.until("the refusal", is_refused);
    assert!(!http_get(port, "/metrics").unwrap().contains("fsynctop_durable"));
    assert_contains(&refusal["notices"].to_string(), "ACCOUNT UNLOCK");
    server.sql("ALTER USER app@localhost ACCOUNT UNLOCK");
    watch.until("transactions", |line| line["transactions"].is_u64());
}

#[test]
fn a_service_tries_its_first_login_again() {
    let server = Server::start(&any_server());
    let mut watch = server.fsynctop(&format!("-u app --metrics-listen {}", free_port())).watch();
    assert!(is_refused(&watch.start));
    server.sql("CREATE USER app@localhost");
    watch.until("transactions", |line| line["transactions"].is_u64());
}

#[test]
fn a_service_waits_for_its_server_and_outlives_it() {
    let container = Container::new("true");
    let mut server = Server::builder(&any_server()).inside(&container).start();
    server.stop(Signal::TERM);
    let named = format!("-S {}", server.socket());
    let services = ["", &named, "--no-ebpf", "--no-sql"].map(|words| {
        let port = free_port();
        let words = format!("--no-defaults --interval 200ms --metrics-listen {port} {words}");
        (fsynctop(&words).inside(&container).spawn(), port, !words.contains("--no-ebpf"))
    });
    let await_each = |up: f64| {
        for &(_, port, is_traced) in &services {
            wait_until(&format!("fsynctop_up {up}"), || {
                let page = http_get(port, "/metrics").unwrap_or_default();
                let is_tracing = sample(&page, "fsynctop_tracing") == Some(1.0);
                sample(&page, "fsynctop_up") == Some(up) && is_tracing == (is_traced && up == 1.0)
            });
        }
    };
    await_each(0.0);
    server.start_again();
    await_each(1.0);
    server.stop(Signal::KILL);
    await_each(0.0);
    // As a restore from a backup does.
    let restore = r#"mv "$0" "$0.old" && cp -a "$0.old" "$0""#;
    let datadir = server.setup.datadir.trim_end_matches('/');
    output_of(std::process::Command::new("sh").args(["-c", restore, datadir]));
    server.start_again();
    await_each(1.0);
}

#[test]
fn a_service_begins_to_trace_once_a_login_has_shown_the_process() {
    let server = Server::builder(&any_server()).tcp().start();
    // Nothing but a login can tell who is behind this port.
    let port = slow_link(server.port(), &Dial::default());
    let words =
        format!("--no-defaults -u app -h 127.0.0.1 -P {port} --metrics-listen {}", free_port());
    let mut watch = fsynctop(&words).watch();
    assert_eq!(watch.start["mode"], "counters");
    server.sql("CREATE USER app@'127.0.0.1'; GRANT ALL ON *.* TO app@'127.0.0.1'");
    watch.until("tracing", |line| line["syncs_exact"] == true);
    watch.settle();
    server.insert(20);
    let binlog = format!("{}/binlog.000001", server.setup.datadir);
    assert_eq!(syncs_by_path(&watch.summary())[&binlog], 20);
}

#[test]
fn a_service_that_waits_ends_cleanly_and_leaves_no_recording() {
    let (directory, container) = (scratch(), Container::new("true"));
    let (socket, file, port) = (directory.at("none.sock"), directory.at("file"), free_port());
    let service = |flags: &str| {
        fsynctop(&format!(
            "--no-defaults -S {socket} --metrics-listen {port} --record {file} {flags}"
        ))
        .inside(&container)
    };
    let waiting = service("").spawn();
    waiting.says("waiting for the server");
    waiting.end_with(Signal::TERM).succeeded();
    service("--duration 100ms").run().failed(1, &["nothing listens", &socket]);
    assert!(directory.is_empty());
}

#[test]
fn the_metrics_tell_of_a_refused_login_and_of_a_fall_back_to_counters() {
    let (server, port) = (Server::start(&any_server()), free_port());
    let gauges = |tool: Fsynctop| {
        let mut watch = tool.args(["--metrics-listen", &port.to_string()]).watch();
        watch.until("an interval", |_| true);
        let page = http_get(port, "/metrics").unwrap();
        watch.summary();
        ["fsynctop_up", "fsynctop_tracing"].map(|name| sample(&page, name))
    };
    assert_eq!(gauges(server.fsynctop("-u stranger")), [Some(0.0), Some(1.0)]);
    assert_eq!(gauges(server.fsynctop("-u stranger --no-ebpf")), [Some(0.0), None]);
    server.sql("CREATE USER app@localhost");
    assert_eq!(gauges(server.fsynctop("-u app").as_nobody("-all")), [Some(1.0), Some(0.0)]);
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let mut watch = syncer.fsynctop("").under(&["nohup"]).watch();
    signal(watch.pid(), Signal::HUP);
    watch.settle();
    syncer.sync(&directory.at("file"), 5);
    assert_eq!(watch.summary()["syncs"], 5);
}

#[test]
fn a_panic_in_another_thread_ends_it_with_1_and_the_terminal_restored() {
    let (server, is_armed) = (Server::start(&any_server()), Arc::new(AtomicBool::new(false)));
    let armed = is_armed.clone();
    // The sum of these two overflows, which the tests' build checks.
    let proxy = Proxy::rewriting(&server, move |statement| {
        let is_spoilt = armed.load(Relaxed) && statement.starts_with("SHOW GLOBAL STATUS");
        let spoilt = "SELECT 'binlog_commits', '1' UNION SELECT 'binlog_cache_use', '1' \
                      UNION SELECT 'binlog_stmt_cache_use', '1' UNION SELECT 'com_xa_prepare', '1' \
                      UNION SELECT 'com_xa_rollback', '18446744073709551615'";
        if is_spoilt { spoilt } else { statement }.into()
    });
    let mut terminal = proxy.fsynctop("--interval 100ms").in_terminal(100, 30);
    terminal.shows("txn per fsync");
    is_armed.store(true, Relaxed);
    terminal.shows("internal error");
    assert_eq!(terminal.wait(), Some(1));
    assert!(terminal.is_restored() && terminal.screen().contains("panicked"));
}

#[test]
fn a_container_with_a_uid_of_its_own_is_followed_through_a_restart() {
    let container = Container::new("true");
    let mut server = Server::builder(&any_server()).as_nobody().inside(&container).start();
    let pid = server.pid();
    let unasked = fsynctop("--no-defaults --no-ebpf").inside(&container).run();
    let mut watches = [format!("--pid {pid}"), format!("-S /proc/{pid}/root{}", server.socket())]
        .map(|words| fsynctop(&format!("--no-defaults {words}")).watch());
    server.stop(Signal::KILL);
    server.start_again();
    for watch in &mut watches {
        watch.until("the successor", |line| {
            line["pid"] == server.pid() && line["transactions"] == 0
        });
    }
    unasked.failed(1, &["no credentials", "pass --pid"]);
}

#[test]
fn locked_memory_is_not_limited_by_the_unit_or_a_soft_limit() {
    assert_contains(
        &fs::read_to_string(packaging("fsynctop.service")).unwrap(),
        "LimitMEMLOCK=infinity",
    );
    let syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").under(&["prlimit", "--memlock=4096:"]).watch();
    let limits = fs::read_to_string(format!("/proc/{}/limits", watch.pid())).unwrap();
    let row: Vec<_> =
        limits.split_once("Max locked memory").unwrap().1.split_whitespace().collect();
    assert_eq!(row[0], row[1]);
}

#[test]
#[ignore = "needs --full"]
fn refused_logins_over_tcp_add_no_broken_handshakes() {
    let server = Server::builder(&mariadb()).tcp().option("--skip-ssl").start();
    server.sql("CREATE USER app");
    let words = format!("--no-defaults --no-ebpf -u app -h 127.0.0.1 -P {}", server.port());
    let mut watch = fsynctop(&words).watch();
    let mut root = server.client();
    let [broken, aborted] =
        ["Aborted_connects_preauth", "Aborted_connects"].map(|name| root.status(name));
    root.run("ALTER USER app ACCOUNT LOCK");
    server.kill_sessions_of("app");
    watch.until("the refusal", is_refused);
    wait_until("three refusals", || root.status("Aborted_connects") >= aborted + 3.0);
    assert_eq!(root.status("Aborted_connects_preauth"), broken);
}

#[test]
fn a_server_that_takes_connections_and_never_answers_is_tried_ever_more_seldom() {
    let (server, link) = (Server::builder(&any_server()).tcp().start(), Dial::default());
    let (port, log) = (slow_link(server.port(), &link), server.setup.directory.at("fsynctop.log"));
    let words = format!("--no-defaults --no-ebpf -h 127.0.0.1 -P {port} --log-file {log}");
    let _watch = fsynctop(&words).watch();
    link.set(600_000);
    server.kill_sessions_of("root");
    let pauses = || -> Vec<String> {
        let text = fs::read_to_string(&log).unwrap();
        let failures =
            text.lines().filter(|line| line.contains("no login") && line.contains("no answer"));
        failures.map(|line| line.rsplit('=').next().unwrap().into()).collect()
    };
    wait_until("two failed logins", || pauses().len() >= 2);
    assert_eq!(pauses()[..2], ["Some(2s)", "Some(4s)"]);
}
