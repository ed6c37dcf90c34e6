//! Presentation mode and the heatmap.

use rig::*;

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
