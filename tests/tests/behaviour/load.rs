//! The load generator, and what it refuses.

use rig::*;

const SCHEMA: &str = "fsynctop_load";

/// On MySQL, a row counter would include the data dictionary's rows.
fn rows_written(server: &Server) -> f64 {
    if server.is_mariadb() {
        return server.client().status("Handler_write");
    }
    server.client().number(
        "SELECT SUM(SUM_ROWS_AFFECTED) FROM performance_schema.events_statements_summary_global_by_event_name \
         WHERE EVENT_NAME IN ('statement/com/Execute', 'statement/sql/insert')",
    )
}

#[test]
fn inserts_exactly_what_was_asked_and_leaves_nothing() {
    for binary in servers() {
        let server = Server::start(&binary);
        let mut client = server.client();
        for (flags, rows, statements) in [
            ("", 500, 500),
            ("--commit-size 7", 3_500, 3_500),
            ("--commit-size 7 --multi-row --row-bytes 900", 3_500, 500),
        ] {
            let (written, inserts) = (rows_written(&server), client.status("Com_insert"));
            let executions = client.status("Com_stmt_execute");
            let output = server
                .fsynctop(&format!("load --yes --clients 6 --transactions 500 {flags}"))
                .json();
            assert_contains(&output.stderr, "reach the binlog and any replicas");
            let summary = output.last();
            assert_eq!(
                (&summary["load"]["transactions"], &summary["load"]["rows"]),
                (&json!(500), &json!(rows))
            );
            assert_eq!(
                (&summary["transactions"], &summary["load"]["errors"]),
                (&json!(500), &json!(0))
            );
            assert_eq!(rows_written(&server) - written, f64::from(rows));
            // The other is the trial of the INSERT privilege.
            assert_eq!(client.status("Com_insert") - inserts, f64::from(statements + 1));
            assert!(client.status("Com_stmt_execute") - executions >= f64::from(statements));
            assert!(!server.has_schema(SCHEMA));
        }
    }
}

#[test]
fn asks_first() {
    let server = Server::start(&any_server());
    let logs = server.client().rows("SHOW BINARY LOGS");
    server.fsynctop("load").run().failed(1, &["--yes"]);
    server.fsynctop("--load").run().failed(1, &["--yes"]);
    let answer = |keys| {
        let mut terminal = server.fsynctop("load --transactions 10").in_terminal(200, 50);
        terminal.shows("any replicas");
        terminal.shows("[y/N]");
        terminal.press(keys);
        (terminal.wait(), terminal.screen())
    };
    assert_eq!(answer("\n").0, Some(1));
    assert_eq!(server.client().rows("SHOW BINARY LOGS"), logs);
    assert_contains(&answer("y\n").1, "10 transactions");
}

#[test]
fn refuses_before_writing_anything() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--max-connections=30").start();
        let load =
            |words: &str| server.fsynctop(&format!("load --yes --transactions 10 {words}")).run();
        server.sql(
            "CREATE DATABASE shop; CREATE TABLE shop.products (id INT); CREATE DATABASE vacant",
        );
        server.sql(
            "CREATE USER app@localhost; GRANT CREATE, INSERT ON fsynctop_load.* TO app@localhost",
        );
        let privilege = if server.is_mariadb() { "SLAVE MONITOR" } else { "REPLICATION CLIENT" };
        load("-u app").failed(1, &["whether the server is a replica", privilege]);
        server.sql(&format!("GRANT {privilege} ON *.* TO app@localhost"));

        let logs = server.client().rows("SHOW BINARY LOGS");
        load("-u app").failed(1, &["lacks DROP:"]);
        load("-u app --schema elsewhere").failed(1, &["lacks CREATE, INSERT, DROP:"]);
        load("--clients 40").failed(1, &["max_connections is 30"]);
        load("--schema shop").failed(1, &["not the load's own", "--schema"]);
        load("--schema vacant").failed(1, &["not the load's own"]);
        server.sql("SET GLOBAL read_only = ON");
        load("").failed(1, &["read_only"]);
        assert_eq!(server.client().rows("SHOW BINARY LOGS"), logs);

        server.sql("SET GLOBAL read_only = OFF; GRANT DROP ON fsynctop_load.* TO app@localhost");
        load("-u app").succeeded();
        load("--schema x`';DROP").succeeded();
        assert!(!server.has_schema("x`';DROP") && !server.has_schema(SCHEMA));
    }
}

#[test]
fn removes_only_what_it_made() {
    let server = Server::start(&any_server());
    let start = || server.fsynctop("load --yes --clients 2 --duration 10m").watch();
    let first = start();
    server.fsynctop("load --yes").run().failed(1, &["another load is using"]);
    first.end_with(Signal::KILL);
    wait_until("the killed load's sessions end", || {
        server.client().status("Threads_connected") == 1.0
    });
    assert!(server.has_schema(SCHEMA));

    let second = start();
    server.sql("CREATE TABLE fsynctop_load.precious (id INT)");
    second.end_with(Signal::TERM).failed(1, &["is left on the server", "someone else"]);
    assert_eq!(server.client().rows("SHOW TABLES FROM fsynctop_load"), [["precious"]]);
}

#[test]
fn stops_when_the_server_turns_read_only() {
    let server = Server::start(&any_server());
    let load = server.fsynctop("load --yes --clients 2 --duration 10m").watch();
    server.sql("SET GLOBAL read_only = ON");
    let output = load.wait().failed(1, &["the load stopped", "read_only", "is left on the server"]);
    assert_eq!(output.last()["type"], "summary");
}

#[test]
fn a_timed_run_bounds_its_table_and_leaves_out_the_warm_up() {
    let server = Server::start(&any_server());
    let written = rows_written(&server);
    let mut load = server
        .fsynctop("load --yes --clients 2 --duration 10m --warmup 300ms --max-rows 50")
        .watch();
    load.settle();
    wait_until("the table is emptied twice", || server.client().status("Com_truncate") >= 3.0);
    let measured = number(&load.summary()["load"]["rows"]);
    assert!(measured > 50.0 && rows_written(&server) - written > measured);
}

#[test]
fn a_timed_load_ends_although_its_output_is_blocked() {
    let server = Server::start(&any_server());
    let (_unread, mut output) = std::io::pipe().unwrap();
    // Leaves room for the start line only.
    rustix::pipe::fcntl_setpipe_size(&output, 4_096).unwrap();
    std::io::Write::write_all(&mut output, &[b' '; 2_048]).unwrap();
    let mut command = server
        .fsynctop("load --yes --clients 1 --duration 1 --interval 100ms --format json")
        .command();
    let mut load = command.stdout(output).spawn().unwrap();
    let mut client = server.client();
    wait_until("commits", || client.status("Com_insert") > 10.0);
    wait_until("no more commits", || {
        let before = client.status("Com_insert");
        std::thread::sleep(std::time::Duration::from_millis(500));
        client.status("Com_insert") == before
    });
    assert!(load.try_wait().unwrap().is_none());
    load.kill().unwrap();
    load.wait().unwrap();
}

#[test]
fn the_key_checks_again_and_survives_a_restart() {
    let mut server = Server::start(&any_server());
    let mut terminal =
        server.fsynctop("--load --yes --clients 1 --interval 100ms").in_terminal(100, 30);
    terminal.shows("load: 1 client");
    terminal.press("l");
    terminal.shows("load: off");
    server.sql("SET GLOBAL read_only = ON");
    let inserts = server.client().status("Com_insert");
    terminal.press("l");
    terminal.shows("the server is read_only");
    assert_eq!(server.client().status("Com_insert"), inserts);

    server.stop(Signal::TERM);
    server.start_again();
    terminal.press("xl");
    terminal.shows("load: 1 client");
    terminal.quit();
    assert!(!server.has_schema(SCHEMA));
}

#[test]
fn the_limit_on_transactions_holds_through_every_key() {
    let server = Server::start(&any_server());
    let before = rows_written(&server);
    let flags = "--load --yes --clients 1 --rate 60 --transactions 300 --interval 100ms";
    let mut terminal = server.fsynctop(flags).in_terminal(120, 30);
    for (keys, then) in
        [("", "load: 1 client"), ("+", "load: 2 clients"), ("l", "load: off"), ("l", "load: 2")]
    {
        terminal.press(keys);
        terminal.shows(then);
    }
    terminal.shows("load: off");
    terminal.press("l");
    terminal.shows("--transactions allows");
    assert_eq!(rows_written(&server) - before, 300.0);
}

#[test]
fn clean_up_gives_way_to_another_sessions_lock_and_the_next_run_takes_over() {
    let waiting =
        "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE LIKE 'Waiting for%lock'";
    for binary in servers() {
        let server = Server::start(&binary);
        for lock in
            ["BEGIN; SELECT 1 FROM fsynctop_load.products LIMIT 1", "FLUSH TABLES WITH READ LOCK"]
        {
            let load = server.fsynctop("load --yes --clients 2 --duration 10m").watch();
            let mut holder = server.client();
            holder.run(lock);
            load.end_with(Signal::INT).failed(1, &["another session's lock", "takes it over"]);
            assert_eq!(server.client().number(waiting), 0.0);
            drop(holder);
            server.fsynctop("load --yes --transactions 10").json();
            assert!(!server.has_schema(SCHEMA));
        }
        // As a run leaves it that is killed between its two CREATE statements.
        server.sql("CREATE DATABASE fsynctop_load");
        server.fsynctop("load --yes --transactions 10").json();
    }
}

#[test]
fn emptying_the_table_waits_for_the_loads_own_long_transactions() {
    let is_slow = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let slowed = is_slow.clone();
    let order = std::sync::atomic::Ordering::Relaxed;
    let latency =
        move |path: &str| if slowed.load(order) && path.contains("binlog.0") { 3_500 } else { 0 };
    let server = Server::builder(&any_server()).on_slow_disk(latency).start();
    let load = server.fsynctop("load --yes --clients 1 --duration 10m --max-rows 1").watch();
    let mut client = server.client();
    is_slow.store(true, order);
    let truncated = client.status("Com_truncate");
    wait_until("the table is emptied twice", || client.status("Com_truncate") >= truncated + 2.0);
    is_slow.store(false, order);
    load.summary();
}
