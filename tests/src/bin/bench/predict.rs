//! `fsynctop predict` against what the same server then does.

use std::{
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use rig::*;

use crate::{lab::flavour, row};

const CLIENTS: [u32; 4] = [1, 4, 16, 64];
const SYNCS_MS: [f64; 3] = [1.0, 3.0, 10.0];
const DELAYS: [GroupCommit; 3] = [
    GroupCommit { delay_us: 0, count: 0 },
    GroupCommit { delay_us: 1_000, count: 8 },
    GroupCommit { delay_us: 5_000, count: 32 },
];
/// Each with the counter that grows by one for a transaction.
const WORKLOADS: [(&str, &str); 2] =
    [("oltp_insert", "Com_insert"), ("oltp_write_only", "Com_commit")];
const TABLES: &str = "--tables=4 --table-size=50000 --rand-type=uniform";
/// The recordings that the grid is predicted from, each of a disk of 2 ms.
const RECORDINGS: [(&str, u32, &str); 3] =
    [("16 clients", 16, ""), ("16 clients, `--deep`", 16, "--deep"), ("2 clients", 2, "")];

#[derive(Clone, Copy, Debug)]
pub enum Disk {
    Demo,
    Volume,
}

/// A server on a disk whose speed can be set.
pub struct Staged {
    pub server: Server,
    volume: Option<Volume>,
    dial: Dial,
}

impl Staged {
    pub fn new(binary: &Path, disk: Disk) -> Self {
        let (builder, dial) = (Server::builder(binary), Dial::default());
        let builder = builder.options([
            "--loose-innodb-redo-log-capacity=512M",
            "--loose-innodb-log-file-size=512M",
            "--innodb-buffer-pool-size=1G",
        ]);
        let volume = matches!(disk, Disk::Volume).then(|| Volume::over(&builder.datadir));
        let turned = dial.clone();
        let builder = match disk {
            Disk::Demo => builder.on_slow_disk(move |_| turned.ms()),
            Disk::Volume => builder,
        };
        Self { server: builder.start(), volume, dial }
    }

    /// Under load, a sync on the volume takes some writes and between two and three flushes.
    pub fn set_sync_ms(&self, ms: f64) {
        match &self.volume {
            Some(volume) => volume.set(Speed::flushing_in((ms - 0.8) / 2.6)),
            None => self.dial.set(ms as u64),
        }
    }
}

/// How predictions compare with measurements.
#[derive(Clone, Copy, Default)]
struct Score {
    points: u32,
    refused: u32,
    close: u32,
    inside: u32,
    napkin_close: u32,
}

impl Score {
    fn count(&mut self, prediction: &Value, measured: f64, sync_us: f64) {
        let is_close = |rate: f64| u32::from((rate / measured - 1.0).abs() <= 0.15);
        self.points += 1;
        self.napkin_close += is_close(1e6 / sync_us);
        let Some(rate) = prediction["then"]["transactions_per_second"].as_f64() else {
            self.refused += 1;
            return;
        };
        let bounds = &prediction["then"]["bounds"]["transactions_per_second"];
        self.close += is_close(rate);
        self.inside +=
            u32::from((number(&bounds["low"])..=number(&bounds["high"])).contains(&measured));
    }

    fn show(self, what: &str) {
        let percent = |count: u32| 100.0 * f64::from(count) / f64::from(self.points);
        row(
            &format!("`predict` {what}"),
            format!(
                "{:.0}% within 15%, {:.0}% inside the bounds",
                percent(self.close),
                percent(self.inside)
            ),
            format!("napkin {:.0}% within 15%", percent(self.napkin_close)),
            format!("{} points, {} refused", self.points, self.refused),
        );
    }
}

fn predict(recording: &str, question: &str) -> Value {
    fsynctop(&format!("predict {recording} --format json {question}")).run().last()
}

fn record(server: &Server, name: &str, flags: &str) -> String {
    let path = server.setup.directory.at(&format!("{}.fsr", name.replace([' ', ',', '`'], "")));
    server.fsynctop(&format!("--duration 6s --record {path} {flags}")).json();
    path
}

/// As `--sync-latency` takes it: the mean of both logs' syncs.
fn log_sync_us(summary: &Value) -> f64 {
    let logs = ["redo", "binlog"].map(|log| &summary["roles"][log]);
    let time = logs.map(|log| number(&log["syncs"]) * number(&log["latency_us"]["mean"]));
    (time[0] + time[1]) / (number(&logs[0]["syncs"]) + number(&logs[1]["syncs"]))
}

/// By the server's own counter.
fn rate(server: &Server, counter: &str, length: Duration) -> f64 {
    let mut client = server.client();
    sleep(Duration::from_millis(150));
    let (started, before) = (Instant::now(), client.status(counter));
    sleep(length);
    (client.status(counter) - before) / started.elapsed().as_secs_f64()
}

pub fn grid() {
    let mut totals = [Score::default(); RECORDINGS.len()];
    for disk in [Disk::Demo, Disk::Volume] {
        for binary in servers() {
            let staged = Staged::new(&binary, disk);
            let sysbench = staged.server.sysbench_without_table();
            output_of(sysbench.command(&format!("oltp_write_only {TABLES}")).arg("prepare"));
            for (workload, counter) in WORKLOADS {
                let name = format!("{}, {disk:?}, {workload}", flavour(&staged.server));
                let load = |clients: u32| {
                    let words = format!("{workload} {TABLES} --threads={clients} --time=600 run");
                    let running = Background::start(&mut sysbench.command(&words));
                    sleep(Duration::from_millis(700));
                    running
                };
                score_one(&staged, &name, load, counter, &mut totals).show(&format!("on {name}"));
            }
        }
    }
    for ((from, ..), total) in RECORDINGS.into_iter().zip(totals) {
        total.show(&format!("from a recording of {from}"));
    }
}

/// Returns the score of the first recording.
fn score_one(
    staged: &Staged,
    name: &str,
    load: impl Fn(u32) -> Background,
    counter: &str,
    totals: &mut [Score],
) -> Score {
    let (server, mut score) = (&staged.server, Score::default());
    server.set_group_commit(DELAYS[0]);
    server.sql("SET GLOBAL sync_binlog = 1");
    // Of each disk, only the time of its syncs is passed on.
    let syncs_us = RECORDINGS.map(|(_, clients, flags)| {
        let _running = flags.is_empty().then(|| load(clients))?;
        Some(SYNCS_MS.map(|ms| {
            staged.set_sync_ms(ms);
            log_sync_us(&server.fsynctop("--duration 2s").json().last())
        }))
    });
    let syncs_us = syncs_us.map(|own| own.or(syncs_us[0]).unwrap());
    staged.set_sync_ms(2.0);
    let recordings = RECORDINGS.map(|(from, clients, flags)| {
        let _running = load(clients);
        record(server, &format!("{name}{from}"), flags)
    });
    let mut points = Vec::new();
    for clients in CLIENTS {
        let _running = load(clients);
        for (disk, ms) in SYNCS_MS.into_iter().enumerate() {
            staged.set_sync_ms(ms);
            for (delay, sync_binlog) in DELAYS.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
                server.set_group_commit(delay);
                server.sql(&format!("SET GLOBAL sync_binlog = {sync_binlog}"));
                let [delay_name, count_name] = server.group_commit_variables();
                let question = format!(
                    "--clients {clients} --set sync_binlog={sync_binlog} --set {delay_name}={} --set {count_name}={}",
                    delay.delay_us, delay.count
                );
                points.push((question, disk, rate(server, counter, Duration::from_millis(1_200))));
            }
        }
    }
    for (question, disk, measured) in points {
        for (index, recording) in recordings.iter().enumerate() {
            let sync_us = syncs_us[index][disk];
            let question = format!("{question} --sync-latency {sync_us:.0}us");
            let prediction = predict(recording, &question);
            let predicted = match &prediction["refused"] {
                Value::Null => &prediction["then"]["transactions_per_second"],
                reason => reason,
            };
            eprintln!("{recording} {question}: measured {measured:.0}, predicted {predicted}");
            totals[index].count(&prediction, measured, sync_us);
            if index == 0 {
                score.count(&prediction, measured, sync_us);
            }
        }
    }
    score
}

pub fn other_cases() {
    for binary in servers() {
        the_article(&binary);
        arrivals(&binary);
        semi_sync(&binary);
    }
}

fn show(what: &str, prediction: &Value, figure: &str, measured: f64) {
    let then = &prediction["then"];
    let Some(predicted) = then[figure].as_f64() else {
        return row(&format!("`predict` {what}"), &prediction["refused"], "", "");
    };
    let [low, high] = ["low", "high"].map(|end| number(&then["bounds"][figure][end]));
    row(
        &format!("`predict` {what}: {figure}"),
        format!("{predicted:.0} ({low:.0} to {high:.0})"),
        format!("measured {measured:.0}"),
        format!("{:+.0}%", 100.0 * (predicted / measured - 1.0)),
    );
}

/// From the demo with 4 clients and syncs of 4 ms, to the article's 16 and 1 ms.
fn the_article(binary: &Path) {
    let directory = scratch();
    let demo = |words: &str| {
        let demo = fsynctop(&format!("demo --duration 8s {words} --server-binary")).args([binary]);
        demo.env("TMPDIR", &directory.root()).json().last()
    };
    let recording = directory.at("demo.fsr");
    demo(&format!("--clients 4 --disk-latency 4ms --record {recording}"));
    let summary = demo("--clients 16 --disk-latency 1ms");
    for sync_us in [log_sync_us(&summary), 1_000.0] {
        let prediction =
            predict(&recording, &format!("--clients 16 --sync-latency {sync_us:.0}us"));
        let what = format!(
            "the demo on {}, asked for {sync_us:.0} µs",
            binary.file_name().unwrap().display()
        );
        show(&what, &prediction, "transactions_per_second", number(&summary["load"]["per_second"]));
    }
}

/// The clients time their whole statements, of which nearly all is the commit.
fn arrivals(binary: &Path) {
    let staged = Staged::new(binary, Disk::Demo);
    let (server, statements) = (&staged.server, "INSERT INTO t (n) VALUES (?)");
    let load = |rate| {
        Traffic { connections: 64, arrivals: Arrivals::Random(rate), statements, rows: 9 }
            .start(server)
    };
    staged.set_sync_ms(2.0);
    let recording = {
        let _clients = load(300.0);
        record(server, "arrivals", "")
    };
    for (rate, ms) in [(50.0, 2.0), (1_500.0, 2.0), (300.0, 1.0), (300.0, 8.0)] {
        staged.set_sync_ms(ms);
        let (clients, started) = (load(rate), Instant::now());
        let sync_us = log_sync_us(&server.fsynctop("--duration 3s").json().last());
        let [mean_ms, _] = clients.latency_ms(started..Instant::now()).unwrap();
        let prediction =
            predict(&recording, &format!("--rate {rate} --sync-latency {sync_us:.0}us"));
        let what = format!("on {}, from 300 txn/s at 2 ms to {rate} at {ms} ms", flavour(server));
        show(&what, &prediction, "commit_us", 1e3 * mean_ms);
    }
}

fn semi_sync(binary: &Path) {
    let start = |ms| Server::builder(binary).tcp().semi_sync().on_slow_disk(move |_| ms).start();
    let (source, replica, link) = (start(2), start(0), Dial::default());
    replica.replicate_through(slow_link(source.port(), &link), &source);
    source.await_acknowledgements();
    link.set(5);
    let recording = {
        let _clients = source.inserters(8);
        record(&source, "acks", "")
    };
    for clients in [1, 32] {
        let _clients = source.inserters(clients);
        let measured = rate(&source, "Com_insert", Duration::from_secs(3));
        let what = format!("on {} with semi-sync, from 8 clients to {clients}", flavour(&source));
        show(
            &what,
            &predict(&recording, &format!("--clients {clients}")),
            "transactions_per_second",
            measured,
        );
    }
}
