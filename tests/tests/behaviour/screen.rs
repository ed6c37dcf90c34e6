//! The live view in a pseudo-terminal.

use rig::*;

const DOWN: &str = "\x1b[B";

/// The roles in the table of files, from the top.
fn roles(screen: &str) -> Vec<&str> {
    let rows = screen.lines().skip_while(|line| !line.starts_with("│role")).skip(1);
    rows.map_while(|line| line.strip_prefix('│')?.split(' ').next().filter(|role| !role.is_empty()))
        .collect()
}

#[test]
fn shows_live_figures_and_obeys_keys() {
    for binary in servers() {
        let server = Server::start(&binary);
        let mut terminal =
            server.fsynctop("--clients 1 --rate 100 --interval 500ms").in_terminal(100, 30);
        let screen =
            terminal.until("an idle server", |screen| Terminal::tile(screen, "txn/s") == Some(0.0));
        for part in ["redo ✓ binlog ✓", &format!("pid {}", server.pid()), "lost 0"] {
            assert_contains(&screen, part);
        }
        assert!(!screen.lines().last().unwrap().contains("load"), "{screen}");
        terminal.press("2");
        terminal.shows(if server.is_mariadb() { "Binlog_commits" } else { "Binlog_cache_use" });
        terminal.press("1");

        terminal.press("l");
        terminal.shows("any replicas");
        terminal.press("n");
        terminal.until("no question", |screen| !screen.contains("any replicas"));
        assert!(!server.has_schema("fsynctop_load"));
        terminal.press("l");
        terminal.shows("any replicas");
        terminal.press("y");
        assert_contains(&terminal.shows("load: 1 client × 1 row"), "l load");
        terminal.press("wwwww");
        terminal.shows("window 1s");
        // Below this rate, rounding would show in the ratio.
        let screen = terminal.until("the load", |screen| {
            Terminal::tile(screen, "txn/s") > Some(40.0) && screen.contains("binlog 1.00")
        });
        let [transactions, syncs, ratio] = ["txn/s", "fsyncs/s", "txn per fsync"]
            .map(|title| Terminal::tile(&screen, title).unwrap());
        assert_within(4.0, ratio, transactions / syncs, "txn per fsync");
        assert_contains(&screen, " headroom ");

        terminal.press("++]");
        terminal.shows("load: 4 clients × 2 rows");
        // The clients, the load's own connection, the monitor's two and this one.
        wait_until("four clients", || server.client().status("Threads_connected") == 8.0);
        terminal.press("-[");
        terminal.shows("load: 2 clients × 1 row");

        terminal.press(" ");
        let paused = terminal.shows("PAUSED");
        let inserts = server.client().status("Com_insert");
        wait_until("more commits", || server.client().status("Com_insert") > inserts + 120.0);
        assert_eq!(terminal.screen(), paused);
        terminal.press("sss");
        assert_eq!(roles(&terminal.shows("role▲"))[..2], ["redo", "binlog"]);
        terminal.press(&format!("{DOWN}{DOWN}"));
        terminal.shows("latency: binlog.*");
        terminal.press("S");
        let reversed = terminal.shows("role▼");
        assert_eq!(roles(&reversed).last(), Some(&"redo"), "{reversed}");
        terminal.press("?");
        terminal.shows("committed write transaction");

        terminal.press("x l");
        // Until a quiet interval has shown, the last commit could still arrive after the reset.
        terminal.until("the stopped load", |screen| {
            screen.contains("load: off") && Terminal::tile(screen, "txn/s") == Some(0.0)
        });
        terminal.press("w");
        terminal.shows("window 10s");
        terminal.press("www");
        terminal.until("the whole run", |screen| {
            screen.contains("window all") && Terminal::tile(screen, "txn/s") > Some(10.0)
        });
        terminal.press("r");
        terminal.until("the reset", |screen| Terminal::tile(screen, "txn/s") == Some(0.0));

        server.sql("SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 2");
        terminal.press("2");
        terminal.shows("evidence");
        terminal.shows("redo ✗=2 binlog ✗=0");
        terminal.quit();
        assert!(!server.has_schema("fsynctop_load"));
    }
}

#[test]
fn no_size_panics() {
    let server = Server::start(&any_server());
    let mut terminal = server
        .fsynctop("--load --yes --clients 2 --rate 200 --interval 100ms")
        .in_terminal(250, 70);
    terminal.shows("binlog.*");
    for (keys, sign) in [
        ("", "history"),
        ("2", "layers"),
        ("5", "locked"),
        ("4", "slowest"),
        ("p", "history"),
        ("p", "files"),
        ("jcc?", "any key closes"),
    ] {
        terminal.press(keys);
        terminal.shows(sign);
        for columns in [1, 2, 3, 9, 14, 30, 72, 80, 120, 250] {
            for rows in [1, 2, 3, 6, 12, 19, 24, 33, 70] {
                terminal.resize(columns, rows);
            }
        }
    }
    terminal.press("x");
    terminal.quit();
    let mut tiny = server
        .fsynctop("--duration 300ms --interval 100ms")
        .under(&["sh", "-c", r#"stty rows 1 cols 1; exec "$0" "$@""#])
        .in_terminal(80, 24);
    assert_eq!(tiny.wait(), Some(0));
}

#[test]
fn the_terminal_is_restored_on_every_exit() {
    let syncer = Syncer::start(None);
    for ending in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::HUP)] {
        let mut terminal = syncer.fsynctop("").in_terminal(80, 24);
        terminal.shows("files");
        assert!(!terminal.is_restored());
        match ending {
            Some(ending) => signal(terminal.pid(), ending),
            None => terminal.press("\x03"),
        }
        assert_eq!(terminal.wait(), Some(0));
        assert!(terminal.is_restored());
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_fg() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let job_control = ["bash", "-mc", r#""$0" "$@"; echo suspended; read; fg"#];
    let mut terminal = syncer.fsynctop("--interval 100ms").under(&job_control).in_terminal(80, 24);
    terminal.shows("files");
    terminal.press("\x1a");
    terminal.shows("suspended");
    assert!(terminal.is_restored());
    syncer.sync(&directory.at("meanwhile"), 5);
    terminal.press("\n");
    assert_contains(&terminal.shows("meanwhile"), "txn per fsync");
    terminal.quit();
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let path = directory.at("a\x1b]0;owned\x07\u{9b}z");
    let mut terminal = syncer.fsynctop("--interval 100ms").in_terminal(200, 30);
    terminal.shows("files");
    let json = syncer.fsynctop("").watch();
    let mut text = syncer.fsynctop("--format text").in_terminal(200, 30);
    text.shows("fsyncs/s");
    syncer.sync(&path, 1);
    terminal.shows(r"a\u{1b}]0;owned\u{7}\u{9b}z");
    text.press("\x03");
    text.shows("owned");
    let json = json.end_with(Signal::INT);
    assert_eq!(syncs_by_path(&json.last())[&path], 1);
    for output in [&terminal.raw, &text.raw, json.stdout.as_bytes()] {
        let output = String::from_utf8_lossy(output);
        assert!(!output.contains("\x1b]") && !output.contains(['\x07', '\u{9b}']));
    }
}

#[test]
fn server_strings_are_text_too() {
    let server = Server::start(&any_server());
    let output =
        server.fsynctop("--no-ebpf").args(["-u", "a\x1b[2Jb"]).run().failed(1, &["login refused"]);
    assert!(!output.stderr.contains('\x1b'));
}

#[test]
fn without_a_locale_or_colour_it_stays_legible() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let mut terminal = syncer
        .fsynctop("--interval 100ms")
        .env("LANG", "")
        .env("NO_COLOR", "1")
        .in_terminal(80, 24);
    terminal.shows("files");
    syncer.sync(&directory.at("ib_logfile0"), 20);
    assert_contains(&terminal.shows("ib_logfile*"), "#");
    let output = String::from_utf8_lossy(&terminal.raw);
    assert!(output.is_ascii() && !output.contains("38;5;"), "{output}");
}

#[test]
fn a_terminal_without_a_size_gets_80_by_24_and_the_linux_console_plain_characters() {
    let replay = fsynctop("replay").args([fixture("tour-v1.fsr")]);
    let mut sizeless = replay
        .clone()
        .under(&["sh", "-c", r#"stty rows 0 cols 0; exec "$@""#, "sh"])
        .in_terminal(100, 30);
    let screen = sizeless.shows("txn per fsync");
    assert!(screen.lines().all(|line| line.trim_end().chars().count() <= 80), "{screen}");
    sizeless.quit();

    let mut console = replay.under(&["env", "TERM=linux"]).in_terminal(100, 30);
    console.shows("txn per fsync");
    console.quit();
    assert!(console.raw.is_ascii());
}
