//! Option files, judged by whether the server lets us in.

use std::{fs, os::unix::fs::chown};

use rig::*;

/// Without tracing, a refused login is a failure.
fn log_in(server: &Server, words: &str) -> Fsynctop {
    fsynctop(&format!("--no-ebpf --duration 100ms -S {} {words}", server.socket()))
}

fn server_with_app(password: &str) -> Server {
    let server = Server::start(&any_server());
    server.sql(&format!("CREATE USER app@localhost IDENTIFIED BY '{password}'"));
    server
}

#[test]
fn every_fixture_reads_as_expected() {
    let server = server_with_app("");
    let mut root = server.client();
    root.run("SET NAMES utf8mb4");
    let directory = scratch();
    // A checkout may be world-writable, which an option file must not be.
    output_of(
        std::process::Command::new("cp")
            .arg("-r")
            .arg(fixture("option-files"))
            .arg(directory.at("files")),
    );
    let expected = fs::read_to_string(directory.at("files/expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> =
        expected.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 10);
    for row in rows {
        let (file, user, password) = (directory.at(&format!("files/{}", row[0])), row[1], row[2]);
        let tool = || {
            log_in(&server, &format!("--defaults-file {file}"))
                .env("MYSQL_PWD", "from the environment")
        };
        let mut set = |password: &str| {
            root.rows(&format!(
                "ALTER USER {user}@localhost IDENTIFIED BY '{}'",
                password.replace('\\', r"\\")
            ))
        };
        set(password);
        tool().run().succeeded();
        set("something else");
        let refusal = tool().run().failed(1, &["login refused", "'app'"]);
        assert_eq!(refusal.stderr.contains("quote the password"), row[0] == "unquoted-hash.cnf");
    }
}

#[test]
fn later_sources_win_in_the_stock_order() {
    let server = server_with_app("right");
    let home = scratch();
    let tool = |words: &str| log_in(&server, words).env("HOME", &home.root());
    let file = |name: &str, password: &str| {
        home.write(name, format!("[client]\nuser=app\npassword={password}\n"))
    };
    let system = home.make_directory("etc");
    let container = Container::new(&format!(
        "mkdir {0}/upper {0}/work; mount -t overlay overlay -o lowerdir=/etc,upperdir={0}/upper,workdir={0}/work /etc; \
         rm -f /etc/my.cnf; ln -s {system}/my.cnf /etc/my.cnf",
        home.root()
    ));
    let extra = format!("--defaults-extra-file {}", home.at("extra.cnf"));
    let sources = ["etc/my.cnf", "extra.cnf", ".my.cnf"];
    home.write("extra.cnf", "");
    tool("-u app").env("MYSQL_PWD", "right").inside(&container).run().succeeded();
    for source in sources {
        file(source, "right");
        tool(&extra).env("MYSQL_PWD", "wrong").inside(&container).run().succeeded();
        file(source, "wrong");
    }
    let output = tool(&format!("{extra} -pright")).inside(&container).run().succeeded();
    assert_contains(&output.stderr, "other users can see a password");
    assert!(!format!("{output:?}").contains("right"));

    server.sql("ALTER USER app@localhost IDENTIFIED BY ''");
    tool("--no-defaults -u app --password=").env("MYSQL_PWD", "wrong").run().succeeded();
}

#[test]
fn the_socket_can_come_from_a_file_or_the_environment() {
    let (server, home) = (Server::start(&any_server()), scratch());
    let file = home.write("my.cnf", format!("[client-server]\nsocket={}\n", server.socket()));
    let container = Container::new("true");
    let tool = |words: &str| fsynctop(&format!("--duration 100ms {words}")).inside(&container);
    for tool in [
        tool(&format!("--defaults-file {file}")),
        tool("").env("MYSQL_UNIX_PORT", &server.socket()),
    ] {
        assert_eq!(tool.json().of_type("start")[0]["server"]["socket"], server.socket());
    }
}

#[test]
fn under_sudo_files_are_the_invokers_and_read_as_the_invoker() {
    let (server, home) = (server_with_app("right"), scratch());
    let passwd = home.write(
        "passwd",
        format!(
            "root:x:0:0::/nonexistent:/bin/sh\nann:x:{NOBODY}:{NOBODY}::{}:/bin/sh\n",
            home.root()
        ),
    );
    let container = Container::new(&format!("mount --bind {passwd} /etc/passwd"));
    let tool = |words: &str| log_in(&server, words).behind_sudo().inside(&container);
    let own = home.write(".my.cnf", "[client]\nuser=app\npassword=wrong\n");
    chown(&own, Some(NOBODY), None).unwrap();
    chmod(&own, 0o600);
    tool("").run().failed(1, &["'app'"]);
    home.write(".my.cnf", "[client]\nuser=app\npassword=right\n");
    tool("").run().succeeded();

    let roots = home.write("roots.cnf", "[client]\nuser=app\npassword=right\n");
    chmod(&roots, 0o600);
    tool(&format!("--defaults-file {roots}"))
        .run()
        .failed(1, &["Permission denied", "read as you"]);
}

#[test]
fn loops_huge_files_and_world_writable_ones_are_named() {
    let directory = scratch();
    let tool =
        |file: &str| fsynctop(&format!("--defaults-file {file} -S {}", directory.at("none"))).run();
    let first = directory.write("first.cnf", "[client]\n!include second.cnf\n");
    directory.write("second.cnf", "!includedir .\n");
    tool(&first).failed(1, &["first.cnf includes itself"]);
    let huge = directory.write("huge", "#".repeat((1 << 20) + 1));
    tool(&huge).failed(1, &[&huge, "over 1 MiB"]);
    tool("/dev/zero").failed(1, &["/dev/zero is over 1 MiB"]);
    let broken = directory.write("broken", "password=hunter2\n");
    assert!(!tool(&broken).failed(1, &["broken, line 1", "[client]"]).stderr.contains("hunter2"));
    chmod(&broken, 0o666);
    tool(&broken).failed(1, &["anyone can write", "cannot reach"]);
}

#[test]
#[ignore = "needs --full"]
fn a_login_path_from_mysql_config_editor_logs_in() {
    let (server, home) = (server_with_app(r"p#ss \\ w"), scratch());
    let editor = mysql().with_file_name("mysql_config_editor");
    // It asks for the password on a terminal only.
    let set = program(&editor).args(["set", "--login-path=prod", "--user=app", "--password"]);
    let mut terminal = set.env("HOME", &home.root()).in_terminal(80, 24);
    terminal.shows("Enter password");
    terminal.press("p#ss \\ w\n");
    assert_eq!(terminal.wait(), Some(0));

    let tool = |name: &str| {
        log_in(&server, &format!("--no-defaults --login-path {name}")).env("HOME", &home.root())
    };
    tool("prod").run().succeeded();
    tool("stage").run().failed(1, &["no login path named stage"]);
    server.sql("ALTER USER app@localhost IDENTIFIED BY 'rotated'");
    tool("prod").run().failed(1, &["'app'", "using password: YES"]);
}

#[test]
#[ignore = "needs --full"]
fn a_prefix_of_an_option_reads_as_in_the_mariadb_client() {
    let (server, directory) = (server_with_app("right"), scratch());
    for (lines, logs_in) in [
        ("user=app\npass=right", true),
        ("us=app\nloose-pas=right", true),
        ("user=app\npassword=wrong\npasswo=right", true),
        ("user=app\npassword=right\npass=wrong", false),
        ("user=app\npa=right", false),
        ("user=app\npassword=right\npager=less\nprompt=x\nskip-column-names", true),
    ] {
        let file = directory.write("my.cnf", format!("[client]\n{lines}\n"));
        let mut stock = std::process::Command::new("mariadb");
        stock.arg(format!("--defaults-file={file}")).args(["-S", &server.socket(), "-eDO 1"]);
        assert_eq!(stock.output().unwrap().status.success(), logs_in, "the stock client: {lines}");
        let ours = log_in(&server, &format!("--defaults-file {file}")).run();
        assert_eq!(ours.code == Some(0), logs_in, "{lines}: {}", ours.stderr);
        assert_eq!(ours.stderr.contains("too short"), lines.contains("pa="));
    }
}
