//! A replica has channels, each with a state, an intended delay and a lag.

use rig::*;

fn source(binary: &std::path::Path) -> Server {
    Server::builder(binary).tcp().start()
}

fn is_stopped_by(line: &Value, error: u64) -> bool {
    let verdict = &line["verdict"];
    verdict["cause"] == "replication_stopped"
        && verdict["text"].to_string().contains(&format!("error {error}"))
}

#[test]
fn a_replica_that_stops_or_loses_its_source_says_so_on_each_version() {
    for binary in servers() {
        let (mut source, replica, port) = (source(&binary), source(&binary), free_port());
        // MySQL gives up after ten tries, which a busy host's restart can outlast.
        let tries = if replica.is_mariadb() { "" } else { ", MASTER_RETRY_COUNT = 3600" };
        let options = format!(", MASTER_CONNECT_RETRY = 1{tries}");
        replica.replicate_with(source.port(), &source, &options, "");
        let mut watch = replica.fsynctop(&format!("--metrics-listen {port}")).watch();
        watch.until("no lag", |line| line["replica"]["lag_seconds"] == 0);
        source.stop(Signal::KILL);
        assert!(
            watch.until("the loss", |line| is_stopped_by(line, 2003))["replica"]["lag_seconds"]
                .is_null()
        );

        replica.insert(1);
        source.start_again();
        source.insert(1);
        watch.until("the duplicate", |line| is_stopped_by(line, 1062));
        let page = http_get(port, "/metrics").unwrap();
        assert_eq!(sample(&page, r#"fsynctop_replica_channels{state="stopped"}"#), Some(1.0));
        assert_contains(&replica.fsynctop("doctor").run().stdout, "has stopped (error 1062)");
    }
}

#[test]
fn one_channel_that_is_up_to_date_does_not_speak_for_another() {
    for binary in servers() {
        let [idle, other, replica] = [(); 3].map(|()| source(&binary));
        replica.replicate(&idle);
        replica.replicate_with(other.port(), &other, "", "other");
        let shows = |state: &'static str| {
            move |line: &Value| {
                let channels = &line["replica"]["channels"];
                channels[0]["lag_seconds"] == 0 && channels[1]["state"] == state
            }
        };
        let mut watch = replica.fsynctop("").watch();
        let applying = if replica.is_mariadb() { "unknown" } else { "running" };
        let line = watch.until("both channels", shows(applying));
        assert_eq!(line["replica"]["lag_seconds"].is_null(), replica.is_mariadb(), "{line}");

        replica.insert(1);
        other.insert(1);
        watch.until("the stop", shows("stopped"));
        // One that comes later has not seen it run.
        let line = replica.fsynctop("").watch().until("the stopped one", shows("stopped"));
        assert!(line["replica"]["lag_seconds"].is_null(), "{line}");
        if replica.is_mariadb() {
            replica.sql("STOP SLAVE 'other'; RESET SLAVE 'other' ALL");
            watch.until("its removal", |line| line["replica"]["lag_seconds"] == 0);
        }
    }
}

#[test]
fn an_intended_delay_is_no_lag() {
    for binary in servers() {
        let [source, replica] = [(); 2].map(|()| source(&binary));
        replica.replicate_with(source.port(), &source, ", MASTER_DELAY = 3600", "");
        source.insert(1);
        std::thread::sleep(std::time::Duration::from_secs(3));
        let line = replica
            .fsynctop("")
            .watch()
            .until("a lag", |line| line["replica"]["lag_seconds"].is_u64());
        let state = &line["replica"];
        assert_eq!([&state["lag_seconds"], &state["channels"][0]["delay_seconds"]], [0, 3_600]);
    }
}

#[test]
fn a_replica_is_asked_seldom_and_not_while_its_applier_is_stalled() {
    let (source, gate) = (source(&any_server()), Gate::default());
    let pass = gate.passage();
    let replica = Server::builder(&any_server()).tcp().option("--log-slave-updates");
    let replica = replica.on_slow_disk(move |path| {
        if path.contains("binlog.") {
            pass();
        }
        0
    });
    let (replica, gate, (record, asked)) = (replica.start(), gate, std::sync::mpsc::channel());
    replica.replicate(&source);
    let proxy = Proxy::rewriting(&replica, move |statement| {
        if statement.ends_with("SLAVE STATUS") || statement.ends_with("REPLICA STATUS") {
            record.send(()).unwrap();
        }
        statement.into()
    });
    let mut watch = proxy.fsynctop("").watch();
    let mut follow = |mut seconds: f64| {
        watch.until("the time to pass", |line| {
            seconds -= number(&line["seconds"]);
            seconds < 0.0
        })
    };
    follow(3.0);
    assert!(asked.try_iter().count() <= 4);
    gate.shut();
    source.insert(1);
    follow(3.0);
    asked.try_iter().count();
    assert!(follow(9.0)["replica"]["lag_seconds"].is_null());
    assert_eq!(asked.try_iter().count(), 0);
}

#[test]
#[ignore = "needs --full"]
fn a_secondary_of_a_group_shows_its_queue_to_several_monitors() {
    let seed = free_port();
    let [primary, secondary] =
        [seed, free_port()].map(|port| Server::builder(&mysql()).in_a_group(port, seed).start());
    primary.sql("SET GLOBAL group_replication_bootstrap_group = ON; START GROUP_REPLICATION");
    secondary.sql("START GROUP_REPLICATION USER = 'root'");
    let online =
        "SELECT SUM(MEMBER_STATE = 'ONLINE') FROM performance_schema.replication_group_members";
    wait_until("both are members", || secondary.client().number(online) == 2.0);

    let statement =
        listed_statements().into_iter().find(|listed| listed.contains("MEMBER_ROLE")).unwrap();
    let mut holder = secondary.client();
    holder.run("LOCK TABLES test.t READ");
    std::thread::scope(|scope| {
        for member in [&primary, &secondary, &primary, &secondary] {
            scope.spawn(|| member.client().repeat(300, &statement));
        }
        primary.insert(300);
    });
    let line = secondary
        .fsynctop("")
        .watch()
        .until("the queue", |line| line["replica"]["channels"][0]["queued_transactions"] == 300);
    assert!(!matches!(line["verdict"]["cause"].as_str(), Some("idle" | "healthy")), "{line}");
    assert!(primary.fsynctop("--duration 200ms").json().last()["replica"].is_null());
}
