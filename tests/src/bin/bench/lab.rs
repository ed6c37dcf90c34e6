//! How well the load keeps a rate, the curve of a sweep, and the tuner's advice under sysbench.

use std::time::Instant;

use rig::*;

use crate::{
    predict::{Disk, Staged},
    row,
    samples::{Samples, alternate},
};

const NO_DELAY: GroupCommit = GroupCommit { delay_us: 0, count: 0 };

pub fn flavour(server: &Server) -> &'static str {
    if server.is_mariadb() { "MariaDB" } else { "MySQL" }
}

pub fn pace() {
    const RATE: f64 = 200.0;
    let server = Server::builder(&mysql()).on_slow_disk(|_| 2).start();
    let [[reached]] = alternate(3, |_| {
        let load = server.fsynctop(&format!("load --yes --clients 8 --rate {RATE} --duration 4"));
        [number(&load.json().last()["transactions_per_second"])]
    });
    row(&format!("`load --rate {RATE}`"), reached.show(1, " txn/s"), "", "");
}

/// Rows a second should rise steeply with the commit size, and then flatten.
pub fn sweep() {
    const SIZES: [u32; 5] = [1, 16, 256, 4_096, 16_384];
    let values = SIZES.map(|size| size.to_string()).join(",");
    for binary in servers() {
        let server = Server::builder(&binary).on_slow_disk(|_| 1).start();
        // One statement a commit: thousands of round trips would time the scheduler.
        let words = format!("sweep commit-size --yes --multi-row --values {values} --duration 1");
        let [rates]: [[Samples; SIZES.len()]; 1] = alternate(3, |_| {
            let steps = server.fsynctop(&words).json().of_type("step");
            std::array::from_fn(|step| number(&steps[step]["rows_per_second"]))
        });
        for (step, size) in SIZES.into_iter().enumerate() {
            let comparison = match step {
                0 => String::new(),
                _ => format!("{} the row above", rates[step].over(&rates[step - 1])),
            };
            let measure = format!("`sweep` on {}, commit size {size}", flavour(&server));
            row(&measure, rates[step].show(0, " rows/s"), "", comparison);
        }
    }
}

/// A situation in which the tuner has something to find.
struct Scenario {
    name: &'static str,
    sync_ms: u64,
    start: GroupCommit,
    clients: u32,
    flags: &'static str,
}

const SCENARIOS: [Scenario; 2] = [
    Scenario {
        name: "from a 5 ms delay",
        sync_ms: 0,
        start: GroupCommit { delay_us: 5_000, count: 16 },
        clients: 8,
        flags: "",
    },
    Scenario {
        name: "for fewer syncs",
        sync_ms: 4,
        start: NO_DELAY,
        clients: 4,
        flags: "--goal syncs",
    },
];

pub fn tune() {
    for binary in servers() {
        for scenario in &SCENARIOS {
            let server = Server::builder(&binary).on_slow_disk(|_| scenario.sync_ms).start();
            judge_advice(&server, scenario);
        }
    }
}

/// Tunes once, and sets the advice against the start and, with fewer clients, against no delay.
fn judge_advice(server: &Server, scenario: &Scenario) {
    let &Scenario { name, start, clients, flags, .. } = scenario;
    let measure = format!("`tune` on {} {name}", flavour(server));
    let sysbench = server.sysbench();
    server.set_group_commit(start);
    let advice = server.fsynctop(&format!("tune --yes --clients {clients} {flags}")).json().last();
    let advised = server.group_commit_in(&advice["settings"]);
    let setting = format!("delay {} µs, count {}", advised.delay_us, advised.count);
    let setting = format!("{setting}, after {:.0} s", number(&advice["seconds"]));
    row(&format!("{measure}: advice"), setting, "", advice["reason"].as_str().unwrap());
    if advised == start {
        return;
    }
    let rate_of = |clients: u32, seconds: u32| {
        sysbench.run(&format!("oltp_insert --threads={clients} --time={seconds}"))
    };

    let [after, before] = alternate(5, |contestant| {
        server.set_group_commit([advised, start][contestant]);
        let watch = server.fsynctop("").watch();
        let rate = rate_of(clients, 2);
        [rate, 1.0 / number(&watch.summary()["transactions_per_sync"])]
    });
    for (index, figure, decimals, unit) in
        [(0, "rate", 0, " txn/s"), (1, "syncs a transaction", 2, "")]
    {
        row(
            &format!("{measure}: {figure}"),
            after[index].show(decimals, unit),
            format!("before {}", before[index].show(decimals, unit)),
            after[index].over(&before[index]),
        );
    }

    // The tuner promises at least half of what no delay gives.
    for fewer in [1, clients - 1] {
        let [[delayed], [undelayed]] = alternate(3, |contestant| {
            server.set_group_commit([advised, NO_DELAY][contestant]);
            [rate_of(fewer, 1)]
        });
        row(
            &format!("{measure}: rate with {fewer} of {clients} clients"),
            delayed.show(0, " txn/s"),
            format!("no delay {}", undelayed.show(0, " txn/s")),
            delayed.over(&undelayed),
        );
    }
}

/// A stock MySQL. sysbench tries each answer.
pub fn stock() {
    for (disk, runs) in [(Disk::Demo, 5), (Disk::Volume, 5)] {
        let staged = Staged::new(&mysql(), disk);
        staged.set_sync_ms(2.0);
        let (server, sysbench) = (&staged.server, staged.server.sysbench());
        for run in 1..=runs {
            let started = Instant::now();
            let advice = server.fsynctop("tune --yes").json().last();
            let seconds = started.elapsed().as_secs_f64();
            eprintln!("{advice}");
            // Where it advises nothing, sysbench tries each setting that it turned down.
            let tried = advice["candidates"].as_array().unwrap().iter().map(|it| &it["settings"]);
            let is_advised = |it: &&Value| advice["changed"] == false || **it == advice["settings"];
            for settings in tried.filter(is_advised) {
                let [[with], [without]] = alternate(3, |contestant| {
                    apply(server, [settings, &advice["current"]][contestant]);
                    [sysbench.run("oltp_insert --threads=16 --time=2")]
                });
                let values =
                    Vec::from_iter(settings.as_object().unwrap().values().map(Value::to_string));
                row(
                    &format!("`tune` on {disk:?}, run {run}: delay, count {}", values.join(", ")),
                    format!("{} after {seconds:.0} s", advice["outcome"].as_str().unwrap()),
                    format!("sysbench {}", with.show(0, " txn/s")),
                    with.over(&without),
                );
            }
            apply(server, &advice["current"]);
        }
    }
}

fn apply(server: &Server, settings: &Value) {
    for (name, value) in settings.as_object().unwrap() {
        server.sql(&format!("SET GLOBAL {name} = {value}"));
    }
}

/// Five default runs on one server, which should agree on each goal's outcome.
pub fn agreement() {
    for binary in servers() {
        for sync_ms in [Some(4), None] {
            let builder = Server::builder(&binary);
            let (server, disk) = match sync_ms {
                Some(ms) => (builder.on_slow_disk(move |_| ms).start(), format!("a {ms} ms disk")),
                None => (builder.start(), "the real disk".into()),
            };
            for run in 1..=5 {
                let advice = server.fsynctop("tune --yes").json().last();
                eprintln!("{advice}");
                let outcomes = ["throughput", "p99", "syncs"].map(|goal| {
                    format!("{goal} {}", advice["goals"][goal]["outcome"].as_str().unwrap())
                });
                let measure = format!("`tune` on {} with {disk}, run {run}", flavour(&server));
                row(
                    &measure,
                    format!("{:.0} s", number(&advice["seconds"])),
                    "",
                    outcomes.join(", "),
                );
            }
        }
    }
}
