//! The difference between a figure that is right and one that is marked.

/// How far a known figure can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Exact,
    Approximate,
    LowerBound,
}
