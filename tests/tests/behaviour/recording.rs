//! `--record` and `fsynctop replay`.

use std::{fs, os::unix::fs::MetadataExt};

use rig::*;
use rustix::mount::{MountFlags, UnmountFlags, mount, unmount};

fn replay(file: &str, words: &str) -> Fsynctop {
    fsynctop(&format!("replay {file} {words}")).as_nobody("-all")
}

/// A recording is for its owner's eyes only.
fn share(file: &str) {
    assert_eq!(fs::metadata(file).unwrap().mode() & 0o777, 0o600);
    chmod(file, 0o644);
}

/// The committed recording of format 1, where any user can read it.
fn fixture_in(directory: &Scratch) -> String {
    directory.write("tour.fsr", fs::read(fixture("tour-v1.fsr")).unwrap())
}

/// A later version may add fields at any depth, but not change or drop one.
fn assert_keeps_every_field(now: &Value, released: &Value, place: &str) {
    if let (Some(now), Some(released)) = (now.as_array(), released.as_array()) {
        assert_eq!(now.len(), released.len(), "{place}");
        let pairs = now.iter().zip(released);
        return pairs.for_each(|(now, released)| assert_keeps_every_field(now, released, place));
    }
    let Some(fields) = released.as_object() else {
        return assert_eq!(now, released, "{place}");
    };
    for (name, value) in fields {
        let place = format!("{place}.{name}");
        let kept = now.get(name).unwrap_or_else(|| panic!("{place} is gone"));
        assert_keeps_every_field(kept, value, &place);
    }
}

#[test]
fn a_replay_prints_what_the_live_run_printed() {
    for binary in servers() {
        let (server, directory) = (Server::start(&binary), scratch());
        for (format, mode) in [("json", ""), ("text", ""), ("json", "--no-ebpf")] {
            let file = directory.at(&format!("{format}{mode}"));
            let flags = format!(
                "--load --yes --duration 1 --interval 200ms --format {format} {mode} --record {file}"
            );
            let live = server.fsynctop(&flags).run().succeeded();
            assert_contains(&live.stdout, "16 clients × 1 row");
            share(&file);
            let replayed = replay(&file, &format!("--format {format}")).run().succeeded();
            assert_eq!(replayed.stdout, live.stdout);
            assert!(!replayed.stderr.contains("cut short"));
        }
    }
}

#[test]
fn the_recording_of_format_1_opens_whole() {
    let directory = scratch();
    let file = fixture_in(&directory);
    let output = replay(&file, "").json();
    let live: Value =
        serde_json::from_slice(&fs::read(fixture("tour-v1.summary.json")).unwrap()).unwrap();
    assert_keeps_every_field(&output.last(), &live, "summary");
    assert_eq!(output.stderr, "");

    let coarse = replay(&file, "--interval 5s").json();
    assert!(coarse.of_type("interval").len() * 4 < output.of_type("interval").len());
    assert_eq!(coarse.last()["syncs"], live["syncs"]);
    assert_within(
        2.0,
        number(&replay(&file, "--duration 5").json().last()["seconds"]),
        5.0,
        "seconds",
    );
}

#[test]
fn plays_pauses_steps_and_seeks() {
    let directory = scratch();
    let file = fixture_in(&directory);
    let intervals = replay(&file, "").json().of_type("interval");
    let mut terminal = replay(&file, "").in_terminal(100, 30);
    terminal.shows("replay ▶ 1×");
    terminal.press(" wwwww");
    terminal.shows("window 1s");
    let (home, right, left) = ("\x1b[H", "\x1b[C", "\x1b[D");
    for (keys, index) in [(home, 0), (".", 1), (right, 11), (right, 21), (",", 20), (left, 10)] {
        terminal.press(keys);
        let screen = terminal.shows(&intervals[index]["time"].as_str().unwrap()[11..19]);
        let shown = Terminal::tile(&screen, "txn/s").unwrap();
        assert!(
            (shown - number(&intervals[index]["transactions_per_second"])).abs() <= 0.5,
            "{screen}"
        );
    }
    terminal.press("+++ ");
    terminal.shows("▶ 8×");
    assert_contains(&terminal.shows("paused 100%"), "┊");
    terminal.quit();
}

#[test]
fn a_killed_recording_replays_to_its_last_whole_interval() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let file = directory.at("killed");
    let mut watch = syncer.fsynctop(&format!("--record {file}")).behind_sudo().watch();
    syncer.sync(&directory.at("file"), 25);
    watch.settle();
    watch.settle();
    watch.end_with(Signal::KILL);
    assert_eq!(fs::metadata(&file).unwrap().uid(), NOBODY);
    let output = replay(&file, "").json();
    assert_contains(&output.stderr, "cut short");
    assert_eq!(output.last()["syncs"], 25);
}

#[test]
fn a_recording_that_runs_into_zeroes_replays_with_a_warning() {
    let directory = scratch();
    let whole = fs::read(fixture_in(&directory)).unwrap();
    let file = directory.write("cut", [&whole[..2 * 4_096], &[0; 4_096]].concat());
    let output = replay(&file, "").json();
    assert_contains(&output.stderr, "cut short");
    assert!(output.of_type("interval").len() > 3);
}

#[test]
fn a_recording_resumes_after_a_full_disk_and_the_metrics_tell() {
    for (flag, cause) in [("--record", "No space left"), ("--record-dir", "make room")] {
        let (directory, mut syncer, port) = (scratch(), Syncer::start(None), free_port());
        let small = directory.make_directory("small");
        mount("tmpfs", &small, "tmpfs", MountFlags::empty(), c"size=1m").unwrap();
        let (place, filler) = (directory.at("small/recording"), directory.at("small/filler"));
        let words = format!("--interval 100ms {flag} {place} --metrics-listen {port}");
        let (mut watch, mut syncs) = (syncer.fsynctop(&words).watch(), 0);
        let metric = || sample(&http_get(port, "/metrics").unwrap(), "fsynctop_recording");
        assert_eq!(metric(), Some(1.0));

        fs::write(&filler, vec![0; 2 << 20]).unwrap_err();
        watch.until("the notice", |line| {
            syncer.sync(&directory.at("file"), 50);
            syncs += 50;
            line["notices"].to_string().contains(cause)
        });
        assert_eq!(metric(), Some(0.0));
        fs::remove_file(filler).unwrap();
        wait_until("it records again", || metric() == Some(1.0));
        watch.settle();
        assert_eq!(watch.summary()["syncs"], syncs);
        let replayed = fsynctop(&format!("replay {place}")).json().last();
        assert_eq!(replayed["syncs"], syncs);
        assert_contains(&replayed["marks"].to_string(), "resumed after");
        unmount(&small, UnmountFlags::DETACH).unwrap();
    }
}

#[test]
fn a_recording_that_is_removed_goes_on_in_a_new_file() {
    let (directory, mut syncer) = (scratch(), Syncer::start(None));
    let folder = directory.at("recordings");
    let mut watch = syncer.fsynctop(&format!("--record-dir {folder}")).watch();
    watch.settle();
    fs::remove_dir_all(&folder).unwrap();
    syncer.sync(&directory.at("file"), 25);
    wait_until("a new directory", || fs::exists(&folder).unwrap());
    watch.summary();
    assert_eq!(fsynctop(&format!("replay {folder}")).json().last()["syncs"], 25);
}

#[test]
fn nothing_is_overwritten_and_a_failed_start_leaves_no_file() {
    let (directory, syncer) = (scratch(), Syncer::start(None));
    let file = directory.write("precious", "precious");
    syncer.fsynctop(&format!("--yes --record {file}")).run().failed(1, &[&file, "exists"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
    fs::remove_file(&file).unwrap();
    syncer.fsynctop(&format!("--record {file}")).as_nobody("-all").run().failed(1, &["CAP_BPF"]);
    assert!(directory.is_empty());
}

#[test]
fn foreign_damaged_and_newer_files_are_refused_by_name() {
    let directory = scratch();
    let good = fs::read(fixture_in(&directory)).unwrap();
    let with_byte = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    for (name, bytes, reason) in [
        ("empty", Vec::new(), "not a recording"),
        ("foreign", b"{\"type\": \"start\"}\n".to_vec(), "not a recording"),
        ("newer", with_byte(12, 3), "version 3"),
        ("damaged", with_byte(good.len() / 2, !good[good.len() / 2]), "damaged"),
    ] {
        let file = directory.write(name, bytes);
        assert_eq!(replay(&file, "").run().failed(1, &[&file, reason]).stdout, "");
    }
    replay("/dev/zero", "").run().failed(1, &["/dev/zero", "not a regular file"]);
}

#[test]
fn no_password_is_recorded() {
    let (server, directory) = (Server::start(&any_server()), scratch());
    let file = directory.at("recording");
    server
        .fsynctop(&format!("-u stranger -phunter2 --duration 300ms --record {file}"))
        .run()
        .succeeded();
    share(&file);
    let output = replay(&file, "").json();
    assert_contains(&output.stdout, "login refused");
    assert!(!output.stdout.contains("hunter2"));
}
