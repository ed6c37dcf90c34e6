//! The tour's second act, as the speaker needs it.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use rig::*;

const ROUNDS: usize = 10;

#[test]
fn each_trouble_is_named_within_5_seconds_and_clears_within_10_every_time() {
    for binary in servers() {
        let mut live = Tour::start(&binary, "", 160, 48);
        let mut seconds_until = |key, text| {
            // So that the keys fall anywhere in an interval.
            sleep(Duration::from_millis(fastrand::u64(0..1_000)));
            live.terminal.press(key);
            let pressed = Instant::now();
            live.terminal.shows(text);
            pressed.elapsed().as_secs_f64()
        };
        seconds_until("b", "HEALTHY");
        let mut longest = [[0f64; 2]; 4];
        for _ in 0..ROUNDS {
            for ((_, cause), [named, cleared]) in Tour::TROUBLES.iter().zip(&mut longest) {
                *named = named.max(seconds_until("b", cause));
                *cleared = cleared.max(seconds_until("m", "HEALTHY"));
            }
        }
        for ((title, _), [named, cleared]) in Tour::TROUBLES.iter().zip(longest) {
            println!("{}, {title}: named in {named:.1}s, clear in {cleared:.1}s", binary.display());
        }
        assert!(longest.iter().all(|&[named, cleared]| named <= 5.0 && cleared <= 10.0));
        live.terminal.quit();
    }
}
