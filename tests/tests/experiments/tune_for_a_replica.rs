//! `tune --goal replica`, on a replica that applies in parallel only what committed together.

use std::{
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use rig::*;

const RATE: f64 = 800.0;

/// By the rows that it lacks, since the server's own figure jumps about.
fn lag_seconds(source: &Server, replica: &Server) -> f64 {
    let last = |server: &Server| -> f64 {
        server.client().rows("SELECT COALESCE(MAX(id), 0) FROM test.t")[0][0].parse().unwrap()
    };
    (last(source) - last(replica)) / RATE
}

/// Its time depends on how long the tuner took, so only a replica that stands still fails.
fn drain(source: &Server, replica: &Server) {
    while let lag @ 0.3.. = lag_seconds(source, replica) {
        wait_until("the replica goes on", || lag_seconds(source, replica) < lag);
    }
}

fn time_to_catch_up(source: &Server, replica: &Server) -> Duration {
    let start = Instant::now();
    while lag_seconds(source, replica) > 0.3 {
        assert!(start.elapsed().as_secs() < 180, "the replica has not caught up");
        sleep(Duration::from_secs(1));
    }
    start.elapsed()
}

fn catches_up_on_the_advice(binary: &Path, other_cure: &str) {
    let source = Server::builder(binary).tcp().on_slow_disk(|_| 0).start();
    let replica = Server::builder(binary).tcp().option("--log-slave-updates").parallel_appliers(16);
    let replica = replica.option("--loose-slave-parallel-mode=conservative");
    let replica = replica.on_slow_disk(|_| 1).start();
    replica.replicate(&source);
    if replica.is_mariadb() {
        // It overlaps the commits of different groups, so it lags only when their statements are slow.
        replica
            .sql("CREATE TRIGGER test.cold BEFORE INSERT ON test.t FOR EACH ROW DO SLEEP(0.002)");
    }
    // It may read the replica, and change nothing there.
    let reading = if replica.is_mariadb() { "SLAVE MONITOR" } else { "REPLICATION CLIENT" };
    for (server, grant) in [(&source, "ALL"), (&replica, reading)] {
        server.sql(&format!("SET sql_log_bin = 0; CREATE USER tuner@localhost; GRANT {grant} ON *.* TO tuner@localhost"));
    }
    let statements = "INSERT INTO t (n) VALUES (?)";
    let traffic =
        Traffic { connections: 48, arrivals: Arrivals::Random(RATE), statements, rows: 9 };
    let clients = traffic.start(&source);
    wait_until("a lag", || lag_seconds(&source, &replica) >= 3.0);

    let words = format!("tune --yes -u tuner --goal replica --replica {}", replica.socket());
    let advice = source.fsynctop(&words).json().last();
    for tried in advice["candidates"].as_array().unwrap() {
        println!("{} {} {}", tried["settings"], tried["replica_speed"], tried["added_commit_us"]);
    }
    assert!(advice["outcome"] == "recommended" && advice["restored"] == true, "{advice}");
    assert_contains(advice["other_cure"].as_str().unwrap(), other_cure);
    assert!(number(&advice["challenger"]["added_commit_us"]) > 0.0, "{advice}");
    assert!(lag_seconds(&source, &replica) >= 3.0);

    for statement in advice["sql"].as_array().unwrap() {
        source.sql(statement.as_str().unwrap().trim_end_matches(';'));
    }
    // The backlog from before the advice would take minutes, so a fresh one takes its place.
    drop(clients);
    drain(&source, &replica);
    replica.sql("STOP SLAVE SQL_THREAD");
    let _clients = traffic.start(&source);
    sleep(Duration::from_secs(5));
    assert!(lag_seconds(&source, &replica) >= 3.0);
    replica.sql("START SLAVE SQL_THREAD");
    println!(
        "{:?} caught up in {:.0?}",
        source.group_commit(),
        time_to_catch_up(&source, &replica)
    );
}

#[test]
fn mysql_with_commit_order() {
    catches_up_on_the_advice(&server_of_version("8.0.33"), "WRITESET");
}

#[test]
fn mariadb_in_conservative_mode() {
    catches_up_on_the_advice(&mariadb(), "slave_parallel_mode=optimistic");
}
