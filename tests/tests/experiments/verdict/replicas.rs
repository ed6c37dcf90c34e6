//! A source that waits for its replica, and a replica that falls behind.

use std::process::Command;

use super::*;

#[test]
fn a_distant_semi_sync_replica_and_one_that_is_gone() {
    on_each_server_at_once(|binary| {
        let start = || Server::builder(binary).tcp().semi_sync().on_slow_disk(|_| 0).start();
        let (source, mut replica, link) = (start(), start(), Dial::default());
        replica.replicate_through(slow_link(source.port(), &link), &source);
        source.await_acknowledgements();
        let _load = source.inserters(4);
        for ms in [10, 50] {
            link.set(ms);
            let summary = assert_named(&source, IN_EVERY_MODE, "replica_ack");
            assert!(number(&summary["commits"]["replica_ack_us"]) > ms as f64 * 500.0, "{summary}");
        }
        let mut watch = source.fsynctop("").watch();
        replica.stop(Signal::KILL);
        let stalled = watch.until("a stall", |line| line["stalls"][0].is_object());
        assert_eq!(stalled["stalls"][0]["cause"], "replica_ack");
        assert_advises(&stalled, "a failover then loses");
    });
}

#[test]
fn a_serial_applier() {
    for binary in &servers() {
        let disk = Dial::default();
        let source = Server::builder(binary).tcp().on_slow_disk(|_| 0).start();
        let replica = Server::builder(binary).tcp().option("--log-slave-updates");
        let replica = replica.parallel_appliers(0).on_slow_disk(disk.for_logs()).start();
        replica.replicate(&source);
        disk.set(40);
        let _load = source.clients("--threads=4 --rate=400", "INSERT INTO t (n) VALUES (1)");
        replica
            .fsynctop("")
            .watch()
            .until("a lag", |line| line["replica"]["lag_seconds"].as_u64() > Some(2));
        for ms in [40, 8] {
            disk.set(ms);
            let summary = assert_named(&replica, IN_EVERY_MODE, "serial_apply");
            assert_advises(&summary, "_parallel_");
            assert_eq!(summary["replica"]["workers"], 1.0);
        }
        let mut watch = replica.fsynctop("").watch();
        watch.until("a growing lag", |line| line["replica"]["lag_trend"].as_f64() > Some(0.0));
        assert!(source.fsynctop("--duration 200ms").json().last()["replica"].is_null());
    }
}

#[test]
fn a_galera_node_that_cannot_keep_up() {
    let (port, disk) = (free_port(), Dial::default());
    let mut first = ServerBuilder::galera(port, None).start();
    let second = ServerBuilder::galera(free_port(), Some(port));
    // With the same data, it joins without a state transfer.
    first.stop(Signal::TERM);
    output_of(Command::new("cp").args(["-aT", &first.setup.datadir, &second.datadir]));
    let state = std::fs::read_to_string(format!("{}/grastate.dat", second.datadir)).unwrap();
    let value = |name| state.split_once(name).unwrap().1.split_whitespace().next().unwrap();
    for node in [&first.setup, &second] {
        node.directory.write("position", format!("{}:{}\n", value("uuid:"), value("seqno:")));
    }
    first.start_again();
    let _second = second.option("--log-slave-updates").on_slow_disk(disk.for_logs()).start();
    let _load = first.inserters(4);
    for ms in [10, 25] {
        disk.set(ms);
        let summary = assert_named(&first, IN_EVERY_MODE, "replica_ack");
        assert!(number(&summary["commits"]["flow_control_ratio"]) > 0.5);
    }
}
