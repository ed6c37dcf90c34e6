//! Clusters, proxies, and servers that cannot be had here, which a proxy imitates.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use rig::*;

#[test]
#[ignore = "needs --full"]
fn galera_replicates_nothing_before_consent_and_is_named() {
    let server = ServerBuilder::galera(free_port(), None).start();
    let replicated = server.client().status("wsrep_replicated");
    let asked = server.fsynctop("load").run().failed(1, &["--yes"]);
    assert_eq!(server.client().status("wsrep_replicated"), replicated);
    assert_contains(&asked.stderr, "in a Galera cluster");
    server.fsynctop("load --yes --transactions 20").json();
    assert!(server.client().status("wsrep_replicated") >= replicated + 20.0);
}

#[test]
#[ignore = "needs --full"]
fn a_group_replication_primary_is_no_replica_and_is_named() {
    let server = Server::builder(&mysql()).tcp().gtids().option("--report-host=127.0.0.1");
    let server = server.option("--plugin-load-add=group_replication.so").start();
    // With this stack the group talks over the server's own port, on loopback.
    server.sql(&format!(
        "CREATE USER few@localhost; GRANT SELECT ON performance_schema.* TO few@localhost; \
         SET GLOBAL group_replication_group_name = UUID(), GLOBAL group_replication_bootstrap_group = ON; \
         SET GLOBAL group_replication_communication_stack = 'MYSQL'; \
         SET GLOBAL group_replication_local_address = '127.0.0.1:{}'; \
         CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root' FOR CHANNEL 'group_replication_recovery'; \
         START GROUP_REPLICATION",
        server.port()
    ));
    wait_until("a primary", || server.client().number("SELECT @@read_only") == 0.0);
    for user in ["root", "few"] {
        let watch = server.fsynctop(&format!("-u {user}")).watch();
        assert_eq!(watch.start["server"]["replica"], false, "{user}");
    }
    server.fsynctop("load").run().failed(1, &["in a Group Replication cluster", "--yes"]);
}

#[test]
fn a_proxy_that_splits_statements_is_noticed() {
    let [writer, reader] = [(); 2].map(|()| Server::start(&any_server()));
    let original = writer.group_commit();
    let splitting = |goes_to_reader: fn(&str) -> bool| {
        let route = move |text: &str| (usize::from(goes_to_reader(text)), text.into());
        Proxy::routing(&[&writer, &reader], None, route)
    };
    let by_select = splitting(|statement| statement.starts_with("SELECT"));
    by_select.fsynctop("--duration 200ms").run().failed(1, &["is a proxy", "directly"]);
    let by_set = splitting(|statement| !statement.starts_with("SET"));
    for proxy in [by_select, by_set] {
        proxy.fsynctop("tune --yes --observe --budget 10s").run().failed(1, &["is a proxy"]);
    }
    assert_eq!(writer.group_commit(), original);
}

#[test]
fn a_refused_get_lock_is_explained() {
    let server = Server::start(&any_server());
    let refusal =
        "Percona-XtraDB-Cluster prohibits use of GET_LOCK with pxc_strict_mode = ENFORCING";
    let proxy = Proxy::rewriting(&server, |statement| {
        if statement.contains("GET_LOCK") { failing_with(1105, refusal) } else { statement.into() }
    });
    for words in ["tune --yes --observe", "load --yes"] {
        proxy.fsynctop(words).run().failed(1, &["refuses GET_LOCK", "PERMISSIVE"]);
    }
    assert!(!server.has_schema("fsynctop_load"));
}

#[test]
#[ignore = "needs --full"]
fn perconas_transaction_ids_are_not_halved() {
    let server = Server::builder(&mysql()).binlog(false).start();
    let next_id = Arc::new(AtomicU64::new(1_000));
    let reported = next_id.clone();
    let proxy = Proxy::rewriting(&server, move |statement| {
        let id = reported.load(Relaxed).to_string();
        let statement = with_rows(statement, "STATUS", &[("Innodb_max_trx_id", &id)]);
        with_rows(&statement, "VARIABLES", &[("version_comment", "Percona Server (GPL)")])
    });
    let watch = proxy.fsynctop("").watch();
    next_id.store(1_300, Relaxed);
    assert_eq!(watch.summary()["transactions"], 300);
}

#[test]
#[ignore = "needs --full"]
fn a_binlog_inside_innodb_is_as_durable_as_the_redo_log() {
    let (server, port) = (Server::builder(&mysql()).option("--sync-binlog=0").start(), free_port());
    let proxy = Proxy::adding_variables(&server, &[("binlog_storage_engine", "innodb")]);
    let mut watch = proxy.fsynctop(&format!("--metrics-listen {port}")).watch();
    for (flush_log, is_durable) in [(1, 1), (2, 0)] {
        server.sql(&format!("SET GLOBAL innodb_flush_log_at_trx_commit = {flush_log}"));
        watch.settle();
        let sample = format!("fsynctop_durable{{log=\"binlog\"}} {is_durable}");
        assert_contains(&http_get(port, "/metrics").unwrap(), &sample);
    }
}

#[test]
#[ignore = "needs --full"]
fn aurora_has_no_syncs_and_a_parameter_group() {
    let aurora = &[("aurora_version", "3.08.0")];
    let unlogged = Server::builder(&mysql()).binlog(false).start();
    let output = Proxy::adding_variables(&unlogged, aurora).fsynctop("--duration 200ms").json();
    assert_contains(&output.stderr, "Aurora commits to its storage service");
    assert_contains(&output.stderr, "in the parameter group");
    assert!(output.last()["syncs"].is_null());

    let server = Server::start(&mysql());
    server.sql("CREATE USER admin@localhost");
    let rds = Proxy::adding_variables(&server, &[("basedir", "/rdsdbbin/mysql-8.4.2.R1/")]);
    rds.fsynctop("tune --yes --observe -u admin").run().failed(1, &["in the parameter group"]);
}

#[test]
#[ignore = "needs --full"]
fn a_calendar_version_of_mysql_gets_mysqls_syntax() {
    let (server, sent) = (Server::start(&mysql()), Arc::new(Mutex::new(String::new())));
    let record = sent.clone();
    let proxy = Proxy::routing(&[&server], Some("26.7.0"), move |statement| {
        record.lock().unwrap().push_str(statement);
        (0, statement.into())
    });
    proxy.fsynctop("--duration 200ms").json();
    let sent = sent.lock().unwrap();
    assert!(sent.contains("SHOW REPLICA STATUS") && sent.contains("SHOW BINARY LOG STATUS"));
    assert!(!sent.contains("SLAVE") && !sent.contains("MASTER"), "{sent}");
}
