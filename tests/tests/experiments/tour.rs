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
        let mut time_until = |key, text, limit| {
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
            let time = pressed.elapsed();
            if let Some(screen) = shown_late {
                println!("{text} came after {time:.1?}. Before it:\n{screen}");
            }
            time
        };
        time_until("b", "HEALTHY", Duration::MAX);
        let mut longest = [[Duration::ZERO; 2]; 4];
        for _ in 0..ROUNDS {
            for ((_, cause), [named, cleared]) in Tour::TROUBLES.iter().zip(&mut longest) {
                *named = (*named).max(time_until("b", cause, TO_NAME));
                *cleared = (*cleared).max(time_until("m", "HEALTHY", TO_CLEAR));
            }
        }
        for ((title, _), [named, cleared]) in Tour::TROUBLES.iter().zip(longest) {
            println!("{}, {title}: named in {named:.1?}, clear in {cleared:.1?}", binary.display());
        }
        assert!(longest.iter().all(|&[named, cleared]| named <= TO_NAME && cleared <= TO_CLEAR));
        live.terminal.quit();
    }
}
