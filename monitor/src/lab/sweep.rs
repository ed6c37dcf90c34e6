//! What a sweep varies, and where its curve flattens.

use clap::ValueEnum;

use super::load::{MAX_CLIENTS, MAX_COMMIT_SIZE};
use crate::model::Shape;

/// The knee is the first step that reaches this share of the best.
pub const KNEE_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Axis {
    /// Rows a commit: 1, 2, 4 … 16,384, with one client unless --clients says otherwise
    CommitSize,
    /// Clients: 1, 2, 4 … 64
    Clients,
}

impl Axis {
    pub fn default_values(self) -> Vec<u32> {
        (0..=if self == Self::CommitSize { 14 } else { 6 }).map(|power| 1 << power).collect()
    }

    pub fn limit(self) -> u32 {
        if self == Self::CommitSize { MAX_COMMIT_SIZE } else { MAX_CLIENTS }
    }

    pub fn shape_at(self, value: u32, base: Shape) -> Shape {
        match self {
            Self::CommitSize => Shape { commit_size: value, ..base },
            Self::Clients => Shape { clients: value, ..base },
        }
    }
}

/// `None` when only the last step gets there: the curve is still rising.
pub fn knee(steps: &[(u32, f64)]) -> Option<u32> {
    let best = steps.iter().map(|step| step.1).fold(0.0, f64::max);
    steps.split_last()?.1.iter().find(|step| step.1 >= KNEE_SHARE * best).map(|step| step.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_knee_is_where_little_more_is_gained() {
        let steps = [(1, 78.0), (16, 831.0), (1_024, 6_329.0), (16_384, 6_900.0)];
        assert_eq!(knee(&steps), Some(1_024));
        assert_eq!(knee(&steps[..3]), None);
    }
}
