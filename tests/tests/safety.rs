//! What watching sends is what the manual lists, and harms no busy server of any version.

use std::{thread, time::Duration};

use rig::*;

const READERS: usize = 3;
const TIME_FOR_A_STATEMENT: Duration = Duration::from_millis(300);

#[test]
fn watching_sends_only_what_the_manual_lists_on_each_version() {
    for binary in servers() {
        assert!(listings_used_on(&binary).is_subset(&listed_statements()));
    }
}

#[test]
fn every_statement_survives_several_readers_on_each_version() {
    for binary in servers() {
        // A replica, so that the statements about channels have one to look at.
        let source = Server::builder(&binary).tcp().gtids().start();
        let server = Server::builder(&binary).tcp().gtids().option("--log-slave-updates");
        let server = server.listing_metadata_locks().start();
        server.replicate(&source);
        let mut statements = sent_while_watching(&server);
        statements.extend(listed_statements());
        let mut client = server.client();
        statements.retain(|statement| client.succeeds(statement));
        assert!(statements.len() >= 12, "{statements:?}");

        source.sql("CREATE TABLE test.applied (n INT)");
        let script = "function event() c = c or sysbench.sql.driver():connect(); c:query('INSERT INTO applied VALUES (1)') end";
        let script = source.setup.directory.write("applied.lua", script);
        source.sysbench_without_table().run_in_background(&format!("{script} --rate=200"));
        under_load_and_churn(&server, || {
            for statement in &statements {
                let read = || {
                    let (mut client, started) = (server.client(), std::time::Instant::now());
                    while started.elapsed() < TIME_FOR_A_STATEMENT {
                        client.rows(statement);
                    }
                };
                thread::scope(|scope| {
                    for _ in 0..READERS {
                        scope.spawn(read);
                    }
                });
            }
        });
    }
}
