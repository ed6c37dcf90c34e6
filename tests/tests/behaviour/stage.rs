//! Presentation mode, the heatmap and the tour.

use rig::*;

/// The figures in the line under the step's title.
fn caption_figures(screen: &str) -> Vec<f64> {
    let caption = screen.lines().nth(2).unwrap().replace(',', "");
    let words = caption.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

#[test]
fn the_tour_tells_its_story_with_live_figures() {
    for binary in servers() {
        let mut terminal =
            fsynctop("demo --tour --server-binary").args([binary]).in_terminal(80, 24);
        let mut step = |keys: &str, title: &str, phrase: &str| {
            terminal.press(keys);
            let screen =
                terminal.until(title, |screen| screen.contains(title) && screen.contains(phrase));
            println!("{}", screen.lines().nth(2).unwrap());
            assert_contains(&screen, "simulated 4ms disk");
            caption_figures(&screen)
        };
        let [sync_ms, napkin, _, alone] = step("", "1/5  one client", "suggests")[..] else {
            panic!()
        };
        assert_within(2.0, napkin, 1_000.0 / sync_ms, "the napkin estimate");
        assert!(sync_ms >= 4.0 && alone < napkin);
        let [_, group, together, _] = step("\x1b[C", "2/5", "in groups of")[..] else { panic!() };
        assert!(group > 2.0 && together > alone);
        assert_within(
            2.0,
            step("\r", "3/5", "go to the redo log").iter().sum(),
            100.0,
            "the shares",
        );
        assert!(step("\x1b[6~", "4/5", "Waiting up to 15.0ms")[1] > group);
        let [rows, rows_a_second, _] = step("\x1b[C", "5/5", "rows a commit")[..] else { panic!() };
        assert!(rows == 32.0 && rows_a_second > together);
        step("\x1b[C\x1b[D", "4/5", "Waiting up to");
        terminal.quit();
    }
}

#[test]
#[ignore = "needs --full"]
fn without_fuse_the_tour_runs_on_the_real_disk() {
    let mut terminal = fsynctop("demo --tour --server-binary")
        .args([mariadb()])
        .as_nobody("-all")
        .in_terminal(80, 24);
    assert!(!terminal.shows("One client gets").contains("simulated"));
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
    terminal.press("m");
    // The lightest shade needs a cell with 64 times as many, however these fall into intervals.
    syncer.sync("/dev/null", 5_000);
    syncer.sync(&directory.at("slow"), 1);
    let screen = terminal.until("the slow one on top", |screen| {
        let mut list = screen.lines().skip_while(|line| !line.contains("start, UTC"));
        list.nth(1).is_some_and(|line| {
            line.contains(&format!("ms syncer {}", syncer.pid())) && line.contains("/slow")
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
