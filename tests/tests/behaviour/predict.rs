//! `fsynctop predict` on a live server. How near it comes is for the unit tests and the benchmark.

use rig::*;

#[test]
fn an_idle_server_gets_a_refusal_and_an_account_that_only_reads_will_do() {
    let server = Server::start(&any_server());
    server.sql("CREATE USER reader@localhost; GRANT PROCESS ON *.* TO reader@localhost");
    let predicted = server.fsynctop("predict -u reader --format json --duration 1").run();
    let line = predicted.failed(1, &["too few commits", "watch for longer"]).last();
    assert!(line["then"].is_null() && line["refused"].is_string(), "{line}");
}
