//! The server in a container, the monitor in one, and both.

use std::{
    io::copy,
    net::{TcpListener, TcpStream},
};

use rig::*;

/// A server whose data directory has a name that is empty outside.
fn contained_server() -> (Server, Container) {
    let mut builder = Server::builder(&any_server());
    let inside = builder.directory.make_directory("volume");
    let container = Container::new(&format!("mount --bind {} {inside}", builder.datadir));
    builder.datadir = inside;
    (builder.inside(&container).start(), container)
}

#[track_caller]
fn assert_traced(tool: Fsynctop, server: &Server) {
    let watch = tool.args(["--deep"]).watch();
    server.insert(100);
    let summary = watch.summary();
    assert_eq!(summary["transactions"], 100);
    assert_eq!(summary["commit_path"]["timed"], 100);
    assert_eq!(syncs_by_path(&summary)[&format!("{}/binlog.000001", server.setup.datadir)], 100);
    assert_eq!(summary["roles"]["binlog"]["transactions_per_sync"], 1.0);
}

#[track_caller]
fn assert_counted_with_a_reason(tool: Fsynctop, server: &Server) {
    let watch = tool.watch();
    assert_eq!(watch.start["mode"], "counters");
    assert_contains(&watch.start["notices"].to_string(), "PID namespace");
    server.insert(100);
    let summary = watch.summary();
    assert_eq!(
        (&summary["transactions"], &summary["roles"]["binlog"]["syncs"]),
        (&json!(100), &json!(100))
    );
}

#[test]
fn the_server_in_a_container() {
    let (server, _container) = contained_server();
    assert_traced(server.fsynctop(""), &server);
    assert_traced(fsynctop(&format!("--no-defaults --pid {}", server.pid())), &server);
}

#[test]
fn a_socket_that_exists_only_inside_the_container() {
    let mut demo = fsynctop("demo --clients 1 --server-binary").args([any_server()]);
    let volume = scratch();
    let hidden = volume.make_directory("hidden");
    let inner = Container::new(&format!("mount --bind {} {hidden}", volume.make_directory("real")));
    demo = demo.env("TMPDIR", &hidden).inside(&inner);
    let demo = demo.watch();
    let socket = demo.start["server"]["socket"].as_str().unwrap();
    assert!(!std::path::Path::new(socket).exists());
    let pid =
        output_of(std::process::Command::new("pgrep").args(["-f", &format!("socket={socket}")]));
    let pid = pid.trim();

    // With the demo's own load stopped, the only commits are those that are counted here.
    signal(demo.pid(), Signal::STOP);
    let mut client = Client::connect(&format!("/proc/{pid}/root{socket}")).unwrap();
    client.run("CREATE DATABASE test; CREATE TABLE test.t (n INT)");
    let watch = fsynctop(&format!("--no-defaults --pid {pid}")).watch();
    client.repeat(100, "INSERT INTO test.t VALUES (1)");
    let summary = watch.summary();
    assert_eq!(
        (&summary["transactions"], &summary["roles"]["binlog"]["syncs"]),
        (&json!(100), &json!(100))
    );
    signal(demo.pid(), Signal::CONT);
    demo.summary();
}

#[test]
fn the_monitor_in_a_container() {
    let server = Server::start(&any_server());
    assert_traced(server.fsynctop("").under(&["unshare", "--mount", "--net", "--uts"]), &server);
    assert_counted_with_a_reason(server.fsynctop("").inside(&Container::new("true")), &server);
}

#[test]
fn both_in_containers() {
    let (server, container) = contained_server();
    assert_traced(fsynctop("").inside(&container), &server);
    assert_counted_with_a_reason(server.fsynctop("").inside(&Container::new("true")), &server);
}

/// Forwards a loopback port, as an SSH tunnel or a container's published port does.
fn tunnel_to(port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let entrance = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            for (mut from, mut to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || copy(&mut from, &mut to));
            }
        }
    });
    entrance
}

#[test]
fn one_servers_counters_never_meet_anothers_syncs() {
    let (local, container) = contained_server();
    let far = Server::builder(&any_server()).tcp().start();
    let through_tunnel =
        || fsynctop(&format!("--no-defaults -h 127.0.0.1 -P {}", tunnel_to(far.port())));
    assert_traced(through_tunnel(), &far);

    // In the container, the only server in sight is the wrong one.
    let watch = through_tunnel().inside(&container).watch();
    assert_eq!(
        (&watch.start["mode"], &watch.start["server"]["port"]),
        (&json!("counters"), &json!(far.port()))
    );
    local.insert(30);
    assert_eq!(watch.summary()["roles"]["binlog"]["syncs"], 0);

    let pid = local.pid().to_string();
    through_tunnel().args(["--pid", &pid]).run().failed(1, &["is not the server at", "--no-sql"]);
    far.fsynctop("").args(["--pid", &pid]).run().failed(1, &["is not the server at"]);
}
