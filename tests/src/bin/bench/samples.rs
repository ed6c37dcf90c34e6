//! Repeated measurements, and their median and spread.

#[derive(Clone, Default)]
pub struct Samples(pub Vec<f64>);

/// Measures each of `N` contestants once a round, starting one further along each time.
pub fn alternate<const N: usize, const FIGURES: usize>(
    rounds: usize,
    mut measure: impl FnMut(usize) -> [f64; FIGURES],
) -> [[Samples; FIGURES]; N] {
    let mut all = std::array::from_fn(|_| std::array::from_fn(|_| Samples::default()));
    for contestant in (0..rounds).flat_map(|round| (0..N).map(move |turn| (round + turn) % N)) {
        let figures: &mut [Samples; FIGURES] = &mut all[contestant];
        for (samples, figure) in figures.iter_mut().zip(measure(contestant)) {
            samples.0.push(figure);
        }
    }
    all
}

impl Samples {
    /// Round by round.
    pub fn with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&ours, &theirs)| combine(ours, theirs)).collect())
    }

    /// Between the two nearest samples, so that three of them give three different quartiles.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let rank = (sorted.len() - 1) as f64 * share;
        let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
        below + (above - below) * rank.fract()
    }

    /// The median, and the quartiles in brackets.
    pub fn show(&self, decimals: usize, unit: &str) -> String {
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| self.quantile(share));
        format!("{median:.decimals$}{unit} ({low:.decimals$} to {high:.decimals$})")
    }

    pub fn over(&self, other: &Self) -> String {
        self.with(other, |ours, theirs| ours / theirs).show(2, "×")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_rounds_have_a_quartile_on_each_side_of_the_median() {
        assert_eq!(Samples(vec![30.0, 10.0, 20.0]).show(0, ""), "20 (15 to 25)");
    }
}
