//! The tour, live and from a rehearsal. How soon the verdict follows is among the experiments.

use rig::*;

/// Presses the keys, and waits for the figures in the caption of the step that they lead to.
#[track_caller]
fn step(terminal: &mut Terminal, keys: &str, title: &str, phrase: &str) -> Vec<f64> {
    terminal.press(keys);
    let screen = terminal.until(title, |screen| screen.contains(title) && screen.contains(phrase));
    let caption = screen.lines().nth(2).unwrap().replace(',', "");
    let words = caption.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

#[test]
fn the_first_act_has_live_figures_and_its_recording_can_be_given_again() {
    for binary in servers() {
        let directory = scratch();
        let file = directory.at("rehearsal.fsr");
        let mut tour = Tour::start(&binary, &format!("--record {file}"), 80, 24);
        let (mut client, live) = (tour.client(), &mut tour.terminal);
        let mut clients = || client.number("SELECT COUNT(*) FROM information_schema.PROCESSLIST");
        assert!(step(live, "", "1/9  the napkin", "at most")[1] >= 4.0, "the disk's latency");
        let waits = step(live, Tour::NEXT, "2/9  one client", "On average");
        assert!(waits[0] >= 4.0 && waits[1] >= 4.0, "{waits:?}");
        step(live, "\r", "3/9", "times the limit");
        step(live, "\x1b[6~", "4/9", "The napkin gave");
        live.until("groups", |screen| screen.contains("client 16") && screen.contains("share"));

        // A stray Esc, as from a terminal that is being resized, must not take the picture away.
        live.press("\x1b");
        live.resize(80, 25);
        live.shows("client 16");
        live.resize(80, 24);

        // On a busy host the model may refuse, and then says so.
        live.press(Tour::NEXT);
        live.until("a prediction", |screen| {
            let has = |text| screen.contains(text);
            has("5/9") && (has("times as many") || has("There is no prediction, since"))
        });
        step(live, Tour::NEXT, "6/9", "64 clients, measured");
        wait_until("64 clients", || clients() > 64.0);
        live.press(Tour::NEXT);
        live.until("a delay", |screen| screen.contains("7/9") && screen.contains(" delay  "));
        step(live, Tour::NEXT, "8/9", "with the delay");
        let finale = step(live, Tour::NEXT, "9/9", "times the rows");
        assert!(finale[0] > finale[1], "{finale:?}");
        drop(client);
        live.quit();

        let mut replay = fsynctop("replay").args([&file]).in_terminal(80, 24);
        step(&mut replay, "", "the napkin", "at most");
        step(&mut replay, Tour::NEXT, "one client", "On average");
    }
}

#[test]
fn the_troubles_are_real_and_so_are_their_cures() {
    const SHOP: &str = "FROM information_schema.PROCESSLIST WHERE USER =";
    for binary in servers() {
        let mut tour = Tour::start(&binary, "", 80, 24);
        let (mut client, live) = (tour.client(), &mut tour.terminal);
        let mut press = |keys, title: &str| {
            live.press(keys);
            live.until(title, |screen| screen.lines().next().unwrap().contains(title));
        };
        press("b", "a healthy shop");
        wait_until("orders", || client.number("SELECT SUM(sold) FROM shop.products") > 0.0);

        // A killed customer comes back, and the act goes on.
        let customers = format!("SELECT COUNT(*) {SHOP} 'shop'");
        wait_until("all customers", || client.number(&customers) == 32.0);
        let last = client.number(&format!("SELECT MAX(ID) {SHOP} 'shop'"));
        client.run(&format!("KILL {last}"));
        wait_until("a new one", || client.number(&format!("{customers} AND ID > {last}")) == 1.0);

        // Each 64 kB takes an operation, of which there are 150 a second once the step has begun.
        client.run("CREATE TABLE shop.probe (image MEDIUMBLOB)");
        press("b", "IOPS run out ");
        wait_until("a slow write", || {
            let started = std::time::Instant::now();
            client.run("INSERT INTO shop.probe VALUES (REPEAT('x', 30 * 65536))");
            started.elapsed().as_secs_f64() >= 29.0 / 150.0
        });
        press("m", "run out, mended");

        press("b", "a forgotten transaction ");
        wait_until("writers behind it", || client.status("Innodb_row_lock_current_waits") >= 3.0);
        press("m", "transaction, mended");
        wait_until("its end", || {
            client.number(&format!("SELECT COUNT(*) {SHOP} 'support'")) == 0.0
        });
        assert_eq!(client.number("SELECT MAX(price) FROM shop.products"), 10.0, "rolled back");

        let spills = client.status("Binlog_cache_disk_use");
        press("b", "one huge transaction ");
        wait_until("a huge one", || client.status("Binlog_cache_disk_use") > spills);
        press("m", "transaction, mended");

        press("b", "a hot row ");
        wait_until("a hot row", || client.number("SELECT MAX(sold) FROM shop.products") > 100.0);
        press("m", "row, mended");
        let others = "SELECT SUM(sold) FROM shop.products WHERE id < 1000";
        let before = client.number(others);
        wait_until("orders of other rows", || client.number(others) > before + 50.0);
        drop(client);
        live.quit();
    }
}

#[test]
fn quitting_in_a_trouble_leaves_nothing() {
    for (troubles, is_killed) in [(1, false), (2, false), (3, false), (4, false), (3, true)] {
        let mut tour = Tour::start(&any_server(), "", 80, 24);
        let (server, live) = (tour.server_pid(), &mut tour.terminal);
        live.press("b");
        live.shows("writers, by");
        for (title, _) in &Tour::TROUBLES[..troubles] {
            live.press("mb");
            live.until(title, |screen| screen.lines().next().unwrap().contains(title));
        }
        // Its mark stands over the history once it is under way.
        let name = ["IOPS", "for", "huge", "hot"][troubles - 1];
        live.until("the trouble", |screen| screen.rsplit('┊').any(|it| it.starts_with(name)));
        if is_killed {
            signal(live.pid(), Signal::KILL);
            wait_until("all is gone", || tour.directory.is_empty() && !is_running(server));
        } else {
            live.quit();
            assert!(tour.directory.is_empty() && !is_running(server));
        }
    }
}

#[test]
fn a_rehearsal_waits_for_the_speaker_and_takes_the_same_keys_without_root() {
    let directory = scratch();
    let file = directory.write("rehearsal.fsr", std::fs::read(fixture("rehearsal.fsr")).unwrap());
    let mut replay = fsynctop("replay").args([&file]).as_nobody("-all").in_terminal(160, 48);
    step(&mut replay, "", "1/9  the napkin", "at most");
    replay.press("++++++++1");
    assert_contains(&replay.shows("replay paused"), "1 client × 1 row");
    step(&mut replay, "\x1b", "1/9  the napkin", "at most");
    step(&mut replay, &Tour::NEXT.repeat(5), "6/9", "comes out right");
    step(&mut replay, Tour::BACK, "5/9", "times as many");
    step(&mut replay, "b", "a healthy shop", "HEALTHY");
    for (title, cause) in Tour::TROUBLES {
        step(&mut replay, "b", title, cause);
        step(&mut replay, "m", &format!("{title}, mended"), "HEALTHY");
    }
    replay.quit();
}

#[test]
#[ignore = "needs --full"]
fn without_root_the_tour_has_the_steps_that_counters_allow() {
    let demo = fsynctop("demo --tour --server-binary").args([mariadb()]);
    let mut terminal = demo.as_nobody("-all").in_terminal(80, 24);
    step(&mut terminal, "", "1/5  one client", "syncs a commit");
    assert!(!terminal.screen().contains("simulated"));
    step(&mut terminal, Tour::NEXT, "2/5  group commit", "commits a sync");
    terminal.press("bb");
    terminal.shows("Trouble 1/3  a forgotten transaction");
    terminal.quit();
    assert_contains(&terminal.screen(), "FUSE is not available");
}
