//! What the probes on the commit path cost the server.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use rig::*;

use crate::{
    footprint::cpu_seconds,
    row,
    samples::{Samples, alternate},
};

const WATCHES: [&str; 2] = ["--interval 1s", "--interval 1s --deep --deep-limit 1000%"];
const ROOMY: [&str; 2] = ["--innodb-log-file-size=512M", "--loose-innodb-redo-log-capacity=1G"];
const ROUNDS: usize = 50;
/// A turn of the probes and their rest.
const CYCLE: Duration = Duration::from_secs(10);
const CYCLES: usize = 5;
const STATEMENTS: u32 = 1_000;
const INSERTS: u32 = 1_000;

/// For each piece of work.
struct Cost {
    bare_us: Samples,
    added_us: Samples,
    hits: f64,
}

fn warmed_up(binary: &Path, work: impl Fn(&Server)) -> [Server; 2] {
    let servers = [(); 2].map(|()| Server::builder(binary).options(ROOMY).start());
    for server in &servers {
        server.sysbench();
        work(server);
    }
    servers
}

/// Two servers take turns at short bursts of work, so that both meet the same machine. One is
/// probed, and half way they change places, which cancels whatever else differs between them.
fn paired(binary: &Path, pieces: u32, work: impl Fn(&Server)) -> Cost {
    let mut servers = warmed_up(binary, &work);
    let mut hits = 0.0;
    let [first, second] = [(); 2].map(|()| {
        servers.reverse();
        let [_plain, deep] = [0, 1].map(|role| servers[role].fsynctop(WATCHES[role]).watch());
        let [[bare], [probed]] = alternate(ROUNDS, |role| {
            let before = cpu_seconds(servers[role].pid());
            work(&servers[role]);
            [(cpu_seconds(servers[role].pid()) - before) * 1e6 / f64::from(pieces)]
        });
        hits += number(&deep.summary()["commit_path"]["hits"]);
        [probed.with(&bare, |probed, bare| probed - bare), bare]
    });
    let [added_us, bare_us] =
        [0, 1].map(|figure| first[figure].with(&second[figure], f64::midpoint));
    Cost { bare_us, added_us, hits: hits / (2 * ROUNDS) as f64 / f64::from(pieces) }
}

fn report(name: &str, Cost { bare_us, added_us, hits }: &Cost) {
    row(
        &format!("CPU that `--deep` adds to {name}, with {hits:.1} hits"),
        added_us.show(1, " µs"),
        format!("without: {}", bare_us.show(0, " µs")),
        added_us.with(bare_us, |added, bare| 100.0 * added / bare).show(1, "%"),
    );
}

/// The view probes in turns, which a median of short rounds would not see. So this takes the sums of
/// whole cycles, in the same way.
fn in_the_view(name: &str, binary: &Path, work: impl Fn(&Server)) {
    let mut servers = warmed_up(binary, &work);
    let [first, second] = [(); 2].map(|()| {
        servers.reverse();
        let mut views =
            [0, 1].map(|role| servers[role].fsynctop(WATCHES[role]).in_terminal(160, 48));
        let cycle = |_| {
            let (started, mut spent) = (Instant::now(), [0.0; 2]);
            let pairs = [[0, 1], [1, 0]].into_iter().cycle();
            for role in pairs.take_while(|_| started.elapsed() < CYCLE).flatten() {
                let before = cpu_seconds(servers[role].pid());
                work(&servers[role]);
                spent[role] += cpu_seconds(servers[role].pid()) - before;
                views[role].screen();
            }
            100.0 * (spent[1] / spent[0] - 1.0)
        };
        Samples((0..CYCLES).map(cycle).collect())
    });
    let measure = format!("CPU that `--deep` adds to an insert on {name}, in the live view");
    row(&measure, "", "", first.with(&second, f64::midpoint).show(1, "%"));
}

pub fn cost() {
    let reads = format!(
        "BEGIN NOT ATOMIC FOR i IN 1..{STATEMENTS} DO SELECT COUNT(*) FROM test.t INTO @n; END FOR; END"
    );
    report(
        "a read on MariaDB",
        &paired(&mariadb(), STATEMENTS, |server| drop(server.client().rows(&reads))),
    );
    for (name, binary) in [("MySQL", mysql()), ("MariaDB", mariadb())] {
        let words = format!("oltp_insert --threads=16 --time=0 --events={INSERTS}");
        let insert = |server: &Server| assert!(server.sysbench_without_table().run(&words) > 0.0);
        report(&format!("an insert on {name}"), &paired(&binary, INSERTS, insert));
        in_the_view(name, &binary, insert);
    }
}
