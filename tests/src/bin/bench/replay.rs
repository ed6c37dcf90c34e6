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
    let file = server.setup.directory.at("days");
    for days in [1, 10] {
        staged.write_days(days, 1, &file);
        let started = Instant::now();
        let mut terminal = fsynctop(&format!("replay {file}")).in_terminal(160, 48);
        while !terminal.screen().contains("1 stall") {}
        let opening = started.elapsed().as_secs_f64();
        terminal.press(" ");
        terminal.shows("paused");

        // Steps of 300 fall at every distance from a checkpoint.
        let keys = [&["]", END][..], &[PAGE_UP; 30], &["[", "N", ","]].concat();
        let seeks = Samples(keys.into_iter().map(|key| seek_ms(&mut terminal, key)).collect());
        let measure = format!("`replay` of {days} × 86,400 intervals");
        row(&format!("{measure}: opening"), format!("{opening:.1} s"), "", "");
        let slowest = format!("the slowest {:.0} ms", seeks.quantile(1.0));
        row(&format!("{measure}: a seek"), seeks.show(0, " ms"), "", slowest);
        let megabytes = peak_memory_kib(terminal.pid()) * 1024.0 / 1e6;
        row(&format!("{measure}: peak memory"), format!("{megabytes:.0} MB"), "", "");
    }
}

/// From the key to the new time in the footer, with the 20 ms that the terminal waits for more.
fn seek_ms(terminal: &mut Terminal, key: &str) -> f64 {
    let footer = |screen: &str| screen.lines().last().map(String::from);
    let (before, started) = (footer(&terminal.screen()), Instant::now());
    terminal.press(key);
    terminal.until("another time", |screen| footer(screen) != before);
    started.elapsed().as_secs_f64() * 1e3
}
