//! Pacing and sweeps.

use rig::*;

#[test]
fn a_rate_is_never_exceeded_and_shows_its_shortfall_above_capacity() {
    let server = Server::builder(&any_server()).on_slow_disk(|_| 2).start();
    // Unpaced, these clients would make over ten times as many.
    let paced = server.fsynctop("load --yes --clients 8 --rate 50 --duration 3").json();
    let summary = paced.last();
    let (committed, due) = (number(&summary["transactions"]), 50.0 * number(&summary["seconds"]));
    println!("{committed} transactions of {due:.1} that were due");
    // The first is due at once.
    assert!(committed <= due + 1.0 && committed > due / 2.0, "{summary}");
    // The machine may hold up the last few, so the warning is judged by the count.
    assert!(!paced.stderr.contains("short") || committed < 0.98 * due, "{}", paced.stderr);

    let overdriven = server.fsynctop("load --yes --clients 1 --rate 5000 --duration 2").json();
    let load = &overdriven.last()["load"];
    assert_contains(&overdriven.stderr, "short of 5,000 txn/s");
    assert_within(
        1.0,
        number(&load["shortfall"]),
        1.0 - number(&load["per_second"]) / 5_000.0,
        "shortfall",
    );
    // The last transaction was due almost at the start.
    assert!(number(&load["latency_us"]["max"]) > 1.7e6, "{load}");
}

#[test]
fn a_sweep_of_commit_sizes_counts_rows_syncs_and_spills() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 4).start();
        // One statement a commit: thousands of round trips would time the scheduler.
        let sweep =
            "sweep commit-size --yes --multi-row --values 1,256,4096,16384 --duration 500ms";
        let output = server.fsynctop(sweep).json();
        let steps = output.of_type("step");
        assert_eq!(steps.len(), 4);
        for (step, commit_size) in steps.iter().zip([1.0, 256.0, 4_096.0, 16_384.0]) {
            let transactions = number(&step["transactions"]);
            assert!(transactions > 0.0, "{step}");
            assert_eq!(number(&step["rows"]), transactions * commit_size, "{step}");
            // A row takes about 50 bytes, and the server's binlog cache holds 32 KiB.
            let spills = if commit_size >= 4_096.0 { transactions } else { 0.0 };
            assert_eq!(number(&step["binlog_cache_spills"]), spills, "{step}");
            assert_eq!(step["transactions_per_binlog_sync"], 1.0, "{step}");
        }
        assert_eq!(output.last()["binlog_cache_spills_from"], 4_096);

        let gain = number(&steps[1]["rows_per_second"]) / number(&steps[0]["rows_per_second"]);
        println!("256 rows a commit give {gain:.0} times the rows a second of one");
        assert!(gain > 10.0);
        assert!(!server.has_schema("fsynctop_load"));
    }
}

#[test]
fn a_sweep_of_clients_shows_progress_a_table_and_the_knee() {
    let server = Server::builder(&any_server()).on_slow_disk(|_| 20).start();
    // The disk holds one client to a quarter of this rate. 32 clients could make several times the
    // rate, so that there is nothing to gain from 64.
    let mut terminal = server
        .fsynctop("sweep clients --yes --values 1,32,64 --rate 100 --duration 2")
        .in_terminal(120, 40);
    terminal.shows("32 clients × 1 row");
    assert_eq!(terminal.wait(), Some(0));
    let screen = terminal.screen();
    for part in ["txn/sync", "← knee", "The knee is at 32 clients"] {
        assert_contains(&screen, part);
    }
}
