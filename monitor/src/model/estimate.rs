//! A ratio that is known only within bounds.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// From the logarithm of the ratio, and how far the truth may lie below and above that.
    pub fn from_log(log: f64, below: f64, above: f64) -> Self {
        Self { ratio: log.exp(), low: (log - below).exp(), high: (log + above).exp() }
    }

    pub fn inverse(self) -> Self {
        Self { ratio: self.ratio.recip(), low: self.high.recip(), high: self.low.recip() }
    }

    pub fn differs(self) -> bool {
        self.low > 1.0 || self.high < 1.0
    }
}
