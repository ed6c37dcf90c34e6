//! Last night's stall: `--record-dir`, and finding one's way in a long recording.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    time::{Duration, SystemTime},
};

use rig::*;

fn recordings_in(directory: &str) -> Vec<String> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.map(|path| path.display().to_string()).collect();
    paths.retain(|path| path.ends_with(".fsr"));
    paths.sort();
    paths
}

#[test]
fn a_key_finds_a_staged_stall_in_a_day() {
    let server = Server::builder(&any_server()).on_slow_disk(|_| 0).start();
    let (staged, file) = (StagedStall::record(&server, "", 2), server.setup.directory.at("day"));
    staged.write_days(1, 30, &file);
    let folder = server.setup.directory.at("hours");
    let copy = format!("replay {file} --record-dir {folder} --format markdown");
    fsynctop(&copy).run().succeeded();
    for recording in [file, folder] {
        find_the_stall(&recording, &staged);
    }
}

fn find_the_stall(recording: &str, staged: &StagedStall) {
    let replay = fsynctop(&format!("replay {recording}")).env("TMPDIR", "/nonexistent");
    let mut terminal = replay.in_terminal(100, 30);
    let overview = terminal.shows("1 stall ");
    assert!(overview.contains("1 mark") && overview.contains('!'), "{overview}");

    let at_the_stall = |terminal: &mut Terminal| {
        let screen = terminal.shows("STALLED");
        // A verdict that names a suspect wraps.
        assert_contains(&on_one_line(&screen), &staged.verdict);
        assert_contains(&screen, "paused 67%");
        assert_contains(&screen, "] next bad moment");
    };
    terminal.press("n");
    assert_contains(&terminal.shows("paused 33%"), "┊");
    terminal.press("n");
    at_the_stall(&mut terminal);
    terminal.press("n");
    terminal.shows("There is no later bad moment or mark");
    terminal.press("xN");
    terminal.shows("paused 33%");
    terminal.press("\x1b[F");
    terminal.shows("paused 100%");
    terminal.press("[");
    at_the_stall(&mut terminal);
    terminal.quit();
}

#[test]
fn the_view_leaves_out_a_damaged_file_once_it_meets_the_damage() {
    let (directory, tour) = (scratch(), fixture("tour-v1.fsr").display().to_string());
    for (name, part) in [("early.fsr", "--to 10"), ("late.fsr", "--from 11")] {
        fsynctop(&format!("replay {tour} {part} --record {}", directory.at(name))).json();
    }
    let mut bytes = fs::read(directory.at("late.fsr")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let damaged = directory.write("late.fsr", bytes);
    assert_eq!(fsynctop(&format!("replay {damaged}")).run().failed(1, &["damaged"]).stdout, "");

    let mut terminal = fsynctop(&format!("replay {}", directory.root())).in_terminal(200, 30);
    assert!(!terminal.shows("replay ▶").contains("left out"));
    terminal.press("\x1b[F");
    terminal.shows("left out");
    terminal.press("x \x1b[F");
    terminal.shows("paused 100%");
    terminal.quit();
}

#[test]
fn from_and_to_choose_the_same_intervals_in_each_spelling() {
    let file = fixture("tour-v1.fsr").display().to_string();
    let replay = |flags: &str| fsynctop(&format!("replay {file} {flags}"));
    let times = |flags: &str| -> Vec<String> {
        let intervals = replay(flags).json().of_type("interval");
        intervals.iter().map(|line| line["time"].as_str().unwrap().into()).collect()
    };
    let all = times("");
    // The intervals last a second each, and these times fall well inside the 11th and the 20th.
    let (from, to) = (&all[9][11..19], &all[18][11..19]);
    let later = |time: &str| format!("{}{:02}", &time[..6], time[6..].parse::<u8>().unwrap() + 1);
    let (from, to, day) = (later(from), later(to), &all[0][..10]);
    for flags in [
        "--from 10.5 --to 19500ms".into(),
        format!("--from {from} --to {to}"),
        format!("--from {day}T{from}Z --to {day}T{to}+00:00"),
    ] {
        assert_eq!(times(&flags), all[10..20], "{flags}");
    }
    let printed = replay("").args(["--from", &format!("{day} {from}"), "--to", &to]).json();
    assert_eq!(printed.of_type("interval").len(), 10);
    replay(&format!("--from {to} --to {from}")).run().failed(1, &["swap them"]);
    replay("--from 0310").run().failed(2, &["time of day or seconds"]);
    for flags in ["--from 1h", "--from 20s --to 10s", "--to 2001-01-01T00:00:00Z"] {
        replay(flags).run().failed(1, &["nothing of that time", &format!("runs from {day}")]);
    }
    let directory = scratch();
    let cut = directory.at("cut.fsr");
    replay(&format!("--from 2.5 --interval 10 --record {cut}")).json();
    assert_eq!(fsynctop(&format!("replay {cut}")).json().of_type("interval").len(), all.len() - 2);
    fs::copy(&file, directory.at("whole.fsr")).unwrap();
    for flags in ["", "--from 10.5"] {
        let both = fsynctop(&format!("replay {} {flags}", directory.root())).json();
        assert_contains(&both.stderr, "counts once");
        assert_eq!(both.last()["transactions"], replay(flags).json().last()["transactions"]);
    }

    replay("--from yesterday").run().failed(2, &["time of day"]);
}

#[test]
fn a_directory_replays_as_the_one_run_that_it_was() {
    let (server, directory) = (Server::start(&any_server()), scratch());
    let folder = directory.at("new/recordings");
    let record = |flags: &str| {
        server.fsynctop(&format!("--interval 100ms --record-dir {folder} {flags}")).json()
    };
    // A file holds a 24th of what is kept.
    let live = record("--load --yes --clients 2 --duration 3s --keep 24s");
    assert!(recordings_in(&folder).len() >= 2);
    let replayed = fsynctop(&format!("replay {folder}")).json();
    assert_eq!((&replayed.stdout, &*replayed.stderr), (&live.stdout, ""));

    std::thread::sleep(Duration::from_secs(1));
    let later = record("--duration 300ms").of_type("interval");
    fs::write(format!("{folder}/notes.fsr"), "no recording").unwrap();
    let both = fsynctop(&format!("replay {folder}")).json();
    assert_contains(&both.stderr, "notes.fsr is left out");
    let intervals = both.of_type("interval");
    let (earlier, resumed) = intervals.split_at(intervals.len() - later.len());
    assert_eq!(earlier, live.of_type("interval"));
    assert_contains(&resumed[0]["marks"].to_string(), "resumed after");
    assert!(number(&both.last()["unrecorded_seconds"]) >= 1.0);
    for format in ["text", "markdown"] {
        let report = fsynctop(&format!("replay {folder} --format {format}")).run().stdout;
        assert_contains(&report, "not recorded");
        assert_contains(&report, "notes.fsr is left out");
    }
    let modes =
        [&folder, &recordings_in(&folder)[0]].map(|path| fs::metadata(path).unwrap().mode());
    assert_eq!(modes.map(|mode| mode & 0o777), [0o700, 0o600]);
}

#[test]
fn old_files_go_and_nobody_elses() {
    let (directory, syncer) = (scratch(), Syncer::start(None));
    let folder = directory.make_directory("recordings");
    chmod(&folder, 0o777);
    let record = || syncer.fsynctop(&format!("--record-dir {folder} --keep 1s")).behind_sudo();
    let precious = directory.write("recordings/incident.fsr", "precious");
    let watch = record().watch();
    let first = recordings_in(&folder).remove(0);
    record().run().failed(1, &["another fsynctop records into it"]);
    wait_until("the first file goes", || !fs::exists(&first).unwrap());
    watch.summary();
    assert!(first != precious && fs::exists(&precious).unwrap());
    assert!(!fsynctop(&format!("replay {folder}")).json().of_type("interval").is_empty());

    let empty = directory.make_directory("empty");
    fsynctop(&format!("replay {empty}")).run().failed(1, &["no .fsr file", "--record-dir"]);
    syncer.fsynctop("--keep 1d").run().failed(2, &["--record-dir"]);
}

#[test]
fn an_excerpt_that_is_kept_in_the_directory_hides_nothing_after_it() {
    let (directory, file) = (scratch(), fixture("tour-v1.fsr").display().to_string());
    directory.write("whole.fsr", fs::read(&file).unwrap());
    let replay = |what: &str, flags: &str| fsynctop(&format!("replay {what} {flags}")).json();
    replay(&file, &format!("--from 2.5 --to 5.5 --record {}", directory.at("incident.fsr")));
    let [found, truth] =
        [&directory.root(), &file].map(|what| replay(what, "--from 10.5 --to 20.5"));
    assert_eq!(found.stdout, truth.stdout);
}

/// One for each of the days before today.
fn a_month_of_recordings() -> Scratch {
    let directory = scratch();
    for day in 1..=29 {
        let name = format!("fsynctop-202601{day:02}T000000.000Z.fsr");
        let file = directory.write(&name, fs::read(fixture("0.1.0/counters.fsr")).unwrap());
        let age = Duration::from_hours(24 * (30 - day) - 12);
        fs::File::open(file).unwrap().set_modified(SystemTime::now() - age).unwrap();
    }
    directory
}

#[test]
fn only_a_limit_that_the_user_has_agreed_to_removes_a_recording() {
    let (directory, syncer) = (a_month_of_recordings(), Syncer::start(None));
    let folder = directory.root();
    let record =
        |flags: &str| syncer.fsynctop(&format!("--duration 100ms --record-dir {folder} {flags}"));
    let left = || recordings_in(&folder).iter().filter(|path| path.contains("-202601")).count();

    record("").json();
    record("--keep 30").run().failed(2, &["give a unit", "30d"]);
    fsynctop(&format!("replay {folder} --record-dir {folder}/."))
        .run()
        .failed(1, &["another directory"]);
    assert_contains(&record("--keep 20d").json().stderr, "remove 9 recordings");
    record("").json();
    assert_eq!(left(), 29);

    record("--keep 20d --yes").json();
    record("--keep 7d").run().failed(1, &["remove 13 recordings", "20260122", "--yes"]);
    assert_eq!(left(), 20);

    // The directory remembers its limit.
    let oldest = fs::File::open(&recordings_in(&folder)[0]).unwrap();
    oldest.set_modified(SystemTime::now() - Duration::from_hours(24 * 21)).unwrap();
    record("--keep-mb 500").json();
    assert_eq!(left(), 19);
}

#[test]
fn a_directory_of_two_servers_or_of_a_newer_format_is_refused_by_name() {
    let directory = scratch();
    let replay = || fsynctop(&format!("replay {}", directory.root())).run();
    directory.write("newer.fsr", b"FSYNCTOP-REC\x03\0\0\0");
    replay().failed(1, &["newer.fsr", "version 3"]);
    for name in ["mariadb.fsr", "counters.fsr"] {
        directory.write(name, fs::read(fixture(&format!("0.1.0/{name}"))).unwrap());
    }
    assert_eq!(replay().failed(1, &["two servers", "mariadb.fsr", "counters.fsr"]).stdout, "");
}

#[test]
fn a_stall_in_which_the_monitor_was_killed_is_listed_as_a_lower_bound() {
    let (server, directory) = (Server::start(&any_server()), scratch());
    let record =
        |flags: &str| server.fsynctop(&format!("--record-dir {} {flags}", directory.root()));
    let (mut watch, writers, mut locker) =
        (record("").watch(), server.inserters(2), server.client());
    locker.run("FLUSH TABLES WITH READ LOCK");
    watch.until("a stall", |line| line["stalls"][0]["seconds"].as_f64() > Some(2.5));
    watch.end_with(Signal::KILL);
    drop((writers, locker));
    record("--duration 300ms").json();
    let summary = fsynctop("replay").args([directory.root()]).json().last();
    let stall = summary["stalls"].as_array().unwrap().last().unwrap();
    assert!(stall["cause"] == "server_lock" && stall["seconds_exact"] == false, "{stall}");
}
