//! How long a replay takes to open days of recording and to seek in them, and in how much memory.

use std::time::Instant;

use rig::*;

use crate::{row, samples::Samples};

const END: &str = "\x1b[F";
const PAGE_UP: &str = "\x1b[5~";

pub fn seeking() {
    let server = Server::start(&mysql());
    let load = server.inserters(4);
    let staged = StagedStall::record(&server, "--interval 1s", 20);
    drop(load);
    let [day, week, hours] = ["day", "week", "hours"].map(|name| server.setup.directory.at(name));
    staged.write_days(1, 1, &day);
    staged.write_days(7, 1, &week);
    let mut copy = std::process::Command::new(path("FSYNCTOP_TEST_BINARY"));
    output_of(copy.args(["replay", &week, "--record-dir", &hours, "--format", "markdown"]));
    measure("`replay` of a week", &hours);
    measure("`replay` of a day in format version 1", &day);
}

fn measure(measure: &str, recording: &str) {
    let started = Instant::now();
    let mut terminal = fsynctop(&format!("replay {recording}")).in_terminal(160, 48);
    while !terminal.screen().contains("1 stall") {}
    let opening = started.elapsed().as_secs_f64();
    terminal.press(" ");
    terminal.shows("paused");

    // Steps of 300 fall at every distance from a block's start.
    let keys = [&["]", END][..], &[PAGE_UP; 30], &["[", "N", ","]].concat();
    let seeks = Samples(keys.into_iter().map(|key| seek_ms(&mut terminal, key)).collect());
    row(&format!("{measure}: opening"), format!("{opening:.2} s"), "", "");
    let slowest = format!("the slowest {:.0} ms", seeks.quantile(1.0));
    row(&format!("{measure}: a seek"), seeks.show(0, " ms"), "", slowest);
    let megabytes = peak_memory_kib(terminal.pid()) * 1024.0 / 1e6;
    row(&format!("{measure}: peak memory"), format!("{megabytes:.0} MB"), "", "");
}

/// From the key to the new time in the footer, with the 20 ms that the terminal waits for more.
fn seek_ms(terminal: &mut Terminal, key: &str) -> f64 {
    let footer = |screen: &str| screen.lines().last().map(String::from);
    let (before, started) = (footer(&terminal.screen()), Instant::now());
    terminal.press(key);
    terminal.until("another time", |screen| footer(screen) != before);
    started.elapsed().as_secs_f64() * 1e3
}
