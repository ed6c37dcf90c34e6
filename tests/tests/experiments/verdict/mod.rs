//! Every cause of slow commits, staged on real servers at two strengths.

mod host;
mod locks;
mod logs;
mod replicas;
mod stalls;

use std::path::Path;

use rig::*;

/// With the sync probe, with the commit probes too, and for what SQL can see, with neither.
const TRACED: &[&str] = &["", "--deep"];
const IN_EVERY_MODE: &[&str] = &["", "--deep", "--no-ebpf"];

/// For stagings that mostly sleep, and so cannot disturb each other.
fn on_each_server_at_once(stage: impl Fn(&Path) + Sync) {
    std::thread::scope(|scope| {
        for binary in servers() {
            let stage = &stage;
            scope.spawn(move || stage(&binary));
        }
    });
}

/// The cause has to be named in nine intervals of ten, after the first second, and in the summary.
/// Returns the first mode's summary.
#[track_caller]
fn assert_named(server: &Server, modes: &[&str], cause: &str) -> Value {
    let watch =
        |mode| server.fsynctop(&format!("--duration 3s --interval 200ms --format json {mode}"));
    let watches: Vec<_> = modes.iter().map(|mode| watch(mode).spawn()).collect();
    let mut summaries = Vec::new();
    for (mode, watch) in modes.iter().zip(watches) {
        let finished = watch.wait().succeeded();
        let (intervals, summary) = (finished.of_type("interval"), finished.last());
        let causes: Vec<_> =
            intervals.iter().map(|line| line["verdict"]["cause"].as_str().unwrap()).collect();
        let judged = &causes[causes.len() / 3..];
        let right = judged.iter().filter(|&&named| named == cause).count();
        let (flavour, verdict) =
            (if server.is_mariadb() { "MariaDB" } else { "MySQL" }, &summary["verdict"]);
        println!("{flavour} {mode}: {cause} in {right} of {}: {}", judged.len(), verdict["text"]);
        assert!(
            right * 10 >= judged.len() * 9 && verdict["cause"] == cause,
            "{flavour} {mode}: {causes:?}\n{summary}"
        );
        assert_eq!(verdict["remedy"].is_null(), matches!(cause, "idle" | "healthy"));
        summaries.push(summary);
    }
    summaries.swap_remove(0)
}

#[track_caller]
fn assert_advises(summary: &Value, words: &str) {
    assert_contains(summary["verdict"]["remedy"].as_str().unwrap(), words);
}

#[test]
fn a_quiet_server_is_idle_and_a_lightly_loaded_one_is_healthy() {
    on_each_server_at_once(|binary| {
        // Its syncs take no time, whatever the machine's own disk is doing.
        let server = Server::builder(binary).on_slow_disk(|_| 0).start();
        assert_named(&server, IN_EVERY_MODE, "idle");
        let _load = server.clients("--threads=2 --rate=20", "INSERT INTO t (n) VALUES (1)");
        assert_named(&server, IN_EVERY_MODE, "healthy");
    });
}
