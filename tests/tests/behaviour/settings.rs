//! Nothing left changed: by the tuner, or by the live view's panel.

use std::fs;

use rig::*;

/// Unlike any candidate's, in both variables.
const ORIGINAL: GroupCommit = GroupCommit { delay_us: 30, count: 3 };

fn tuned_server(binary: &std::path::Path) -> Server {
    let server = Server::start(binary);
    server.set_group_commit(ORIGINAL);
    server
}

/// A low rate makes the trials long.
const TUNE: &str = "tune --yes --clients 2 --rate 20 --budget 4m --format json";

/// It stays stopped, with a trial's setting in force.
fn freeze_in_a_trial(server: &Server, tuner: Fsynctop) -> Running {
    let tuner = tuner.spawn();
    wait_until("it stops in a trial", || {
        signal(tuner.pid(), Signal::CONT);
        wait_until("a trial's setting", || server.group_commit().count != ORIGINAL.count);
        signal(tuner.pid(), Signal::STOP);
        server.group_commit().count != ORIGINAL.count
    });
    tuner
}

/// A tuner in the middle of a trial.
fn start_tuner(server: &Server) -> Running {
    let tuner = server.fsynctop(TUNE).spawn();
    wait_until("a trial's setting", || server.group_commit().count != ORIGINAL.count);
    // Once the journal holds one value for each variable, the change is complete.
    wait_until("the journal", || {
        let text =
            journals(server).first().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let entry = serde_json::from_slice::<Value>(&text).unwrap_or_default();
        entry["variables"]
            .as_object()
            .is_some_and(|all| all.values().all(|variable| variable["ours"][1].is_null()))
    });
    tuner
}

fn journals(server: &Server) -> Vec<std::path::PathBuf> {
    let directory = fs::read_dir(server.setup.directory.at("home/.local/state/fsynctop"));
    let files = directory.into_iter().flatten().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some()).collect()
}

#[test]
fn each_signal_restores_the_originals() {
    for binary in servers() {
        let server = tuned_server(&binary);
        for ending in [Signal::INT, Signal::TERM, Signal::HUP] {
            let ended = start_tuner(&server).end_with(ending);
            let report = ended.failed(1, &["interrupted", "restored binlog_"]).last();
            assert!(report["finished"] == false && report["restored"] == true, "{report}");
            assert_eq!(report["outcome"], "inconclusive");
            assert_eq!(server.group_commit(), ORIGINAL);
            assert!(journals(&server).is_empty() && !server.has_schema("fsynctop_load"));
        }
    }
}

#[test]
fn after_kill_9_the_next_run_tells_and_restore_mends() {
    for binary in servers() {
        let server = tuned_server(&binary);
        start_tuner(&server).end_with(Signal::KILL);
        assert_ne!(server.group_commit(), ORIGINAL);
        assert_contains(&server.fsynctop("--duration 100ms").run().succeeded().stderr, "(was 3)");
        server.fsynctop("tune --yes").run().failed(1, &["still changed", "tune --restore"]);
        assert_contains(&server.fsynctop("tune --restore").run().succeeded().stdout, "to 3");
        assert_eq!(server.group_commit(), ORIGINAL);
        assert_eq!(
            server.fsynctop("tune --restore").run().succeeded().stdout,
            "nothing to restore"
        );
    }
}

/// Otherwise commits would for a moment wait longer than under either setting.
#[test]
fn restoring_shrinks_a_delay_first_and_grows_it_last() {
    let server = tuned_server(&any_server());
    start_tuner(&server).end_with(Signal::KILL);
    let path = journals(&server).remove(0);
    let mut journal: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    for (delay_us, first) in [(5_000, "from 5000 to 30"), (10, "from 8 to 3")] {
        for (name, variable) in journal["variables"].as_object_mut().unwrap() {
            variable["ours"] = json!([if name.ends_with("count") { 8 } else { delay_us }]);
        }
        fs::write(&path, journal.to_string()).unwrap();
        server.set_group_commit(GroupCommit { delay_us, count: 8 });
        let restored = server.fsynctop("tune --restore").json().last();
        assert_contains(restored["actions"][0].as_str().unwrap(), first);
        assert_eq!(server.group_commit(), ORIGINAL);
    }
}

#[test]
fn a_journal_of_format_1_is_restored() {
    let server = tuned_server(&any_server());
    start_tuner(&server).end_with(Signal::KILL);
    let path = journals(&server).remove(0);
    let written: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let names: Vec<_> = written["variables"].as_object().unwrap().keys().collect();
    let count = names.iter().find(|name| name.ends_with("count")).unwrap();
    let stored = fs::read_to_string(fixture("journal-v1.json"))
        .unwrap()
        .replace("binlog_commit_wait_count", count);
    fs::write(&path, stored.replace("1798180000", &written["server_started_unix"].to_string()))
        .unwrap();
    server.set_group_commit(GroupCommit { count: 8, ..ORIGINAL });
    server.fsynctop("tune --restore").run().succeeded();
    assert_eq!(server.group_commit(), GroupCommit { count: 5, ..ORIGINAL });
}

#[test]
#[ignore = "needs --full"]
fn a_journal_of_version_0_2_0_is_restored() {
    let server = tuned_server(&mariadb());
    start_tuner(&server).end_with(Signal::KILL);
    let path = journals(&server).remove(0);
    let [written, mut stored] = [path.clone(), fixture("0.2.0/journal.json")]
        .map(|path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap());
    stored["server_started_unix"] = written["server_started_unix"].clone();
    fs::write(&path, stored.to_string()).unwrap();
    server.set_group_commit(GroupCommit { count: 0, ..ORIGINAL });
    assert_contains(&server.fsynctop("tune --restore").run().succeeded().stdout, "from 0 to 3");
    assert_eq!(server.group_commit(), ORIGINAL);
}

#[test]
fn durability_that_a_killed_run_gave_up_is_noticed_and_restored() {
    let server = tuned_server(&any_server());
    start_tuner(&server).end_with(Signal::KILL);
    let path = journals(&server).remove(0);
    let mut journal: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    journal["variables"] = serde_json::json!({ "sync_binlog": { "original": 1, "ours": [0] } });
    fs::write(&path, journal.to_string()).unwrap();
    server.sql("SET GLOBAL sync_binlog = 0");
    server.fsynctop("tune --yes").run().failed(1, &["sync_binlog", "--restore"]);
    server.fsynctop("tune --restore").run().succeeded();
    assert_eq!(server.client().rows("SELECT @@sync_binlog")[0][0], "1");
}

#[test]
fn an_error_restores_them_over_a_new_connection() {
    let server = tuned_server(&any_server());
    let tuner = start_tuner(&server);
    // Frozen meanwhile, it cannot close a connection that is about to be killed.
    signal(tuner.pid(), Signal::STOP);
    server.kill_sessions_of("root");
    signal(tuner.pid(), Signal::CONT);
    tuner.wait().failed(1, &["the load stopped"]);
    assert_eq!(server.group_commit(), ORIGINAL);
    assert!(!server.has_schema("fsynctop_load"));
}

#[test]
fn someone_elses_value_is_left_alone_and_a_second_tuner_kept_out() {
    let server = tuned_server(&any_server());
    let tuner = start_tuner(&server);
    let elsewhere = scratch();
    let second = server.fsynctop("tune --yes --observe").env("HOME", &elsewhere.root());
    signal(tuner.pid(), Signal::STOP);
    second.run().failed(1, &["another fsynctop is changing"]);
    server.set_group_commit(GroupCommit { count: 77, ..server.group_commit() });
    signal(tuner.pid(), Signal::CONT);
    tuner.wait().failed(1, &["at 77, which someone else set"]);
    assert_eq!(server.group_commit(), GroupCommit { count: 77, ..ORIGINAL });
}

#[test]
fn nothing_is_set_without_consent_a_journal_a_privilege_or_a_binlog() {
    let server = tuned_server(&any_server());
    server.sql("CREATE USER app@localhost");
    server.fsynctop("tune").run().failed(1, &["--yes"]);
    let unwritable = server.fsynctop("tune --yes").env("FSYNCTOP_JOURNAL_DIR", "/dev/null/journal");
    unwritable.run().failed(1, &["cannot write the settings journal"]);
    server.fsynctop("tune --yes --observe -u app").run().failed(1, &["may not set", "GRANT"]);
    server.fsynctop("tune --yes --observe --budget 10s").run().failed(1, &["too little traffic"]);
    assert_eq!(server.group_commit(), ORIGINAL);
    assert!(journals(&server).is_empty());

    let unlogged = Server::builder(&any_server()).binlog(false).start();
    assert_contains(
        &unlogged.fsynctop("tune").run().succeeded().stdout,
        "without one the group-commit settings do nothing",
    );
}

#[test]
fn the_panel_asks_changes_compares_and_restores() {
    for binary in servers() {
        let server = Server::start(&binary);
        let original = server.group_commit();
        let open = || {
            let mut terminal =
                server.fsynctop("--load --yes --clients 1 --interval 200ms").in_terminal(100, 30);
            terminal.until("commits", |screen| screen.contains("last 3s"));
            terminal.press("5d");
            terminal.shows("Unlock the settings");
            assert_eq!(server.group_commit(), original);
            terminal.press("y");
            terminal.shows("o originals");
            terminal
        };
        let mut terminal = open();
        terminal.press("f");
        terminal.shows("only on the demo's own server");
        terminal.press("xdddddd");
        terminal.shows("╭ delay 5,000µs");
        assert_eq!(server.group_commit().delay_us, 5_000);
        let rates = |screen: &str| -> Vec<f64> {
            let row = screen
                .lines()
                .find_map(|line| line.split_once("││txn/s"))
                .map_or("", |(_, figures)| figures);
            row.split([' ', '│']).filter_map(|word| word.replace(',', "").parse().ok()).collect()
        };
        terminal.until("a slower after", |screen| matches!(rates(screen)[..], [before, after] if before > after && after < 200.0));
        terminal.until("a judgement", |screen| !screen.contains("too short to tell"));
        assert_contains(&terminal.screen(), "┊");
        server.sql("SET GLOBAL sync_binlog = 0");
        terminal.shows("╭ sync_binlog=0");
        terminal.quit();
        assert_eq!(server.group_commit(), original);
        assert_eq!(server.client().number("SELECT @@innodb_flush_log_at_trx_commit"), 1.0);

        let mut terminal = open();
        terminal.press("da");
        terminal.shows("stay after exit");
        terminal.press("x");
        terminal.quit();
        assert_eq!(server.group_commit().delay_us, 100);

        server.set_group_commit(original);
        let mut terminal = open();
        terminal.press("da");
        terminal.shows("stay after exit");
        terminal.press("xo");
        terminal.shows("╭ no delay");
        terminal.quit();
        assert_eq!(server.group_commit(), original);
    }
}

#[test]
fn the_demo_may_give_up_durability_under_a_warning() {
    let mut terminal =
        fsynctop("demo --clients 1 --server-binary").args([any_server()]).in_terminal(100, 30);
    terminal.shows("txn per fsync");
    terminal.press("5u");
    terminal.shows("Unlock");
    terminal.press("yfb");
    assert_contains(&terminal.shows("redo ✗=2 binlog ✗=0"), "a crash can lose commits");
    terminal.quit();
}

#[test]
fn the_panels_lock_outlasts_idleness_and_a_kill() {
    let server = Server::builder(&any_server()).option("--wait-timeout=2").start();
    let mut terminal = server.fsynctop("").in_terminal(100, 30);
    terminal.shows("txn per fsync");
    terminal.press("5u");
    terminal.shows("Unlock");
    terminal.press("yd");
    terminal.shows("╭ delay 100µs");
    std::thread::sleep(std::time::Duration::from_secs(3));
    let restore = || server.fsynctop("tune --restore").run().failed(1, &["another fsynctop"]);
    restore();

    let holder = || server.client().number("SELECT COALESCE(IS_USED_LOCK('fsynctop.settings'), 0)");
    let killed = holder();
    server.sql(&format!("KILL {killed}"));
    wait_until("the lock is taken again", || holder() > killed);
    restore();
    assert_eq!(server.group_commit().delay_us, 100);
}

#[test]
fn a_slow_login_does_not_void_the_journal() {
    let server = tuned_server(&any_server());
    start_tuner(&server).end_with(Signal::KILL);
    let slow = Proxy::rewriting(&server, |statement| {
        if statement.contains("UNIX_TIMESTAMP") {
            std::thread::sleep(std::time::Duration::from_secs(4));
        }
        statement.into()
    });
    slow.fsynctop("tune --restore")
        .env("HOME", &server.setup.directory.at("home"))
        .run()
        .succeeded();
    assert_eq!(server.group_commit(), ORIGINAL);
}

#[test]
fn observing_ends_with_the_traffic() {
    let server = Server::builder(&any_server()).on_slow_disk(|_| 4).start();
    // No delay is then a candidate, whatever the model says.
    server.set_group_commit(ORIGINAL);
    let traffic = server.inserters(8);
    let mut tuner = server.fsynctop("tune --yes --observe --budget 10m --format json").spawn();
    tuner.until("a candidate's trial", |line| line["phase"] == "screen");
    drop(traffic);
    let report = tuner.until("the report", |line| line["type"] == "recommendation");
    assert_contains(&report.to_string(), "the traffic stopped");
    assert!(report["outcome"] == "inconclusive" && report["restored"] == true, "{report}");
    tuner.wait().succeeded();
}

#[test]
fn a_failover_in_a_trial_names_the_server_that_is_left_changed() {
    let [first, second] = [(); 2].map(|()| tuned_server(&any_server()));
    let (sockets, choice) = ([first.socket(), second.socket()], Dial::default());
    let chosen = choice.clone();
    let forwarder = Proxy::forwarding(move || sockets[chosen.ms() as usize].clone());
    let home = first.setup.directory.make_directory("home");
    let tool = |words: &str| forwarder.fsynctop(words).env("HOME", &home);
    let tuner = freeze_in_a_trial(&first, tool(TUNE));
    choice.set(1);
    first.kill_sessions_of("root");
    signal(tuner.pid(), Signal::CONT);

    let left = format!("{}/ may still have binlog_", first.setup.datadir);
    let ended = tuner.wait().failed(1, &[&left, "fsynctop_load is left"]);
    assert!(ended.of_type("recommendation").iter().all(|report| report["restored"] == false));
    assert_ne!(first.group_commit(), ORIGINAL);
    tool("tune --restore").run().failed(1, &[&left]);
    first.fsynctop("tune --restore").run().succeeded();
    tool("tune --restore").run().succeeded();
    assert_eq!([first.group_commit(), second.group_commit()], [ORIGINAL; 2]);
}

#[test]
fn restoring_outlasts_a_server_that_has_no_room_for_a_while() {
    let server = tuned_server(&any_server());
    server.sql("CREATE USER app@localhost; GRANT ALL ON *.* TO app@localhost");
    let tuner = freeze_in_a_trial(&server, server.fsynctop(&format!("{TUNE} -u app")));
    server.kill_sessions_of("app");
    let mut root = server.client();
    // Those who may use the one reserved connection find it taken too.
    root.run("SET GLOBAL max_connections = 10");
    let crowd: Vec<_> = std::iter::from_fn(|| Client::connect(&server.socket())).collect();
    let refused = root.status("Connection_errors_max_connections");
    signal(tuner.pid(), Signal::CONT);
    wait_until("it has tried in vain", || {
        root.status("Connection_errors_max_connections") >= refused + 6.0
    });
    drop(crowd);
    tuner.wait().failed(1, &["restored binlog_"]);
    assert_eq!(server.group_commit(), ORIGINAL);
}

#[test]
#[ignore = "needs --full"]
fn the_tuner_never_switches_the_log_writer_threads() {
    let server = Server::builder(&mysql()).option("--innodb-log-writer-threads=ON").start();
    let output = server.fsynctop("tune --yes --budget 10s").json();
    assert!(!output.of_type("trial").is_empty() && !output.stdout.contains("writer_threads"));
    let source = "SELECT VARIABLE_SOURCE FROM performance_schema.variables_info \
                  WHERE VARIABLE_NAME = 'innodb_log_writer_threads'";
    assert_eq!(server.client().rows(source)[0][0], "COMMAND_LINE");
}

#[test]
fn a_replica_that_no_delay_can_help_gets_its_cure_and_no_trial() {
    let start = || Server::builder(&any_server()).tcp().parallel_appliers(0).start();
    let (source, replica) = (start(), start());
    let tune = || source.fsynctop(&format!("tune --goal replica --replica {}", replica.socket()));
    tune().run().failed(1, &["does not replicate from"]);
    replica.replicate(&source);
    let mut watch = replica.fsynctop("").watch();
    watch.until("it replicates", |line| line["replica"]["channels"][0]["state"] == "running");
    source.insert(1);
    wait_until("it applies", || !replica.client().rows("SELECT * FROM test.t").is_empty());
    let advice = tune().json().last();
    assert!(advice["outcome"] == "no_gain" && advice["trials"] == 0, "{advice}");
    assert_contains(advice["other_cure"].as_str().unwrap(), "to 8 or so");
}
