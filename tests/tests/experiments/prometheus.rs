//! The manual's queries, the rules and the dashboard, on a real Prometheus that scrapes two servers.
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
    let manual = include_str!("../../../docs/reference.md");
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
        let rules = ["alerts.yml", "rules.yml"].map(packaging);
        let config = json!({ "global": { "evaluation_interval": "500ms" }, "rule_files": rules, "scrape_configs": [job] });
        let config = directory.write("prometheus.yml", config.to_string());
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

    /// At a Unix time, or now.
    fn series(&self, query: &str, time: Option<f64>) -> Option<Vec<Value>> {
        let encoded: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let time = time.map(|time| format!("&time={time}")).unwrap_or_default();
        let page = http_get(self.port, &format!("/api/v1/query?query={encoded}{time}"))?;
        let answer: Value = serde_json::from_str(&page).ok()?;
        assert!(
            answer["errorType"] != "bad_data" && answer["errorType"] != "execution",
            "{answer}"
        );
        answer["data"]["result"].as_array().cloned()
    }

    fn evaluate(&self, query: &str, target: &Target, time: Option<f64>) -> Option<f64> {
        let all = self.series(query, time)?;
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

#[test]
fn the_dashboard_has_data_in_each_panel_and_ranks_the_troubled_host_first() {
    let mut targets = [Target::start(&mariadb(), 0), Target::start(&mariadb(), 0)];
    let prometheus = Prometheus::scraping(&targets);
    for target in &targets {
        prometheus.scrape_with(0, target);
    }
    let [calm, troubled] = &mut targets;
    let (writers, mut locker) = (troubled.server.inserters(2), troubled.server.client());
    for seconds in [0.5, 3.0] {
        for _ in 0..10 {
            troubled.watch.until("commits", |line| line["transactions"].as_u64() > Some(0));
        }
        locker.run(&format!("FLUSH TABLES WITH READ LOCK; DO SLEEP({seconds}); UNLOCK TABLES"));
    }
    let stopped = "instance:fsynctop_stopped_seconds:increase15m";
    wait_until(stopped, || prometheus.evaluate(stopped, troubled, None) > Some(3.0));

    let dashboard = std::fs::read(packaging("dashboard.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    let queries = panels.iter().filter_map(|panel| panel["targets"].as_array()).flatten();
    let queries = Vec::from_iter(queries.map(|query| {
        let query = query["expr"].as_str().unwrap().replace("$__rate_interval", "5m");
        query.replace("$instance", &troubled.address())
    }));
    for query in &queries {
        let series = prometheus.series(query, None).unwrap();
        println!("{query}\n  {}", Value::from(series.clone()));
        assert!(series.iter().any(|it| it["value"][1] != "NaN"), "{query}");
    }
    let [of_calm, of_troubled] =
        [&calm, &troubled].map(|target| prometheus.evaluate(&queries[0], target, None).unwrap());
    assert!(of_troubled > 0.1 && of_calm == 0.0, "{of_troubled} against {of_calm}");
    let rules = http_get(prometheus.port, "/api/v1/rules").unwrap();
    assert_eq!(rules.matches(r#""health":"ok""#).count(), rules.matches(r#""health""#).count());

    drop((writers, locker));
    calm.server.stop(Signal::KILL);
    let down = r#"ALERTS{alertname="FsynctopServerDown"}"#;
    wait_until(down, || prometheus.evaluate(down, calm, None).is_some());
    assert_eq!(prometheus.evaluate(down, troubled, None), None);
    assert_contains(
        &Value::from(prometheus.series(&queries[5], None)).to_string(),
        r#""cause":"down""#,
    );
}
