//! A real server on this kernel. It is slow to start here, so one test does all.

use std::{fs, process::Command};

use rig::*;

use super::{Changed, PARANOIA, has_fentry};

const PORT: u16 = 9419;

#[test]
fn the_commit_probes_and_the_shipped_unit_trace_it() {
    let server = Server::start(&mariadb());
    commit_probes_count_and_leave(&server);

    let manual = include_str!("../../../../docs/production.md").split_once("-- MariaDB\n");
    let grant = manual.unwrap().1.lines().next().unwrap().trim_end_matches(';');
    server.sql(&format!("CREATE USER fsynctop@localhost IDENTIFIED VIA unix_socket; {grant}"));
    fs::write("/etc/default/fsynctop", "OPTIONS=--record-dir /var/lib/fsynctop").unwrap();
    assert_eq!(fs::read_to_string(PARANOIA).unwrap(), "3\n", "Debian's own setting");
    let _lowered = (!has_fentry()).then(|| {
        assert_contains(&restart_service(), r#"mode="counters""#);
        wait_until("the remedy is logged", || {
            let journal = output_of(Command::new("journalctl").arg("--unit=fsynctop"));
            journal.contains("kernel.perf_event_paranoid is 3, which overrides CAP_PERFMON")
        });
        Changed::to(PARANOIA, "2", "3").unwrap()
    });
    the_service_counts_and_records(&server);
}

fn commit_probes_count_and_leave(server: &Server) {
    let watch = server.fsynctop("--deep").watch();
    assert_eq!(watch.start["deep"], true, "{}", watch.start);
    assert!(breakpoints(server.pid()) >= 9);
    server.insert(50);
    let summary = watch.summary();
    let path = &summary["commit_path"];
    assert!(path["commits"] == 50 && path["timed"] == 50 && path["exact"] == true, "{summary}");
    assert_eq!(summary["roles"]["binlog"]["syncs"], 50);
    assert_eq!(breakpoints(server.pid()), 0);
    // An exit that races with the detaching leaves one behind only now and then.
    for _ in 0..10 {
        server.fsynctop("--deep").watch().summary();
        assert_eq!(breakpoints(server.pid()), 0);
    }
}

fn the_service_counts_and_records(server: &Server) {
    assert_contains(&restart_service(), r#"mode="ebpf""#);
    server.insert(30);
    wait_until("the service has counted", || {
        let page = http_get(PORT, "/metrics").unwrap();
        ["fsynctop_transactions_total", r#"fsynctop_syncs_total{role="binlog"}"#]
            .iter()
            .all(|series| sample(&page, series) == Some(30.0))
    });
    output_of(Command::new("systemctl").args(["stop", "fsynctop"]));
    assert_eq!(fsynctop("replay /var/lib/fsynctop").json().last()["transactions"], 30);
}

/// Returns its first page with a count of transactions.
fn restart_service() -> String {
    output_of(Command::new("systemctl").args(["restart", "fsynctop"]));
    let mut page = String::new();
    wait_until("the service serves", || {
        page = http_get(PORT, "/metrics").unwrap_or_default();
        sample(&page, "fsynctop_transactions_total").is_some()
    });
    page
}
