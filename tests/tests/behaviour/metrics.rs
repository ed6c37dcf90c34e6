//! `--metrics-listen`, the alert rules and the systemd unit.

use std::{fs, io::Write, net::TcpStream, process::Command};

use rig::*;

#[test]
fn serves_on_loopback_and_drops_what_becomes_unknown() {
    let (mut server, port) = (Server::start(&any_server()), free_port());
    let mut watch = server.fsynctop(&format!("--metrics-listen {port}")).watch();
    assert!(TcpStream::connect(("127.0.0.2", port)).is_err());
    server
        .fsynctop(&format!("--metrics-listen {port}"))
        .run()
        .failed(1, &["--metrics-listen", "in use"]);
    let _silent = TcpStream::connect(("127.0.0.1", port)).unwrap();
    // The listener may hang up on this rubbish before all of it is written.
    let _ = TcpStream::connect(("127.0.0.1", port)).unwrap().write_all(&[0xff; 100_000]);

    server.insert(40);
    watch.settle();
    let page = http_get(port, "/metrics").unwrap();
    for series in [
        "transactions_total",
        r#"syncs_total{role="binlog"}"#,
        r#"sync_duration_seconds_count{role="binlog"}"#,
    ] {
        assert_eq!(sample(&page, &format!("fsynctop_{series}")), Some(40.0), "{page}");
    }
    assert!(!page.contains(&server.setup.datadir));
    assert_eq!(sample(&page, r#"fsynctop_durable{log="redo"}"#), Some(1.0));

    server.stop(Signal::KILL);
    watch.until("the gap", |line| line["syncs"].is_null());
    let page = http_get(port, "/metrics").unwrap();
    assert!(
        !page.contains("transactions_total")
            && sample(&page, "fsynctop_gap_seconds_total") > Some(0.0)
    );
    assert!(!page.contains("durable") && !page.contains("fsynctop_commit_delay"), "{page}");
    assert_eq!(sample(&page, r#"fsynctop_verdict{cause="unclear"}"#), Some(1.0));
}

#[test]
fn idle_connections_do_not_hold_up_a_scrape() {
    let (syncer, port) = (Syncer::start(None), free_port());
    let _watch = syncer.fsynctop(&format!("--metrics-listen {port}")).watch();
    let idle: Vec<_> = (0..100).map(|_| TcpStream::connect(("127.0.0.1", port)).unwrap()).collect();
    assert_contains(&http_get(port, "/metrics").unwrap(), "fsynctop_info");

    // A scrape that had waited for the idle ones to time out would find the 64th closed too.
    idle[63].set_nonblocking(true).unwrap();
    assert_eq!(idle[63].peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs --full"]
fn promtool_accepts_the_metrics_and_passes_the_rules_tests() {
    let promtool = || Command::new(path("FSYNCTOP_TEST_PROMTOOL"));
    let [source, server] = [(); 2].map(|()| Server::builder(&any_server()).tcp().start());
    server.replicate(&source);
    let (port, directory) = (free_port(), scratch());
    let words = format!("--metrics-listen {port} --record {}", directory.at("recording"));
    let mut watch = server.fsynctop(&words).watch();
    server.insert(40);
    watch.settle();
    let page = http_get(port, "/metrics").unwrap();
    output_of(
        promtool()
            .args(["check", "metrics"])
            .stdin(fs::File::open(directory.write("page", &page)).unwrap()),
    );
    output_of(promtool().args(["test", "rules"]).arg(packaging("alerts.test.yml")));

    let rules = fs::read_to_string(packaging("alerts.yml")).unwrap();
    let words = rules.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let names =
        std::collections::BTreeSet::from_iter(words.filter(|word| word.starts_with("fsynctop_")));
    assert_eq!(names.len(), 12);
    for name in names {
        assert_contains(&page, &format!("# TYPE {name} "));
    }
}

#[test]
fn the_units_command_works_with_the_units_capabilities() {
    let unit = fs::read_to_string(packaging("fsynctop.service")).unwrap();
    let setting = |name: &str| unit.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let capabilities =
        setting("AmbientCapabilities=").to_lowercase().replace("cap_", "+").replace(' ', ",");
    let port = free_port();
    let words = setting("ExecStart=/usr/bin/fsynctop")
        .replace("${LISTEN}", &port.to_string())
        .replace("$OPTIONS", "");

    let container = Container::with_tracefs();
    let server = Server::builder(&any_server()).inside(&container).start();
    server.sql("CREATE USER fsynctop@localhost");
    let _service = fsynctop(&words).inside(&container).as_nobody(&capabilities).spawn();
    wait_until("traced syncs", || {
        server.insert(1);
        let page = http_get(port, "/metrics").unwrap_or_default();
        sample(&page, r#"fsynctop_sync_duration_seconds_count{role="redo"}"#) > Some(0.0)
    });
}
