//! Whether two stretches of time differ by more than noise, and whether the load was the same.

mod bounds;
mod difference;
mod side;
mod stretch;
#[cfg(test)]
mod tests;
mod yardstick;

pub use difference::{Difference, LoadShift};
pub use side::{Comparison, SettingValue, Side};
pub use stretch::Stretch;
pub use yardstick::Yardstick;
