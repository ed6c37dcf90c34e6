//! The tour's second act, as the speaker needs it.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use rig::*;

const ROUNDS: usize = 10;
const TO_NAME: Duration = Duration::from_secs(5);
const TO_CLEAR: Duration = Duration::from_secs(10);

#[test]
fn each_trouble_is_named_within_5_seconds_and_clears_within_10_every_time() {
    for binary in servers() {
        let mut live = Tour::start(&binary, "", 160, 48);
        let mut seconds_until = |key, text, limit| {
            // So that the keys fall anywhere in an interval.
            sleep(Duration::from_millis(fastrand::u64(0..1_000)));
            live.terminal.press(key);
            let pressed = Instant::now();
            let mut shown_late = None;
            live.terminal.until(text, |screen| {
                let is_shown = screen.contains(text);
                if !is_shown && pressed.elapsed() > limit {
                    shown_late = Some(screen.to_owned());
                }
                is_shown
            });
            let seconds = pressed.elapsed().as_secs_f64();
            if let Some(screen) = shown_late {
                println!("{text} came after {seconds:.1}s. Before it:\n{screen}");
            }
            seconds
        };
        seconds_until("b", "HEALTHY", Duration::MAX);
        let mut longest = [[0f64; 2]; 4];
        for _ in 0..ROUNDS {
            for ((_, cause), [named, cleared]) in Tour::TROUBLES.iter().zip(&mut longest) {
                *named = named.max(seconds_until("b", cause, TO_NAME));
                *cleared = cleared.max(seconds_until("m", "HEALTHY", TO_CLEAR));
            }
        }
        for ((title, _), [named, cleared]) in Tour::TROUBLES.iter().zip(longest) {
            println!("{}, {title}: named in {named:.1}s, clear in {cleared:.1}s", binary.display());
        }
        assert!(
            longest.iter().all(|&[named, cleared]| named <= TO_NAME.as_secs_f64()
                && cleared <= TO_CLEAR.as_secs_f64())
        );
        live.terminal.quit();
    }
}
