//! Authentication.

use rig::*;

pub fn over_tcp(server: &Server, host: &str, words: &str) -> Fsynctop {
    let files = if words.contains("--defaults-file") { "" } else { "--no-defaults" };
    fsynctop(&format!("{files} --no-ebpf --duration 100ms -h {host} -P {} {words}", server.port()))
}

#[test]
fn a_refused_login_leaves_the_tracing_and_is_not_retried() {
    for binary in servers() {
        let server = Server::start(&binary);
        let refused = |words: &str| server.fsynctop(words).args(["-u", "stranger", "-phunter2"]);
        refused("--no-ebpf").run().failed(1, &["login refused", "-u and -p"]);

        let attempts = server.client().status("Aborted_connects");
        let mut watch = refused("").watch();
        server.insert(100);
        for _ in 0..8 {
            watch.until("an interval", |_| true);
        }
        let output = watch.end_with(Signal::INT).succeeded();
        assert_eq!(
            (&output.last()["roles"]["binlog"]["syncs"], &output.last()["transactions"]),
            (&json!(100), &Value::Null)
        );
        assert_eq!(output.stderr.matches("login refused").count(), 1);
        assert!(!format!("{output:?}").contains("hunter2"));
        assert_eq!(server.client().status("Aborted_connects"), attempts + 1.0);
        refused("").in_terminal(80, 24).until("both", |screen| {
            screen.contains("login refused") && screen.contains("fsyncs/s")
        });
    }
}

#[test]
fn dash_p_alone_prompts_without_echo() {
    let server = Server::start(&any_server());
    server.sql("CREATE USER app@localhost IDENTIFIED BY 'hunter2'");
    let mut terminal = server.fsynctop("--no-ebpf -u app -p").in_terminal(80, 24);
    terminal.shows("Enter password");
    wait_until("echo is off", || !terminal.is_restored());
    terminal.press("hunter2\n");
    terminal.shows("txn per fsync");
    terminal.quit();
    assert!(!String::from_utf8_lossy(&terminal.raw).contains("hunter2"));
}

#[test]
#[ignore = "needs --full"]
fn caching_sha2_ed25519_and_socket_authentication() {
    let plugins = format!("--plugin-dir={}", path("FSYNCTOP_TEST_MARIADB_PLUGINS").display());
    let maria = Server::builder(&mariadb())
        .tcp()
        .option(plugins)
        .option("--plugin-load-add=auth_ed25519")
        .start();
    maria.sql("CREATE USER app IDENTIFIED VIA ed25519 USING PASSWORD('pw'); CREATE USER nobody@localhost IDENTIFIED VIA unix_socket");
    let oracle = Server::builder(&mysql()).tcp().option("--plugin-load-add=auth_socket.so").start();
    oracle.sql("CREATE USER app IDENTIFIED WITH caching_sha2_password BY 'pw'; CREATE USER nobody@localhost IDENTIFIED WITH auth_socket");
    for server in [maria, oracle] {
        let tool = |password| {
            over_tcp(&server, "127.0.0.1", "-u app --ssl-mode DISABLED").env("MYSQL_PWD", password)
        };
        tool("pw").run().succeeded();
        tool("other").run().failed(1, &["login refused"]);
        server.fsynctop("--duration 100ms").as_nobody("-all").run().succeeded();
        server.fsynctop("--no-ebpf -u nobody").run().failed(1, &["login refused"]);
    }
}
