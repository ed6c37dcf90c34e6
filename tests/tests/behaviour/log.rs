//! The diagnostic log.

use std::{fs, os::unix::fs::MetadataExt};

use rig::*;

fn logging(tool: Fsynctop, file: &str, filter: &str) -> Fsynctop {
    tool.args(["--log-file", file]).env("RUST_LOG", filter)
}

#[test]
fn it_tells_what_was_found_chosen_refused_and_retried() {
    let (mut server, directory) = (Server::start(&any_server()), scratch());
    let (file, first_pid) = (directory.at("log"), server.pid());
    let mut watch = logging(server.fsynctop(""), &file, "").watch();
    let counter = watch.settle()["transactions_source"].clone();
    server.stop(Signal::KILL);
    wait_until("a failed login", || fs::read_to_string(&file).unwrap().contains("no login"));
    server.start_again();
    watch.until("the counters", |line| line["pid"] == server.pid() && line["transactions"] == 0);
    let output = watch.end_with(Signal::INT).succeeded();

    let log = fs::read_to_string(&file).unwrap();
    for part in [
        &format!("chose a login endpoint={}", server.socket()),
        &format!("proven_pid={first_pid}"),
        "attached the probe",
        &format!("chose a transaction counter counter={counter}"),
        "next_try_in=Some(500ms)",
        &format!("changed: restart, pid {}", server.pid()),
        "a signal asks to finish",
    ] {
        assert_contains(&log, part);
    }
    assert!(!log.contains("TRACE") && !output.stderr.contains("INFO"), "{log}{output:?}");
}

#[test]
fn no_password_is_logged_at_any_level() {
    let (server, directory) = (Server::start(&any_server()), scratch());
    server.sql("CREATE USER app@localhost IDENTIFIED BY 'hunter2'");
    let file = directory.at("log");
    let watch = |words: &str| {
        let words = format!("--no-ebpf --duration 100ms -S {} -u app {words}", server.socket());
        logging(fsynctop(&words), &file, "trace")
    };
    let from_file = |contents: &str| {
        watch(&format!("--defaults-file {}", directory.write("my.cnf", contents))).run()
    };
    watch("--no-defaults -phunter2").run().succeeded();
    watch("--no-defaults").env("MYSQL_PWD", "hunter2").run().succeeded();
    from_file("[client]\npassword=hunter2").succeeded();
    watch("--no-defaults -phunter22").run().failed(1, &["login refused"]);
    from_file("password=hunter2").failed(1, &["line 1"]);

    let log = fs::read_to_string(&file).unwrap();
    assert_eq!(log.matches("has_password=true").count(), 4, "{log}");
    assert!(log.contains("TRACE") && log.contains("login refused") && !log.contains("hunter"));
}

#[test]
fn it_is_filtered_and_private_and_holds_foreign_text_as_text() {
    let directory = scratch();
    chmod(directory.root(), 0o777);
    let file = directory.at("log");
    let replay = fsynctop("replay").args(["/absent\x1b[2J\u{202e}\n2026 INFO forged"]);
    logging(replay.behind_sudo(), &file, "error").run().failed(1, &["cannot replay"]);

    let log = fs::read_to_string(&file).unwrap();
    let [event, continued] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(event.contains("ERROR") && continued.starts_with("    2026 INFO forged"), "{log}");
    assert!(!log.contains(['\x1b', '\u{202e}']), "{log:?}");
    let metadata = fs::metadata(&file).unwrap();
    assert_eq!((metadata.uid(), metadata.mode() & 0o777), (NOBODY, 0o600));
}

#[test]
fn a_bad_place_or_filter_is_refused_with_the_remedy() {
    let directory = scratch();
    let completions = || fsynctop("completions bash");
    logging(completions(), &directory.at("absent/log"), "").run().failed(1, &["--log-file"]);
    for filter in ["a=b=c", "warning", "other=debug"] {
        logging(completions(), &directory.at("log"), filter).run().failed(1, &[filter, "try info"]);
    }
    logging(completions(), "/dev/stdout", "").in_terminal(80, 24).shows("is a terminal");
    assert!(directory.is_empty());
    let output = logging(completions(), "/dev/full", "").run().succeeded();
    assert_contains(&output.stderr, "the log is incomplete: No space left");
}

/// The probe is made to call a helper that no kernel has, which the verifier refuses.
#[test]
fn it_holds_the_verifiers_whole_log() {
    const CALL_KTIME_GET_NS: [u8; 8] = [0x85, 0, 0, 0, 5, 0, 0, 0];
    let object = include_bytes!("../../../monitor/src/trace/probe.bpf.o");
    let mut binary = fs::read(path("FSYNCTOP_TEST_BINARY")).unwrap();
    let start = binary.windows(object.len()).position(|bytes| bytes == object).unwrap();
    for instruction in binary[start..start + object.len()].as_chunks_mut().0 {
        if *instruction == CALL_KTIME_GET_NS {
            instruction[5] = 0x7f;
        }
    }
    let directory = scratch();
    let (file, broken) = (directory.at("log"), directory.at("broken"));
    // Another program writes it, so that no child of ours inherits it open for writing.
    output_of(
        std::process::Command::new("install").args([&directory.write("bytes", binary), &broken]),
    );

    let syncer = Syncer::start(None);
    let watch = program(broken.as_ref()).args(["--no-sql", "--pid", &syncer.pid().to_string()]);
    let output = logging(watch, &file, "error").run().failed(1, &["refused the probe"]);
    let log = fs::read_to_string(&file).unwrap();
    for part in [" 0: (", " 1: (", "invalid func unknown#32517", "processed "] {
        assert_contains(&log, part);
    }
    assert!(!output.stderr.contains(" 0: ("), "{output:?}");
}
