//! Seeded noise of the kinds that a server's figures have.

/// A factor around 1 for each trial or interval. The sizes are of its logarithm.
#[derive(Clone, Default)]
pub struct Weather {
    random: fastrand::Rng,
    /// Each step's own.
    scatter: f64,
    /// Of noise that keeps four fifths of its value from one step to the next.
    swell: f64,
    /// Of the steps of a random walk, and of a steady trend.
    wander: f64,
    trend: f64,
    /// The chance that a step begins a dip of a quarter, for one to three steps.
    bursts: f64,
    /// About every ten steps, the level jumps to anywhere within this share.
    jumps: f64,

    swollen: f64,
    drifted: f64,
    burst_left: u32,
    level: f64,
}

impl Weather {
    pub fn calm(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), scatter: 0.005, ..Self::default() }
    }

    /// Drift, bursts and correlated noise.
    pub fn rough(seed: u64) -> Self {
        let trend = if seed.is_multiple_of(2) { 0.0002 } else { -0.0002 };
        Self { scatter: 0.04, swell: 0.03, wander: 0.002, trend, bursts: 0.02, ..Self::calm(seed) }
    }

    /// Rough, and the rate varies by ±30%.
    pub fn uneven(seed: u64) -> Self {
        Self { jumps: 0.3, ..Self::rough(seed) }
    }

    pub fn wild(seed: u64) -> Self {
        Self { scatter: 0.8, ..Self::calm(seed) }
    }

    pub fn seed(&mut self) -> u64 {
        self.random.u64(..)
    }

    pub fn next(&mut self) -> f64 {
        self.swollen = 0.8 * self.swollen + 0.6 * self.swell * self.normal();
        self.drifted += self.trend + self.wander * self.normal();
        self.burst_left = match self.burst_left {
            0 if self.random.f64() < self.bursts => self.random.u32(1..=3),
            left => left.saturating_sub(1),
        };
        if self.random.f64() < 0.1 {
            self.level = self.jumps * (2.0 * self.random.f64() - 1.0);
        }
        let dip = if self.burst_left > 0 { 0.75 } else { 1.0 };
        let noise = self.scatter * self.normal() + self.swollen + self.drifted;
        noise.exp() * dip * (1.0 + self.level)
    }

    /// By Box and Muller.
    fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.random.f64()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.random.f64()).cos()
    }
}
