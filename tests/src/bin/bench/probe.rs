//! What the probe costs, and how much it can carry.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use rig::*;

use crate::{row, samples::alternate};

const ROUNDS: usize = 25;

/// Counts by descriptor and keeps a latency histogram.
pub struct Bpftrace(Child);

impl Bpftrace {
    pub fn attach(pid: u32) -> Self {
        let script = format!(
            "tracepoint:syscalls:sys_enter_fsync, tracepoint:syscalls:sys_enter_fdatasync /pid == {pid}/ \
             {{ @syncs[args->fd] = count(); @start[tid] = nsecs; }} \
             tracepoint:syscalls:sys_exit_fsync, tracepoint:syscalls:sys_exit_fdatasync /@start[tid]/ \
             {{ @latency = hist(nsecs - @start[tid]); delete(@start[tid]); }} \
             interval:ms:200 {{ if (!@ready) {{ @ready = 1; printf(\"ready\\n\"); }} }}"
        );
        let mut child = Command::new("bpftrace")
            .args(["-B", "line", "-e", &script])
            .stderr(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        assert!(
            BufReader::new(child.stdout.as_mut().unwrap())
                .lines()
                .any(|line| line.unwrap() == "ready")
        );
        Self(child)
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// Checks that it did count.
    pub fn finish(self) {
        signal(self.0.id(), Signal::INT);
        assert_contains(
            &String::from_utf8_lossy(&self.0.wait_with_output().unwrap().stdout),
            "@syncs[",
        );
    }
}

/// A syncer with a file open on tmpfs, as deep as `/var/lib/mysql/#innodb_redo/#ib_redo7`.
pub fn syncer_on_tmpfs() -> (Syncer, tempfile::TempDir) {
    let (mut syncer, directory) = (Syncer::start(None), tempfile::tempdir_in("/dev/shm").unwrap());
    std::fs::create_dir(directory.path().join("redo")).unwrap();
    syncer.ask(json!(["open", directory.path().join("redo/file")]));
    (syncer, directory)
}

/// The one that fsynctop chooses on this kernel.
pub fn hook_in_use() -> &'static str {
    let syncer = Syncer::start(None);
    let forced = syncer.fsynctop("--hook fentry --duration 100ms").run();
    if forced.code == Some(0) { "fentry" } else { "the tracepoints" }
}

pub fn added_time() {
    let ((mut target, _file), (mut other, _other_file)) = (syncer_on_tmpfs(), syncer_on_tmpfs());
    let [bare, ours, peer] = alternate(ROUNDS, |contestant| {
        let watch = (contestant == 1).then(|| target.fsynctop("--interval 1s").watch());
        let bpftrace = (contestant == 2).then(|| Bpftrace::attach(target.pid()));
        let time = |syncer: &mut Syncer, syscall| {
            number(&syncer.ask(json!(["bursts", syscall, 40]))["nanos"])
        };
        let figures =
            [time(&mut target, "fsync"), time(&mut other, "getppid"), time(&mut other, "fsync")];
        // A dropped event is cheaper than a delivered one.
        assert!(
            watch
                .map(Running::summary)
                .is_none_or(|summary| summary["lost_events"] == 0 && summary["syncs"] != 0)
        );
        if let Some(bpftrace) = bpftrace {
            bpftrace.finish();
        }
        figures
    });
    let measures = [
        "Time added to one sync",
        "Time added to another process's syscall",
        "Time added to another process's sync",
    ];
    for (index, measure) in measures.into_iter().enumerate() {
        let [ours, peer] = [&ours, &peer]
            .map(|traced| traced[index].with(&bare[index], |with, without| with - without));
        let comparison = if index == 0 {
            ours.over(&peer)
        } else {
            format!("difference {}", ours.with(&peer, |a, b| a - b).show(0, " ns"))
        };
        let measure = format!("{measure}, with {}", hook_in_use());
        row(&measure, ours.show(0, " ns"), format!("bpftrace {}", peer.show(0, " ns")), comparison);
    }
}

pub fn events() {
    let (mut syncer, _file) = syncer_on_tmpfs();
    for (name, rate) in
        [("Events at 200,000 syncs/s", 200_000), ("Events at full speed", 100_000_000)]
    {
        let watch = syncer.fsynctop("--interval 1s").watch();
        let issued = number(&syncer.ask(json!(["paced", rate.to_string(), 10])));
        let summary = watch.summary();
        let (seen, lost) = (number(&summary["syncs"]), number(&summary["lost_events"]));
        row(
            name,
            format!("{seen} seen, {lost} lost"),
            format!("{issued} issued in 10 s"),
            format!("{} unaccounted", issued - seen - lost),
        );
    }
}
