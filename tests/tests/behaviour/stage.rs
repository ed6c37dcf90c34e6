//! Presentation mode, the heatmap and the tour.

use rig::*;

/// The figures in the line under the step's title.
fn caption_figures(screen: &str) -> Vec<f64> {
    let caption = screen.lines().nth(2).unwrap().replace(',', "");
    let words = caption.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

/// Presses the keys, and waits for the figures of the step that they lead to.
#[track_caller]
fn step(tour: &mut Terminal, keys: &str, title: &str, phrase: &str) -> Vec<f64> {
    tour.press(keys);
    let screen = tour.until(title, |screen| screen.contains(title) && screen.contains(phrase));
    println!("{}", screen.lines().nth(2).unwrap());
    assert_contains(&screen, "simulated ");
    caption_figures(&screen)
}

#[test]
fn the_tour_tells_its_story_with_live_figures() {
    for binary in servers() {
        let directory = scratch();
        let file = directory.at("rehearsal.fsr");
        let demo = fsynctop(&format!("demo --tour --record {file} --server-binary"));
        let mut tour = demo.args([binary]).in_terminal(80, 24);
        let alone_ms = step(&mut tour, "", "1/5  one client", "pays for both")[0];
        assert!(alone_ms >= 8.0, "two syncs of 4 ms");
        tour.until("a lane", |screen| screen.contains(" (root) ") && screen.contains("1 txn"));

        // Steps are compared by what a sync carries, which is a ratio of counts. Their rates also
        // depend on what else the machine was doing.
        let group = step(&mut tour, "\x1b[C", "2/5", "in groups of")[1];
        assert!(group > 2.0);
        tour.until("16 lanes", |screen| screen.matches(" (root) ").count() == 16);

        // A caption covers all the time since its step began, so the first can still hold groups
        // that formed without the delay.
        step(&mut tour, "\r", "3/5", "Waiting 10.0ms");
        tour.until("larger groups", |screen| caption_figures(screen).get(1) > Some(&group));

        let [commit_ms, _] = step(&mut tour, "\x1b[6~", "4/5", "is the delay")[..] else {
            panic!()
        };
        assert!(commit_ms > 10.0);
        tour.shows("where a commit's");

        assert_eq!(step(&mut tour, "\x1b[C", "5/5", "rows a commit")[0], 32.0);
        step(&mut tour, "\x1b[C\x1b[D", "4/5", "is the delay");
        tour.quit();

        let mut replay = fsynctop("replay").args([&file]).in_terminal(80, 24);
        step(&mut replay, "", "1/5  one client", "pays for both");
        step(&mut replay, "\x1b[F", "4/5", "is the delay");
    }
}

#[test]
#[ignore = "needs --full"]
fn without_fuse_the_tour_runs_on_the_real_disk() {
    let mut terminal = fsynctop("demo --tour --server-binary")
        .args([mariadb()])
        .as_nobody("-all")
        .in_terminal(80, 24);
    assert!(!terminal.shows("One client pays").contains("simulated"));
    terminal.quit();
    assert_contains(&terminal.screen(), "FUSE is not available");
}

#[test]
fn presentation_mode_has_large_digits_in_each_theme() {
    let file = fixture("tour-v1.fsr");
    let present = |words: &str| {
        let mut terminal =
            fsynctop(&format!("replay --present {words}")).args([&file]).in_terminal(150, 40);
        let screen = terminal
            .until("a figure", |screen| screen.contains("redo ") && screen.contains("last 1s"));
        let digits = screen
            .lines()
            .take(13)
            .filter(|line| line.contains("██") || line.contains("##"))
            .count();
        assert!(digits >= 7 && !screen.contains(" files "), "{screen}");
        terminal.press("p");
        terminal.shows(" files ");
        String::from_utf8(terminal.raw.clone()).unwrap()
    };
    assert!(present("").contains("38;5;74") && present("--theme light").contains("38;5;25;"));
    assert!(present("--ascii").is_ascii());
}

#[test]
fn the_slowest_sync_is_listed_with_its_thread_and_file() {
    let directory = scratch();
    let _disk = FuseDisk::slow(&directory.root(), |_| 700);
    let mut syncer = Syncer::start(None);
    let watch = syncer.fsynctop("").watch();
    let mut terminal = syncer.fsynctop("--interval 200ms").in_terminal(120, 30);
    terminal.shows("files");
    terminal.press("4");
    // The lightest shade needs a cell with 64 times as many, however these fall into intervals.
    syncer.sync("/dev/null", 5_000);
    syncer.sync(&directory.at("slow"), 1);
    let screen = terminal.until("the slow one on top", |screen| {
        let mut list = screen.lines().skip_while(|line| !line.contains("start, UTC"));
        list.nth(1).is_some_and(|line| {
            // A thread's id could be taken for a session to KILL.
            line.split_once("ms syncer ").is_some_and(|(_, file)| {
                file.contains("/slow") && !file.trim_start().starts_with(char::is_numeric)
            })
        })
    });
    let mut map = screen.lines().skip_while(|line| !line.contains("latency over time")).skip(1);
    assert_contains(map.next().unwrap(), "░");
    let slowest = &watch.summary()["slowest"][0];
    assert_eq!(
        (&slowest["path"], &slowest["thread_id"]),
        (&json!(directory.at("slow")), &json!(syncer.pid()))
    );
}
