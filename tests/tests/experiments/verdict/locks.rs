//! Writers that wait for each other, or for a session that holds a lock.

use super::*;

#[test]
fn one_hot_row() {
    on_each_server_at_once(|binary| {
        let server = Server::builder(binary).on_slow_disk(|_| 2).start();
        server.insert(1);
        for clients in [4, 32] {
            let _load = server.clients(&format!("--threads={clients}"), "UPDATE t SET n = n + 1");
            let summary = assert_named(&server, IN_EVERY_MODE, "row_locks");
            assert!(number(&summary["commits"]["row_lock_waits"]) > 50.0);
        }
    });
}

#[test]
fn a_global_read_lock_and_a_backup_lock() {
    on_each_server_at_once(|binary| {
        let server = Server::builder(binary).on_slow_disk(|_| 2).start();
        let (backup, blocked) = match server.is_mariadb() {
            true => ("BACKUP STAGE START; BACKUP STAGE BLOCK_COMMIT", "INSERT INTO t VALUES ()"),
            false => ("LOCK INSTANCE FOR BACKUP", "TRUNCATE t"),
        };
        for (lock, clients, statement) in
            [("FLUSH TABLES WITH READ LOCK", 16, "INSERT INTO t VALUES ()"), (backup, 1, blocked)]
        {
            // One of the writers' account is a suspect only if they arrive within 50 ms.
            let mut holder = server.client_of("backup");
            holder.run(lock);
            let _load = server.clients(&format!("--threads={clients}"), statement);
            assert_holder(
                &server,
                &assert_named(&server, IN_EVERY_MODE, "server_lock"),
                &mut holder,
            );
        }
    });
}

#[test]
fn an_alter_behind_an_open_transaction_while_another_table_commits() {
    on_each_server_at_once(|binary| {
        let server = Server::builder(binary).on_slow_disk(|_| 2).start();
        server.sql("CREATE TABLE test.busy (n INT)");
        let mut holder = server.client();
        holder.run("BEGIN; SELECT * FROM test.busy");
        let _alter = server.clients("--threads=1", "ALTER TABLE busy FORCE");
        let _queued = server.clients("--threads=8", "INSERT INTO busy VALUES (1)");
        let _others = server.inserters(2);
        let summary = assert_named(&server, IN_EVERY_MODE, "server_lock");
        assert_eq!(
            (&summary["stalls"], &summary["commits"]["server_lock_waiters"]),
            (&json!([]), &json!(9.0))
        );
        assert_holder(&server, &summary, &mut holder);
    });
}

/// A stock MariaDB does not tell who holds a lock, so there it is only a suspect.
fn assert_holder(server: &Server, summary: &Value, holder: &mut Client) {
    let session = holder.session();
    let kill = format!("KILL {session} ");
    assert_advises(summary, if server.is_mariadb() { "is not certain" } else { &kill });
    assert!(server.is_mariadb() || summary["verdict"]["who"]["session"] == session, "{summary}");
}
