//! How often a server can afford to be asked something.

use std::time::Duration;

const LONGEST_REST: Duration = Duration::from_secs(30);

/// The last few times, of which the shortest counts, since one may have been a wait for a core.
#[derive(Default)]
pub struct Pace([Duration; 3]);

impl Pace {
    /// So that the statement takes no more than this share of the time.
    pub fn rest_after(&mut self, took: Duration, share: f64) -> Duration {
        let [_, second, third] = self.0;
        self.0 = [second, third, took];
        took.min(second).min(third).div_f64(share).min(LONGEST_REST)
    }
}
