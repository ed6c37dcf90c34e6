//! What the binary prints without a server: its help, and replays of the released recordings.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;

const COMMANDS: [&str; 10] = [
    "watch",
    "demo",
    "load",
    "predict",
    "tune",
    "sweep",
    "disk",
    "replay",
    "doctor",
    "completions",
];

/// A file that version 0.1.0 wrote. The directory's README says how.
fn released(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/0.1.0").join(name)
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("fsynctop starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn fsynctop() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fsynctop"));
    command.env_clear().env("LANG", "C.UTF-8").env("TZ", "UTC");
    command
}

/// Watching is what the binary does without a subcommand.
fn help(command: &str) -> String {
    output_of(fsynctop().args((command != "watch").then_some(command)).arg("--help"))
}

fn replay(recording: &str, format: &str) -> String {
    let file = released(&format!("{recording}.fsr"));
    output_of(fsynctop().arg("replay").arg(file).args(["--format", format]))
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn each_commands_help() {
    for command in COMMANDS {
        assert_snapshot(&format!("help-{command}"), &help(command));
    }
    assert_snapshot("help-compare", &help("compare"));
}

#[test]
fn replays_as_text_and_json() {
    for recording in ["variants", "partial", "mariadb", "counters"] {
        for format in ["text", "json"] {
            assert_snapshot(&format!("{format}-{recording}"), &replay(recording, format));
        }
    }
}

#[test]
fn a_summary_as_markdown() {
    assert_snapshot("markdown-variants", &replay("variants", "markdown"));
}

#[test]
fn text_is_in_the_users_zone_and_json_in_utc() {
    let file = released("../0.2.0/variants.fsr");
    let replay = |zone: &str, flags: &[&str]| {
        output_of(fsynctop().env("TZ", zone).arg("replay").arg(&file).args(flags))
    };
    let json = replay("UTC", &["--format=json"]);
    let lines =
        Vec::from_iter(json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let stall = lines.last().unwrap()["stalls"][0]["time"].as_str().unwrap();
    for zone in ["America/Los_Angeles", "Asia/Kolkata", "<+03>-3"] {
        let date = |time: &str, pattern: &str| {
            let shown = output_of(Command::new("date").env("TZ", zone).args(["-d", time, pattern]));
            shown.trim().replace("+03 (+03:00)", "+03:00")
        };
        assert_eq!(replay(zone, &["--format=json"]), json);
        for format in ["--format=text", "--format=markdown"] {
            let (report, entry) = (replay(zone, &[format]), date(stall, "+%T %Z (%:z) for "));
            assert!(report.contains(&entry), "{entry}: {report}");
        }
        let end = lines[3]["time"].as_str().unwrap();
        for pattern in ["+%T.%3N", "+%F %T.%3N", "+%F %T.%3N %Z (%:z)"] {
            let rest = replay(zone, &["--format=json", "--from", &date(end, pattern)]);
            assert_eq!(rest.lines().count(), lines.len() - 3, "{zone} {pattern}");
        }
    }
}

#[test]
fn comparisons_in_each_format() {
    for (name, arguments) in [
        ("steps", "../tour-deep.fsr --from 4s --at 14s --to 26s"),
        ("servers", "mariadb.fsr counters.fsr"),
    ] {
        for format in ["text", "markdown", "json"] {
            let mut compare = fsynctop();
            compare.current_dir(released("")).args(["compare", "--format", format]);
            let output = output_of(compare.args(arguments.split(' ')));
            assert_snapshot(&format!("compare-{name}-{format}"), &output);
        }
    }
}

/// A later version may add fields at any depth, but not change or drop one.
fn assert_keeps_every_field(now: &Value, released: &Value, place: &str) {
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => {
            for (name, value) in released {
                let place = format!("{place}.{name}");
                let kept = now.get(name).unwrap_or_else(|| panic!("{place} is gone"));
                assert_keeps_every_field(kept, value, &place);
            }
        }
        (Value::Array(now), Value::Array(released)) if now.len() == released.len() => {
            for (kept, value) in now.iter().zip(released) {
                assert_keeps_every_field(kept, value, &format!("{place}[]"));
            }
        }
        _ => assert_eq!(now, released, "{place}"),
    }
}

#[test]
fn released_recordings_replay_to_the_released_fields_and_figures() {
    let parse = |lines: &str| -> Value {
        let mut lines: Vec<Value> =
            lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        // A verdict is a judgement, which later versions correct. Its members stay.
        for verdict in lines.iter_mut().filter_map(|line| line.get_mut("verdict")) {
            for member in verdict.as_object_mut().unwrap().values_mut() {
                *member = member.is_string().into();
            }
        }
        lines.into()
    };
    let of_0_1_0 = ["variants.fsr", "partial.fsr", "mariadb.fsr", "counters.fsr"];
    let of_0_2_0 = ["../0.2.0/variants.fsr", "../0.2.0/mysql.fsr", "../0.2.0/directory"];
    for name in of_0_1_0.into_iter().chain(of_0_2_0) {
        let expected = fs::read_to_string(released(name).with_extension("jsonl")).unwrap();
        // These four sentences claimed more than was known.
        let expected = expected.replace(", held by session", ", most likely held by session");
        let expected = expected.replace("MB going into", "MB or more going into");
        let expected = expected.replace("s: a full redo log", "s: most likely a full redo log");
        let expected = expected.replace(
            "inside the commit, with no lock or hung sync in sight",
            "inside the server, whose cause cannot be seen",
        );
        let now = output_of(fsynctop().arg("replay").arg(released(name)).arg("--format=json"));
        assert_keeps_every_field(&parse(&now), &parse(&expected), name);
    }
}

#[test]
fn every_released_flag_is_still_there() {
    let flags = fs::read_to_string(released("flags.txt")).unwrap();
    for command in COMMANDS.into_iter().filter(|&command| command != "predict") {
        let help = help(command);
        // A flag that is only mentioned in another's description does not count.
        let defined: Vec<_> = help
            .lines()
            .flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')))
            .filter_map(|word| word.split([',', '[']).next())
            .collect();
        let expected: Vec<_> =
            flags.lines().filter_map(|line| line.strip_prefix(command)).map(str::trim).collect();
        assert!(!expected.is_empty(), "{command}");
        for flag in expected {
            assert!(defined.contains(&flag), "{command} has lost {flag}");
        }
    }
}

fn predict(words: &str) -> Command {
    let mut command = fsynctop();
    command.current_dir(released("../predict")).arg("predict").args(words.split(' '));
    command
}

#[test]
fn predictions() {
    let asked = "mariadb-demo.fsr --rate 5000 --sync-latency 0.5ms --set SYNC-BINLOG=0";
    let outputs = ["mysql-demo.fsr", asked, &format!("{asked} --format json")];
    insta::assert_snapshot!(outputs.map(|words| output_of(&mut predict(words))).join("\n"));
}

#[test]
fn a_wrong_question_names_the_right_one() {
    for (question, code, remedy) in [
        ("--sync-latency 1", 2, "with its unit"),
        ("--set sync_binlog", 2, "sync_binlog=1"),
        ("--set innodb_io_capacity=1", 2, "knows only"),
        ("--set binlog_commit_wait_usec=1ms", 2, "without a unit"),
        ("--set binlog_commit_wait_usec=100", 1, "ask about binlog_group_commit_sync_delay"),
        ("--clients 4 --rate 9", 2, "cannot be used with"),
        ("-h db1", 2, "cannot be used with"),
    ] {
        let output = predict(&format!("mysql-demo.fsr {question}")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && message.contains(remedy),
            "{question}: {message}"
        );
    }
}

#[test]
fn a_volume_at_its_limit_gets_no_prediction() {
    for situation in ["low_byte_limit", "load_meets_the_iops_limit"] {
        let output =
            predict(&format!("../situations/{situation}-mariadb.fsr --from 9s")).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("at a limit"), "{situation}");
    }
}
