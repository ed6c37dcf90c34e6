//! `fsynctop predict` on a live server, where the answer follows from arithmetic.

use rig::*;

#[test]
fn it_finds_the_clients_and_gives_a_lone_ones_rate() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--loose-innodb-log-writer-threads=OFF");
        let server = server.on_slow_disk(|_| 5).start();
        let _clients = server.inserters(12);
        let line = server.fsynctop("predict --clients 1 --sync-latency 20ms").json().last();
        assert_eq!(line["now"]["clients"], 12, "{line}");
        // It waits for one sync of each log.
        assert_within(10.0, number(&line["then"]["transactions_per_second"]), 25.0, "txn/s");
    }
}

#[test]
fn a_hot_row_gets_a_refusal() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 2).start();
        server.sql("INSERT INTO test.t VALUES (1, 0)");
        let _clients = server.clients("--threads=12", "UPDATE t SET n = n + 1 WHERE id = 1");
        server.fsynctop("predict").run().failed(1, &["row locks set the pace"]);
    }
}
