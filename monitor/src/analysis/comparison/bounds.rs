//! Bounds for the ratio of a figure in two stretches.
//!
//! Neighbouring seconds are alike, so counting each as fresh evidence would find a difference in
//! almost anything. Each stretch is cut into a few batches instead, and the jackknife shows how far
//! each batch pulls the figure. The scatter of those pulls gives the bounds. They are widened where
//! neighbouring batches still resemble each other, and on the side to which the figure was drifting.

use super::stretch::BATCHES;
use crate::model::{Estimate, ratio};

const COUNT: f64 = BATCHES as f64;
/// Student's t for 95%, with the degrees of freedom of both sides' batches.
const T_95: f64 = 2.145;
/// A server's speed wanders by this much too slowly for any stretch to show.
const UNSEEN_WANDER: f64 = 0.04;

/// How one stretch's batches lie around its figure, in logarithms.
pub struct Scatter {
    squares: f64,
    products_of_neighbours: f64,
    /// From its start to its end, by the straight line that fits best.
    rise: f64,
}

impl Scatter {
    /// From the figure as it would be without each batch.
    pub fn new(without_each: &[f64]) -> Option<Self> {
        let logs: Vec<_> = without_each.iter().map(|figure| figure.ln()).collect();
        let mean = logs.iter().sum::<f64>() / COUNT;
        if logs.len() != BATCHES || !mean.is_finite() {
            return None;
        }
        let pulls: Vec<_> = logs.iter().map(|log| (mean - log) * (COUNT - 1.0)).collect();
        let place = |index: usize| index as f64 - (COUNT - 1.0) / 2.0;
        let lean: f64 = pulls.iter().enumerate().map(|(index, pull)| place(index) * pull).sum();
        let spread: f64 = (0..BATCHES).map(|index| place(index).powi(2)).sum();
        Some(Self {
            squares: pulls.iter().map(|pull| pull * pull).sum(),
            products_of_neighbours: pulls.windows(2).map(|pair| pair[0] * pair[1]).sum(),
            rise: lean / spread * COUNT,
        })
    }
}

pub fn estimate(b_over_a: f64, a: &Scatter, b: &Scatter) -> Estimate {
    let squares = a.squares + b.squares;
    let products = a.products_of_neighbours + b.products_of_neighbours;
    // Measured from their own mean, even unrelated batches show a correlation of -1 / COUNT.
    let correlation = (ratio(products, squares).unwrap_or(0.0) + 1.0 / COUNT).clamp(0.0, 1.0);
    // At worst, all the batches together are worth one.
    let inflation = ((1.0 + correlation) / (1.0 - correlation)).min(COUNT);
    let standard_error = (squares / (COUNT - 1.0) / COUNT * inflation).sqrt();
    let margin = (T_95 * standard_error).hypot(UNSEEN_WANDER);
    // So much would lie between the two stretches' middles with no change at all.
    let drift = a.rise.midpoint(b.rise);
    Estimate::from_log(b_over_a.ln(), margin + drift.max(0.0), margin + (-drift).max(0.0))
}
