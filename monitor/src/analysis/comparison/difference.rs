//! Each figure in two stretches, and what that says of their loads.

use strum::VariantArray;

use super::{
    bounds::{Scatter, estimate},
    figure::ComparedFigure,
    stretch::Stretch,
};
use crate::model::{Estimate, Interval, ratio};

#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub figure: ComparedFigure,
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// `None` where a stretch is too short, or the figure too rare in it.
    pub estimate: Option<Estimate>,
}

/// A sign that the clients asked for something else, so that no setting need be the cause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadShift {
    BuiltIn,
    TransactionSize,
    Demand,
}

impl Difference {
    /// For every figure.
    pub fn between(a: &Stretch, b: &Stretch) -> Vec<Self> {
        let (parts_of_a, parts_of_b) = (a.without_each_batch(), b.without_each_batch());
        let difference = |&figure: &ComparedFigure| {
            let scatter = |parts: &[Interval]| {
                Scatter::new(&Vec::from_iter(parts.iter().filter_map(|part| figure.of(part))))
            };
            let (a, b) = (figure.of(&a.total), figure.of(&b.total));
            let mut difference = Self { figure, a, b, estimate: None };
            if let (Some(ratio), Some(of_a), Some(of_b)) =
                (difference.ratio(), scatter(&parts_of_a), scatter(&parts_of_b))
            {
                difference.estimate = Some(estimate(ratio, &of_a, &of_b));
            } else if b == Some(0.0) && !parts_of_b.is_empty() && scatter(&parts_of_a).is_some() {
                difference.estimate = Some(Estimate { ratio: 0.0, low: 0.0, high: 0.0 });
            }
            difference
        };
        ComparedFigure::VARIANTS.iter().map(difference).collect()
    }

    pub fn find(all: &[Self], figure: ComparedFigure) -> Self {
        let unknown = Self { figure, a: None, b: None, estimate: None };
        all.iter().copied().find(|known| known.figure == figure).unwrap_or(unknown)
    }

    pub fn ratio(self) -> Option<f64> {
        ratio(self.b?, self.a?)
    }

    /// `None` when that cannot be told.
    pub fn differs(self) -> Option<bool> {
        self.estimate.map(Estimate::differs)
    }
}

impl LoadShift {
    /// As far as the figures show it.
    pub fn seen_in(differences: &[Difference]) -> Option<Self> {
        /// A group's own events make the binlog's bytes vary a little with the setting.
        const SAME_SIZE: std::ops::Range<f64> = 0.9..1.1;
        const SOME_WRITERS: f64 = 0.5;

        let find = |figure| Difference::find(differences, figure);
        let size = find(ComparedFigure::BytesPerTransaction).estimate;
        if size.is_some_and(|size| size.differs() && !SAME_SIZE.contains(&size.ratio)) {
            return Some(Self::TransactionSize);
        }
        let (rate, writers) =
            (find(ComparedFigure::TransactionRate), find(ComparedFigure::Writers));
        if (rate.a? == 0.0) != (rate.b? == 0.0) {
            // Writers that get nothing done are held, not gone.
            let held = if rate.a? == 0.0 { writers.a? } else { writers.b? };
            return (held < SOME_WRITERS).then_some(Self::Demand);
        }
        let rate = rate.estimate.filter(|rate| rate.differs())?.ratio;
        // A faster server does more with the same writers or fewer, and only while it is kept busy.
        let has_slack = writers.a?.max(writers.b?) < SOME_WRITERS;
        let do_writers_follow = (writers.b? / writers.a?).ln() / rate.ln() > 0.5;
        (has_slack || do_writers_follow).then_some(Self::Demand)
    }
}
