//! The probes on the commit path, against the clients' own clocks and the disk's own count.

use std::{
    path::Path,
    sync::{
        Arc, Barrier,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::Instant,
};

use rig::*;

const INSERT: &str = "INSERT INTO test.t (n) VALUES (1)";

/// Runs `work` for each item on a thread of its own.
fn at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> =
            items.into_iter().map(|item| scope.spawn(move || work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Each client commits `each` times among reads and rollbacks. Returns the COMMITs' microseconds.
fn timed_commits(server: &Server, clients: u32, each: u32) -> Vec<f64> {
    let ready = Barrier::new(clients as usize);
    let times = at_once(Vec::from_iter((0..clients).map(|_| server.client())), |mut client| {
        ready.wait();
        let commit = |round| {
            if round % 3 == 0 {
                client.run(&format!("SELECT COUNT(*) FROM test.t; BEGIN; {INSERT}; ROLLBACK"));
            }
            client.run(&format!("BEGIN; {INSERT}"));
            let started = Instant::now();
            client.run("COMMIT");
            started.elapsed().as_secs_f64() * 1e6
        };
        (0..each).map(commit).collect::<Vec<_>>()
    });
    times.concat()
}

#[test]
fn every_server_counts_and_times_each_commit() {
    let disk = Dial::default();
    let start = |binary: &Path| {
        let (binlog_syncs, latency) = (Arc::new(AtomicU32::new(0)), disk.for_logs());
        let counted = binlog_syncs.clone();
        let server = Server::builder(binary).on_slow_disk(move |path| {
            counted.fetch_add(path.contains("binlog.0").into(), Relaxed);
            latency(path)
        });
        let server = server.start();
        (server.fsynctop("--deep").watch(), server, binlog_syncs)
    };
    let watched = at_once(all_servers(), |binary| start(&binary));
    // A commit then takes some 200 ms, a tenth of which is far more than any wait for a core.
    disk.set(60);
    at_once(watched, |(watch, server, binlog_syncs)| {
        binlog_syncs.store(0, Relaxed);
        let mut times = timed_commits(&server, 8, 25);
        let (name, summary) = (server.setup.program.display(), watch.summary());
        let path = &summary["commit_path"];
        assert!(
            path["commits"] == 200 && path["timed"] == 200 && path["exact"] == true,
            "{name}: {summary}"
        );
        assert!(
            summary["transactions"] == 200 && summary["transactions_exact"] == true,
            "{name}: {summary}"
        );

        let sizes = path["group_sizes"].as_array().unwrap();
        let members: f64 =
            sizes.iter().map(|row| number(&row["size"]) * number(&row["count"])).sum();
        let groups: f64 = sizes.iter().map(|row| number(&row["count"])).sum();
        assert_eq!((members, groups), (200.0, binlog_syncs.load(Relaxed).into()), "{name}");
        assert!(groups < 150.0, "{name}: {groups}");

        times.sort_by(f64::total_cmp);
        let latency = |figure| number(&path["latency_us"][figure]);
        assert_within(
            10.0,
            latency("mean"),
            times.iter().sum::<f64>() / 200.0,
            &format!("{name}, mean"),
        );
        assert_within(10.0, latency("p99"), times[197], &format!("{name}, p99"));
        let stages = path["stages_us"].as_object().unwrap().values().map(number);
        assert_within(0.01, stages.sum(), latency("mean"), &format!("{name}, stages"));
    });
}

const STAGED_MS: u64 = 80;

/// A lone client spends the staged time in `stage`, and next to none elsewhere. In a crowd each
/// spends at least a part of it there, and may also queue.
#[track_caller]
fn assert_only_in(stage: &str, server: &Server) {
    let staged_us = STAGED_MS as f64 * 1e3;
    for (clients, least, may_queue) in [(1, 0.9, false), (6, 0.4, true)] {
        let watch = server.fsynctop("--deep").watch();
        timed_commits(server, clients, 6);
        let summary = watch.summary();
        let stages = summary["commit_path"]["stages_us"].as_object().unwrap();
        println!("{}, {clients} in {stage}: {}", server.setup.program.display(), json!(stages));
        assert_eq!(summary["commit_path"]["timed"], clients * 6);
        for (name, micros) in stages {
            let share = number(micros) / staged_us;
            // On FUSE, a write to a file really waits for the sync of it that is under way.
            let is_queue = name == "queue" || (name == "binlog_write" && stage == "binlog_sync");
            let is_right =
                if name == stage { share > least } else { share < 0.2 || (may_queue && is_queue) };
            assert!(is_right, "{name} in {summary}");
        }
    }
}

#[test]
fn each_staged_wait_shows_in_its_own_stage() {
    at_once(servers(), |binary| {
        let (redo, binlog, link) = (Dial::default(), Dial::default(), Dial::default());
        let (redo_ms, binlog_ms) = (redo.for_logs(), binlog.for_logs());
        let latency = move |path: &str| {
            if path.contains("binlog.") { binlog_ms(path) } else { redo_ms(path) }
        };
        let builder = || Server::builder(&binary).tcp().semi_sync();
        let (source, replica) =
            (builder().on_slow_disk(latency).start(), builder().on_slow_disk(|_| 0).start());
        for (stage, disk) in [("redo_sync", &redo), ("binlog_sync", &binlog)] {
            disk.set(STAGED_MS);
            assert_only_in(stage, &source);
            disk.set(0);
        }
        source.set_group_commit(GroupCommit { delay_us: STAGED_MS * 1_000, count: 100 });
        assert_only_in("delay", &source);
        source.set_group_commit(GroupCommit { delay_us: 0, count: 0 });

        replica.replicate_through(slow_link(source.port(), &link), &source);
        source.await_acknowledgements();
        link.set(STAGED_MS);
        let side = if source.is_mariadb() { "master" } else { "source" };
        for point in ["AFTER_SYNC", "AFTER_COMMIT"] {
            source.sql(&format!("SET GLOBAL rpl_semi_sync_{side}_wait_point = {point}"));
            assert_only_in("replica_ack", &source);
        }
    });
}

#[test]
fn attaching_and_kill_9_fail_no_transaction() {
    const MONITORS: u32 = 10;
    // Each server sees 20 cycles in CI, and 200 with `--soak 180`.
    let soak_seconds: u32 = std::env::var("FSYNCTOP_TEST_SOAK_SECONDS").unwrap().parse().unwrap();
    let cycles_each = soak_seconds.div_ceil(9);

    for binary in servers() {
        let server = Server::start(&binary);
        let running = AtomicU32::new(MONITORS);
        let committed = thread::scope(|scope| {
            for _ in 0..MONITORS {
                scope.spawn(|| {
                    let cycles = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                        for _ in 0..cycles_each {
                            let watch = server.fsynctop("--deep --deep-limit 1000%").watch();
                            assert_eq!(watch.start["deep"], true, "{}", watch.start);
                            watch.end_with(Signal::KILL);
                        }
                    }));
                    running.fetch_sub(1, Relaxed);
                    cycles.unwrap();
                });
            }
            // Any failed statement panics.
            at_once(0..4, |_| {
                let mut client = server.client();
                let inserts = std::iter::repeat_with(|| client.run(INSERT));
                inserts.take_while(|()| running.load(Relaxed) > 0).count() + 1
            })
        });
        let committed: usize = committed.iter().sum();
        println!(
            "{}: {} cycles, {committed} transactions",
            binary.display(),
            MONITORS * cycles_each
        );
        assert_eq!(server.client().number("SELECT COUNT(*) FROM test.t"), committed as f64);
        assert_eq!(breakpoints(server.pid()), 0);
    }
}
