//! The ups and downs that real traffic has by itself.

/// A smaller drop is bearable for the moment that a trial lasts.
const SHARE_KEPT: f64 = 0.85;
const DEVIATIONS: f64 = 3.0;

/// Learns from the trials of the current setting.
#[derive(Default)]
pub struct Unevenness {
    pub last_rate: f64,
    /// Of the logarithm of the rate, from each trial to the next.
    squared_steps: f64,
    steps: u32,
}

impl Unevenness {
    pub fn learn(&mut self, rate: f64) {
        let step = (rate / self.last_rate).ln();
        if step.is_finite() {
            self.squared_steps += step * step;
            self.steps += 1;
        }
        self.last_rate = rate;
    }

    /// From one trial to the next, the traffic seldom falls under this share by itself.
    pub fn lowest_share(&self) -> f64 {
        let deviation = (self.squared_steps / f64::from(self.steps.max(1))).sqrt();
        (-DEVIATIONS * deviation).exp().min(SHARE_KEPT)
    }
}
