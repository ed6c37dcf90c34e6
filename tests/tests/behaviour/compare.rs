//! `fsynctop compare`, and the marks that say where to compare.

use rig::*;

const CLIENTS: u32 = 4;
/// No group fills up, so each waits this long.
const SLOW: GroupCommit = GroupCommit { delay_us: 50_000, count: 100 };
const ENOUGH_INTERVALS: usize = 12;

fn skip_intervals(watch: &mut Running) {
    for _ in 0..ENOUGH_INTERVALS {
        watch.until("an interval", |_| true);
    }
}

#[test]
fn an_outside_change_is_marked_and_its_effect_is_told() {
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 0).start();
        let (file, _load) = (server.setup.directory.at("run"), server.inserters(CLIENTS));
        let mut watch = server.fsynctop(&format!("--record {file}")).watch();
        skip_intervals(&mut watch);
        server.set_group_commit(SLOW);
        let marked =
            watch.until("the mark", |line| line["marks"][0] == "delay 50,000µs, count 100");
        skip_intervals(&mut watch);
        watch.summary();

        let at = marked["time"].as_str().unwrap();
        let comparison = fsynctop(&format!("compare {file} --at {at}")).json().last();
        let settings = comparison["settings"].as_object().unwrap();
        let after: Value = settings.iter().map(|(name, both)| (name, both["b"].clone())).collect();
        assert_eq!((settings.len(), server.group_commit_in(&after)), (2, SLOW), "{comparison}");
        let rate = &comparison["figures"]["transactions_per_second"];
        let ceiling = f64::from(CLIENTS) * 1e6 / SLOW.delay_us as f64;
        assert!(number(&rate["b"]) < 1.1 * ceiling && number(&rate["high"]) < 1.0, "{comparison}");
        assert!(rate["differs"] == true && comparison["load_changed"] == false, "{comparison}");
        let summary = fsynctop(&format!("replay {file} --from {at}")).json().last();
        assert_eq!(rate["b"], summary["transactions_per_second"]);

        let with_itself = fsynctop(&format!("compare {file} {file}")).json().last();
        assert_eq!(with_itself["figures"]["transactions_per_second"]["differs"], false);
        assert_contains(&with_itself["warnings"].to_string(), "had other settings");
    }
}

#[test]
fn more_clients_are_called_a_change_of_load() {
    let server = Server::builder(&any_server()).on_slow_disk(|_| 0).start();
    server.set_group_commit(SLOW);
    let [few, many] = [2, 16].map(|clients| {
        let (file, _load) =
            (server.setup.directory.at(&clients.to_string()), server.inserters(clients));
        let mut watch = server.fsynctop(&format!("--record {file}")).watch();
        skip_intervals(&mut watch);
        watch.summary();
        file
    });
    let report = fsynctop(&format!("compare {few} {many}")).run().succeeded().stdout;
    assert_contains(&report, "Warning: The load itself changed");
    assert_contains(&report, "None of the settings");

    fsynctop(&format!("compare {few}")).run().failed(2, &["--at"]);
    fsynctop(&format!("compare {few} --at 1h"))
        .run()
        .failed(1, &["nothing on one side", "runs from"]);
    fsynctop(&format!("compare {few} /dev/null")).run().failed(1, &["cannot compare /dev/null"]);
}
