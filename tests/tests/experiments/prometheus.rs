//! The manual's queries, on a real Prometheus that scrapes two servers.
//!
//! The first scrape finds no commit yet, and the queries are asked for the moment of a later one.
//! Prometheus then has nothing to extrapolate at either end, so that a rate over a minute is a count
//! divided by 60, however fast the machine is.

use std::{
    path::Path,
    process::{Child, Command, Stdio},
};

use rig::*;

const RANGE_SECONDS: f64 = 60.0;

/// The query that follows a comment in the manual.
fn documented(comment: &str) -> String {
    let manual = include_str!("../../../docs/prometheus.md");
    let lines = manual.split_once(&format!("# {comment}\n")).unwrap().1.lines();
    lines.take_while(|line| !line.is_empty() && *line != "```").collect()
}

struct Target {
    watch: Running,
    server: Server,
    port: u16,
    commits: u32,
}

impl Target {
    fn start(binary: &Path, commits: u32) -> Self {
        let (server, port) = (Server::builder(binary).on_slow_disk(|_| 2).start(), free_port());
        // Lets the syncs of the start-up pass.
        server.fsynctop("").watch().until("a quiet moment", |line| line["syncs"] == 0);
        let watch = server.fsynctop(&format!("--metrics-listen {port}")).watch();
        Self { watch, server, port, commits }
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

struct Prometheus {
    child: Child,
    port: u16,
    _directory: Scratch,
}

impl Prometheus {
    fn scraping(targets: &[Target]) -> Self {
        let (directory, port) = (scratch(), free_port());
        let targets: Vec<_> = targets.iter().map(Target::address).collect();
        let job = json!({ "job_name": "fsynctop", "scrape_interval": "500ms", "static_configs": [{ "targets": targets }] });
        let config =
            directory.write("prometheus.yml", json!({ "scrape_configs": [job] }).to_string());
        let child = Command::new(path("FSYNCTOP_TEST_PROMETHEUS"))
            .args([
                format!("--config.file={config}"),
                format!("--web.listen-address=127.0.0.1:{port}"),
            ])
            .arg(format!("--storage.tsdb.path={}", directory.at("data")))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { child, port, _directory: directory }
    }

    /// The target's value at a Unix time, or now.
    fn evaluate(&self, query: &str, target: &Target, time: Option<f64>) -> Option<f64> {
        let encoded: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let time = time.map(|time| format!("&time={time}")).unwrap_or_default();
        let page = http_get(self.port, &format!("/api/v1/query?query={encoded}{time}"))?;
        let answer: Value = serde_json::from_str(&page).ok()?;
        let all = answer["data"]["result"].as_array()?;
        let series = all.iter().find(|series| series["metric"]["instance"] == target.address())?;
        series["value"][1].as_str()?.parse().ok()
    }

    /// Waits for a scrape that finds this many transactions, and returns its time.
    fn scrape_with(&self, transactions: u32, target: &Target) -> f64 {
        let counter = "fsynctop_transactions_total";
        let query = format!("timestamp({counter}) and {counter} == {transactions}");
        let mut time = None;
        wait_until(&query, || {
            time = self.evaluate(&query, target, None);
            time.is_some()
        });
        time.unwrap()
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_documented_queries_give_each_servers_rates() {
    let targets = [Target::start(&mysql(), 200), Target::start(&mariadb(), 300)];
    let prometheus = Prometheus::scraping(&targets);
    for mut target in targets {
        prometheus.scrape_with(0, &target);
        target.watch.settle();
        target.server.insert(target.commits);
        let commits = f64::from(target.commits);
        let (mut transactions, mut syncs_during_commits) = (0.0, 0.0);
        target.watch.until("every commit", |line| {
            transactions += number(&line["transactions"]);
            syncs_during_commits += number(&line["syncs"]);
            transactions == commits
        });
        let time = prometheus.scrape_with(target.commits, &target);

        let query = |comment| {
            prometheus.evaluate(&documented(comment), &target, Some(time)).expect(comment)
        };
        assert_within(0.1, query("Transactions a second") * RANGE_SECONDS, commits, "transactions");
        assert_within(0.1, query("Commit group size"), 1.0, "group size");
        let syncs = query("Syncs a second") * RANGE_SECONDS;
        assert_within(
            0.1,
            query("Transactions per sync"),
            commits / syncs,
            "transactions per sync",
        );
        let mean_us = query("Mean redo sync latency") * 1e6;
        let p99_us = query("p99 of redo sync latency") * 1e6;

        // The server also syncs in the background, before the commits and after them.
        let summary = target.watch.summary();
        let possible = syncs_during_commits..=number(&summary["syncs"]);
        println!("syncs: {syncs} in {possible:?}");
        assert!(possible.contains(&syncs.round()));
        let slowest_redo_us = number(&summary["roles"]["redo"]["latency_us"]["max"]);
        assert!((2_000.0..=slowest_redo_us).contains(&mean_us), "{mean_us}");
        assert!(p99_us > 2_000.0 && p99_us < 1.5 * number(&summary["latency_us"]["max"]));
    }
}
