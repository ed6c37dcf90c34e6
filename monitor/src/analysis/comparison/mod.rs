//! Whether two stretches of time differ by more than noise, and whether the load was the same.

mod bounds;
mod difference;
mod figure;
mod side;
mod stretch;
#[cfg(test)]
mod tests;

pub use difference::{Difference, LoadShift};
pub use figure::ComparedFigure;
pub use side::{Comparison, SettingValue, Side};
pub use stretch::Stretch;
