//! Judges the recordings of `cargo xtask trial` against the truth that was staged.

use std::{fs, path::Path, process::Command, time::UNIX_EPOCH};

use serde::Deserialize;
use serde_json::Value;

/// A new cause has to show within this time.
const GRACE_MS: u64 = 3_000;

#[derive(Deserialize)]
struct Truth {
    cause: String,
    words: String,
    from_unix_ms: u64,
    to_unix_ms: u64,
    /// The start and the length of each.
    pauses: Vec<[u64; 2]>,
}

fn unix_ms(line: &Value) -> u64 {
    let time = humantime::parse_rfc3339(line["time"].as_str().expect("a time")).expect("RFC 3339");
    time.duration_since(UNIX_EPOCH).expect("a later time").as_millis() as u64
}

fn replay(recording: &Path) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fsynctop"));
    let output = command.arg("replay").arg(recording).arg("--format=json").output();
    let lines = serde_json::Deserializer::from_reader(std::io::Cursor::new(
        output.expect("it starts").stdout,
    ));
    lines.into_iter().collect::<Result<_, _>>().expect("JSON lines")
}

fn is_slow(line: &Value) -> bool {
    !["healthy", "idle", "unclear"].contains(&line["verdict"]["cause"].as_str().expect("a cause"))
}

impl Truth {
    /// The score, and all that is wrong.
    fn judge(&self, lines: &[Value]) -> (String, Vec<String>) {
        let (summary, intervals) = (&lines[lines.len() - 1], &lines[1..lines.len() - 1]);
        let is_healthy = self.cause == "healthy";
        let from_ms = if is_healthy { 0 } else { self.from_unix_ms + GRACE_MS };
        let judged =
            intervals.iter().filter(|line| (from_ms..self.to_unix_ms).contains(&unix_ms(line)));
        let judged = Vec::from_iter(judged);
        let is_right = |line: &Value| {
            line["verdict"]["cause"] == *self.cause
                && line["verdict"].to_string().contains(&self.words)
        };
        let right = judged.iter().filter(|line| is_right(line)).count();
        let mut calm =
            intervals.iter().filter(|line| is_healthy || unix_ms(line) < self.from_unix_ms);
        let faults = [
            (judged.len() < 3 || right * 10 < judged.len() * 8, "too seldom right"),
            (
                judged.first().is_some_and(|line| line["verdict"]["cause"] != *self.cause),
                "named late",
            ),
            (
                !is_healthy && judged.iter().any(|line| line["verdict"]["cause"] == "healthy"),
                "called healthy",
            ),
            (calm.any(is_slow), "called slow while healthy"),
            (summary["verdict"]["cause"] != *self.cause, "a wrong summary"),
            (!self.has_the_pauses(summary), "wrong pauses"),
        ];
        let faults = faults.into_iter().filter(|&(is_so, _)| is_so).map(|(_, fault)| fault.into());
        (format!("{right} of {}", judged.len()), faults.collect())
    }

    /// Each staged one is listed with its cause, and within 100 ms of its start and its length.
    fn has_the_pauses(&self, summary: &Value) -> bool {
        let listed = summary["pauses"].as_array().cloned().unwrap_or_default();
        let is_listed = |&[start_ms, length_ms]: &[u64; 2]| {
            listed.iter().any(|pause| {
                let listed_ms = (pause["seconds"].as_f64().expect("a length") * 1e3) as u64;
                unix_ms(pause).abs_diff(start_ms) < 100
                    && listed_ms.abs_diff(length_ms) < 100
                    && pause["cause"] == *self.cause
            })
        };
        let may_have_others = self.cause != "healthy" && self.pauses.is_empty();
        self.pauses.iter().all(is_listed) && (may_have_others || listed.len() == self.pauses.len())
    }
}

#[test]
fn the_verdict_is_right_in_every_situation() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/situations");
    let mut files =
        Vec::from_iter(fs::read_dir(&directory).unwrap().map(|file| file.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "fsr"));
    files.sort();
    let mut wrong = Vec::new();
    for file in &files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        // The rest of the name is the flag that it was recorded with.
        let truth = directory.join(format!("{}.json", name.split("--").next().unwrap()));
        let truth: Truth = serde_json::from_slice(&fs::read(truth).unwrap()).unwrap();
        let (score, faults) = truth.judge(&replay(file));
        println!("{name:<44} {:<18} {score:<9} {}", truth.cause, faults.join(", "));
        wrong.extend((!faults.is_empty()).then_some(name));
    }
    println!("{} of {} recordings are judged rightly", files.len() - wrong.len(), files.len());
    assert!(wrong.is_empty() && !files.is_empty(), "{wrong:?}");
}
