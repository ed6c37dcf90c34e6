//! The load generator beside sysbench, the server watched and unwatched, and `disk` beside fio.

use std::process::Command;

use rig::*;

use crate::{
    probe::Bpftrace,
    row,
    samples::{Samples, alternate},
};

const CLIENTS: u32 = 16;
const TRANSACTIONS: u32 = 50_000;
const THROUGHPUT_PAIRS: usize = 40;
/// Student's t, two-sided 95%, for one less than that.
const T_95: f64 = 2.023;

/// fsynctop's table and prepared statement, for sysbench.
const SCRIPT: &str = r#"
function thread_init()
  connection = sysbench.sql.driver():connect()
  insert = connection:prepare("INSERT INTO products (shop_id, title) VALUES (?, ?)")
  shop, title = insert:bind_create(sysbench.sql.type.INT), insert:bind_create(sysbench.sql.type.VARCHAR, 32)
  insert:bind_param(shop, title)
  title:set(string.rep("x", 32))
end
function event()
  shop:set(sysbench.rand.uniform(1, 1000))
  insert:execute()
end"#;

const FRESH_TABLE: &str = "DROP TABLE IF EXISTS test.products; CREATE TABLE test.products (id BIGINT \
    UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY, shop_id INT NOT NULL, title MEDIUMTEXT NOT NULL)";

/// A server, and what makes sysbench send it fsynctop's load.
struct Workload {
    server: Server,
    sysbench: Sysbench,
    /// The script's path and the number of clients, as sysbench's arguments.
    script: String,
}

/// With a redo log of the stock size, so that checkpoints do not set the pace.
fn workload() -> Workload {
    let server = Server::builder(&mysql()).option("--innodb-redo-log-capacity=100M").start();
    let script = server.setup.directory.write("products.lua", SCRIPT);
    let sysbench = server.sysbench();
    Workload { server, sysbench, script: format!("{script} --threads={CLIENTS}") }
}

/// Of the children that have been waited for.
fn children_cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    stat.rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum::<f64>()
        / 100.0
}

pub fn generator() {
    let Workload { server, sysbench, script } = workload();
    let [traced, untraced, peer] = alternate(9, |contestant| {
        server.sql(FRESH_TABLE);
        let before = children_cpu_seconds();
        let rate = match ["", "--no-ebpf"].get(contestant) {
            Some(flag) => {
                let load = server.fsynctop(&format!(
                    "load --yes --clients {CLIENTS} --transactions {TRANSACTIONS} {flag}"
                ));
                number(&load.json().last()["load"]["per_second"])
            }
            None => sysbench.run(&format!("{script} --events={TRANSACTIONS} --time=0")),
        };
        [rate, (children_cpu_seconds() - before) * 1e6 / f64::from(TRANSACTIONS)]
    });
    for (ours, name) in [(traced, "`load`"), (untraced, "`load --no-ebpf`")] {
        for (index, measure, unit) in [(0, "rate", " txn/s"), (1, "CPU a transaction", " µs")] {
            row(
                &format!("{name}: {measure}"),
                ours[index].show(index, unit),
                format!("sysbench {}", peer[index].show(index, unit)),
                ours[index].over(&peer[index]),
            );
        }
    }
}

pub fn watched_throughput() {
    let Workload { server, sysbench, script } = workload();
    let [[watched, syncs], [under_peer, _], [unwatched, _]] =
        alternate(THROUGHPUT_PAIRS, |contestant| {
            server.sql(FRESH_TABLE);
            let watch = (contestant == 0).then(|| server.fsynctop("--interval 1s").watch());
            let bpftrace = (contestant == 1).then(|| Bpftrace::attach(server.pid()));
            let rate = sysbench.run(&format!("{script} --time=3"));
            if let Some(bpftrace) = bpftrace {
                bpftrace.finish();
            }
            [rate, watch.map_or(0.0, |watch| number(&watch.summary()["syncs_per_second"]))]
        });
    row(
        &format!("Server throughput at {:.0} syncs/s", syncs.quantile(0.5)),
        change(&watched, &unwatched),
        format!("bpftrace {}", change(&under_peer, &unwatched)),
        format!("unwatched: {}", unwatched.show(0, " txn/s")),
    );
}

/// The mean change within a pair, and its confidence interval.
fn change(watched: &Samples, unwatched: &Samples) -> String {
    let logs = watched.with(unwatched, |watched, unwatched| (watched / unwatched).ln()).0;
    let count = logs.len() as f64;
    let mean = logs.iter().sum::<f64>() / count;
    let margin = T_95
        * (logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt();
    let [low, change, high] =
        [mean - margin, mean, mean + margin].map(|log| (log.exp() - 1.0) * 100.0);
    format!("{change:+.1}% (95%: {low:+.1}% to {high:+.1}%)")
}

pub fn disk() {
    let directory = scratch();
    let fio = |writers: u32| {
        let words = "--name=overwrite --rw=write --bs=4k --size=1m --overwrite=1 --fdatasync=1 --time_based --runtime=1 \
                     --group_reporting --thread --output-format=json";
        let mut fio = Command::new("fio");
        let report = output_of(
            fio.args(words.split_whitespace())
                .arg(format!("--numjobs={writers}"))
                .current_dir(directory.root()),
        );
        number(&serde_json::from_str::<Value>(&report).unwrap()["jobs"][0]["write"]["iops"])
    };
    let [ours, peer] = alternate(3, |contestant| match contestant {
        0 => {
            let steps = fsynctop(&format!("disk --yes --duration 1 {}", directory.root()))
                .json()
                .of_type("step");
            [0, 4].map(|step| number(&steps[step]["syncs_per_second"]))
        }
        _ => [1, 16].map(fio),
    });
    for (index, writers) in ["1 writer", "16 writers"].into_iter().enumerate() {
        row(
            &format!("`disk`, overwriting, {writers}"),
            ours[index].show(0, " syncs/s"),
            format!("fio {}", peer[index].show(0, " syncs/s")),
            ours[index].over(&peer[index]),
        );
    }
}
