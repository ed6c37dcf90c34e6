//! The statements that the manual lists, and those that a server has been sent.

use std::{collections::BTreeSet, path::Path};

use crate::{Client, Server, on_one_line};

pub fn listed_statements() -> BTreeSet<String> {
    let blocks = include_str!("../../docs/internals/statements.md").split("```sql").skip(1);
    let statements = blocks.flat_map(|block| block.split_once("```").unwrap().0.split(';'));
    statements.map(on_one_line).filter(|statement| !statement.is_empty()).collect()
}

/// The entry of the manual that covers a statement: itself, or a longer list of variables.
fn listing_of(statement: &str) -> Option<String> {
    fn variables(statement: &str) -> Option<BTreeSet<&str>> {
        let list = statement.strip_prefix("SELECT ")?.split(", ");
        list.map(|variable| variable.strip_prefix("@@GLOBAL.")).collect()
    }
    let covers = |listed: &String| match (variables(statement), variables(listed)) {
        (Some(sent), Some(allowed)) => sent.is_subset(&allowed),
        _ => listed == statement,
    };
    listed_statements().into_iter().find(covers)
}

fn while_a_lock_is_awaited([holder, waiter]: &mut [Client; 2], lock: &str, work: impl FnOnce()) {
    holder.run(lock);
    std::thread::scope(|scope| {
        scope.spawn(move || waiter.run("UPDATE test.t SET n = 2"));
        work();
        holder.run("UNLOCK TABLES; ROLLBACK");
    });
}

/// By its general log, what a server with TCP is sent in every way of watching.
pub fn sent_while_watching(server: &Server) -> BTreeSet<String> {
    let (log, port) = (server.setup.directory.at("general.log"), server.port());
    let mut root = server.client();
    root.run("CREATE USER few@localhost; GRANT SELECT ON performance_schema.* TO few@localhost");
    let (mut unlogged, mut reader) = ([server.client(), server.client()], server.client());
    for client in unlogged.iter_mut().chain([&mut reader]) {
        client.run("SET sql_log_off = 1");
    }
    root.run(&format!(
        "SET sql_log_off = 1, GLOBAL general_log_file = '{log}', GLOBAL general_log = 1"
    ));
    for words in ["", "--no-ebpf", "-u few"] {
        server.fsynctop(&format!("--duration 300ms --interval 100ms {words}")).json();
    }
    for port in [port, crate::slow_link(port, &crate::Dial::default())] {
        crate::fsynctop(&format!("--no-defaults --duration 100ms -h 127.0.0.1 -P {port}")).json();
    }
    server.fsynctop("doctor").json();
    let mut terminal = server.fsynctop("").in_terminal(100, 30);
    terminal.shows("txn per fsync");
    terminal.press("25");
    terminal.shows("settings: locked");
    terminal.quit();
    for lock in ["LOCK TABLES test.t WRITE", "BEGIN; INSERT INTO test.t (n) VALUES (1)"] {
        // With a second suspect, MySQL 9 asks InnoDB for the blocker.
        if lock.starts_with("BEGIN") {
            reader.run("BEGIN; SELECT * FROM test.t");
        }
        while_a_lock_is_awaited(&mut unlogged, lock, || {
            let mut watch = server.fsynctop("--interval 100ms").watch();
            let mut seen = 0;
            watch.until("a waiter in several intervals", |line| {
                let waiters =
                    ["server_lock_waiters", "row_lock_waiters"].map(|it| &line["commits"][it]);
                seen += u32::from(waiters.iter().any(|waiters| waiters.as_f64() > Some(0.0)));
                // A name takes the statements of an inspection.
                seen >= 3 && !line["verdict"]["who"].is_null() || seen == 30
            });
        });
    }
    root.run("SET GLOBAL general_log = 0");

    // An entry is a time, an id with a command, and an argument, between tabs.
    let log = std::fs::read_to_string(log).unwrap();
    let statement = |line: &str| {
        let (before, text) = line.rsplit_once('\t')?;
        let is_login = [" Connect", " Quit", "Command"].iter().any(|end| before.ends_with(end));
        (!is_login).then(|| text.to_owned())
    };
    log.lines().filter_map(statement).collect()
}

/// The entries of the manual that watching this server uses. Fails on any other statement.
pub fn listings_used_on(binary: &Path) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    for has_binlog in [true, false] {
        let server = Server::builder(binary).tcp().gtids().binlog(has_binlog);
        let has_plugin = has_binlog && !crate::is_mariadb(binary);
        let server = server.options(has_plugin.then_some("--plugin-load-add=group_replication.so"));
        let sent = sent_while_watching(&server.start());
        assert!(sent.len() > 5, "{sent:?}");
        for statement in sent {
            used.insert(listing_of(&statement).unwrap_or_else(|| panic!("unlisted: {statement}")));
        }
    }
    used
}
