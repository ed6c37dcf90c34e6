//! The parts of a sync, against bpftrace on the block layer's and the journals' tracepoints.

use std::{
    io::{BufRead, BufReader},
    process::{Child, ChildStdout, Command, Stdio},
};

use rig::*;

const PARTS: [&str; 3] = ["data", "journal", "flush"];

/// A sync's data is done when the write that it queued completes, and its flush begins with its
/// empty request. The time in between is the journal's if the journal was asked to commit.
const SCRIPT: &str = r#"
    tracepoint:syscalls:sys_enter_fdatasync /comm == "syncer"/ {
        @thread = tid; @start = nsecs; @written = nsecs; @flushing = (uint64)0; @sector = 0; @commits = 0;
    }
    tracepoint:block:block_bio_queue /@start && tid == @thread/ {
        if (args->nr_sector == 0) { @flushing = nsecs; }
        else if (!@sector) { @sector = args->sector; @device = args->dev; }
    }
    tracepoint:block:block_rq_complete
    /@start && @sector && args->dev == @device && args->sector == @sector && args->nr_sector/ {
        @written = nsecs;
    }
    tracepoint:jbd2:jbd2_commit_logging /@start/ { @commits = 1; }
    tracepoint:xfs:xfs_log_force /@start && tid == @thread/ { @commits = 1; }
    tracepoint:syscalls:sys_exit_fdatasync /@start && tid == @thread/ {
        $logged = (uint64)(@flushing ? @flushing : nsecs);
        @data += @written - @start;
        @journal += @commits ? $logged - @written : 0;
        @flush += nsecs - $logged;
        @start = 0;
    }
    interval:ms:200 { if (!@ready) { @ready = 1; printf("ready\n"); } }
    END { printf("sums %lld %lld %lld\n", @data, @journal, @flush); }
"#;

struct Oracle(Child, BufReader<ChildStdout>);

impl Oracle {
    fn attach() -> Self {
        let mount =
            "mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing";
        output_of(Command::new("sh").args(["-c", mount]));
        // A map has to be assigned before it is read.
        let script = format!(
            "BEGIN {{ @start = (uint64)0; @thread = (uint64)0; @sector = (uint64)0; @device = (uint64)0; @ready = 0; }} {SCRIPT}"
        );
        let mut command = Command::new("bpftrace");
        let mut child =
            command.args(["-B", "line", "-e", &script]).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        assert!((&mut output).lines().any(|line| line.unwrap() == "ready"));
        Self(child, output)
    }

    fn shares(mut self) -> Vec<f64> {
        signal(self.0.id(), Signal::INT);
        let lines = Vec::from_iter(self.1.lines().map(Result::unwrap));
        self.0.wait().unwrap();
        let sums = lines.iter().find_map(|line| line.strip_prefix("sums ")).unwrap();
        let sums = Vec::from_iter(sums.split(' ').map(|sum| sum.parse::<f64>().unwrap()));
        sums.iter().map(|sum| sum / sums.iter().sum::<f64>()).collect()
    }
}

#[test]
fn each_trouble_grows_its_own_part_and_the_parts_agree_with_bpftrace() {
    const EVEN: Speed = Speed { io_ms: 1.0, flush_ms: 1.0, ..Speed::FAST };
    // Long names give the journal more to write for the same work of the cores.
    const MANY_FILES: &str = "while :; do mkdir -p many; seq -f many/%0240g 3000 | xargs mkdir; sync many; rm -r many; done";

    // XFS logs far less for the same files, so it takes a slower disk to keep its log busy.
    for (file_system, megabytes_per_second) in [("ext4", 30.0), ("xfs", 10.0)] {
        let directory = scratch();
        let volume = Volume::formatted(&directory.make_directory("volume"), file_system);
        let mut syncer = Syncer::start(None);
        syncer.ask(json!(["open", directory.at("volume/log")]));
        let mut measure = |case: &str, pattern: &str| {
            let (oracle, tool) = (Oracle::attach(), || syncer.fsynctop(""));
            let watches = [tool().watch(), tool().as_the_service().watch()];
            syncer.keeps(pattern, 1, || std::thread::sleep(std::time::Duration::from_secs(6)));
            let (summaries, truth) = (watches.map(Running::summary), oracle.shares());
            for (summary, way) in summaries.iter().zip(["stack", "wchan"]) {
                let shares = PARTS.map(|part| storage_share(summary, part));
                println!("{file_system}, {case}, {way}: {shares:.2?} against {truth:.2?}");
                let mut pairs = shares.iter().zip(&truth);
                assert!(pairs.all(|(ours, truth)| (ours - truth).abs() <= 0.15), "{summary}");
            }
            PARTS.map(|part| number(&summaries[0]["storage_us"][part]))
        };
        let assert_grows = |part: usize, before: [f64; 3], after: [f64; 3]| {
            let growth = [0, 1, 2].map(|each| after[each] - before[each]);
            println!("{} grows from {before:.0?} to {after:.0?}", PARTS[part]);
            assert!(growth[part] > before[part] && growth[part] > 0.6 * growth.iter().sum::<f64>());
        };
        volume.set(EVEN);
        let overwriting = measure("overwriting", "overwrite");
        volume.set(Speed { io_ms: 6.0, ..EVEN });
        assert_grows(0, overwriting, measure("slow writes", "overwrite"));
        volume.set(Speed { flush_ms: 6.0, ..EVEN });
        assert_grows(2, overwriting, measure("slow flushes", "overwrite"));
        volume.set(Speed { megabytes_per_second, ..EVEN });
        let appending = measure("appending", "append");
        let _others = Background::shell(&format!("cd {}; {MANY_FILES}", volume.directory()));
        assert_grows(1, appending, measure("a busy journal", "append"));
    }
}
