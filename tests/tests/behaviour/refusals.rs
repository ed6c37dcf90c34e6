//! Plugins and limits: each login works, or gets the remedy that fits.

use std::{
    io,
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    thread,
};

use rig::*;

fn log_in(server: &Server, words: &str) -> Fsynctop {
    server.fsynctop(&format!("--no-ebpf --duration 100ms {words}"))
}

#[test]
#[ignore = "needs --full"]
fn a_parsec_account_logs_in() {
    let binary = server_of_version("11.8");
    let plugins = base_directory(&binary).join("lib/mysql/plugin");
    let server = Server::builder(&binary).option(format!("--plugin-dir={}", plugins.display()));
    let server = server.option("--plugin-load-add=auth_parsec").start();
    server.sql("CREATE USER app@localhost IDENTIFIED VIA parsec USING PASSWORD('pw')");
    log_in(&server, "-u app").env("MYSQL_PWD", "pw").run().succeeded();
    log_in(&server, "-u app").env("MYSQL_PWD", "other").run().failed(1, &["login refused"]);
    log_in(&server, "-u app").run().failed(1, &["login refused", "no password"]);

    let (socket, logins) = (server.socket(), Arc::new(AtomicU32::new(0)));
    let counted = logins.clone();
    let first_challenge_ends_in_zero = Proxy::serving(move |mut client| {
        let mut server = UnixStream::connect(&socket)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
        loop {
            let mut packet = Packet::read(&mut server)?;
            if packet.payload.starts_with(b"\xfeparsec") && counted.fetch_add(1, SeqCst) == 0 {
                *packet.payload.last_mut().unwrap() = 0;
            }
            packet.write(&mut client)?;
        }
    });
    let tool = first_challenge_ends_in_zero.fsynctop("-u app --duration 100ms");
    assert!(!tool.env("MYSQL_PWD", "pw").run().succeeded().stderr.contains("panicked"));
    assert!(logins.load(SeqCst) > 1);
}

#[test]
#[ignore = "needs --full"]
fn a_plugin_that_is_lacking_is_named_with_those_that_work() {
    let server = Server::start(&mysql());
    server.sql("CREATE USER app@localhost IDENTIFIED WITH sha256_password BY 'pw'");
    let refused = log_in(&server, "-u app").env("MYSQL_PWD", "pw").run();
    refused.failed(1, &["plugin sha256_password", "caching_sha2_password"]);
}

/// MySQL answers each unknown name with one of three plugins at random, hence the many names.
#[test]
fn an_unknown_user_is_told_to_check_the_account() {
    for binary in servers() {
        let server = Server::start(&binary);
        for number in 0..30 {
            let login = log_in(&server, &format!("-u unknown{number}")).env("MYSQL_PWD", "pw");
            login.run().failed(1, &["login refused", "-u and -p"]);
        }
    }
}

fn error(sequence: u8, code: u16, message: &str) -> Packet {
    Packet { sequence, payload: [&[0xff][..], &code.to_le_bytes(), message.as_bytes()].concat() }
}

#[test]
fn a_password_goes_in_clear_text_only_when_allowed() {
    let (server, received) = (Server::start(&any_server()), Arc::new(Mutex::new(Vec::new())));
    let (socket, record) = (server.socket(), received.clone());
    let pam = Proxy::serving(move |mut client| {
        Packet::greeting(&mut UnixStream::connect(&socket)?, None)?.write(&mut client)?;
        Packet::read(&mut client)?;
        Packet { sequence: 2, payload: b"\xfemysql_clear_password\0".into() }.write(&mut client)?;
        record.lock().unwrap().extend(Packet::read(&mut client)?.payload);
        error(4, 1045, "#28000the mock lets nobody in").write(&mut client)
    });
    let tool = |words| pam.fsynctop(words).env("MYSQL_PWD", "hunter2");
    tool("").run().failed(1, &["pass --enable-cleartext-plugin"]);
    assert!(!received.lock().unwrap().starts_with(b"hunter2"));
    for allowed in
        [tool("--enable-cleartext-plugin"), tool("").env("LIBMYSQL_ENABLE_CLEARTEXT_PLUGIN", "1")]
    {
        received.lock().unwrap().clear();
        allowed.run().failed(1, &["the mock lets nobody in"]);
        assert_eq!(*received.lock().unwrap(), b"hunter2\0");
    }
}

#[test]
fn a_limit_gets_the_remedy_that_fits_it() {
    for binary in servers() {
        let server = Server::builder(&binary).option("--max-connections=10").start();
        server.sql(
            "CREATE USER app@localhost; CREATE USER few@localhost WITH MAX_CONNECTIONS_PER_HOUR 1",
        );
        log_in(&server, "-u few").run().succeeded();
        log_in(&server, "-u few").run().failed(1, &["1226", "ALTER USER"]);

        wait_until("those sessions end", || server.client().status("Threads_connected") == 1.0);
        let _crowd: Vec<_> = (0..10).map(|_| server.client()).collect();
        log_in(&server, "-u app").run().failed(1, &["1040", "raise max_connections"]);
    }
    // A server never blocks loopback.
    let blocking =
        Proxy::serving(|mut client| error(0, 1129, "Host is blocked").write(&mut client));
    blocking.fsynctop("").run().failed(1, &["1129", "flush-hosts"]);
}

#[test]
#[ignore = "needs --full"]
fn an_account_that_requires_tls_is_pointed_to_tcp() {
    let server = Server::start(&mysql());
    server.sql("CREATE USER secure@localhost REQUIRE SSL");
    log_in(&server, "-u secure").run().failed(1, &["REQUIRE SSL needs TCP"]);
    let insisting = log_in(&server, "--ssl-mode=REQUIRED").run().succeeded();
    assert_contains(&insisting.stderr, "TLS is not used over a Unix socket");
}

#[test]
#[ignore = "needs --full"]
fn an_abstract_socket_works() {
    let name = format!(
        "@fsynctop-test-{:x}",
        std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
    );
    let server = Server::builder(&mariadb()).abstract_socket(&name).start();
    let watch = fsynctop(&format!("--no-defaults -S {name}")).watch();
    assert_eq!((&watch.start["mode"], &watch.start["pid"]), (&json!("ebpf"), &json!(server.pid())));
    server.insert(20);
    assert_eq!(watch.summary()["transactions"], 20);
    let by_pid = fsynctop(&format!("--no-defaults --pid {}", server.pid())).run();
    by_pid.failed(1, &[&format!("pass -S {name}")]);
}
