//! The units that the analysis reckons in. Little's law joins them: the sessions in a wait are the
//! rate of writes times the time that each spends in it.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, Mul, Sub},
};

use super::ratio;

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(pub f64);

        #[allow(dead_code, reason = "no unit needs them all")]
        impl $name {
            pub const ZERO: Self = Self(0.0);

            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }

            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }

            pub fn over(self, whole: Self) -> Option<f64> {
                ratio(self.0, whole.0)
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        /// What is left, which is never less than nothing.
        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self((self.0 - other.0).max(0.0))
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

unit!(Micros);
unit!(PerSecond);
unit!(
    /// A mean number of them.
    Sessions
);

impl Mul<PerSecond> for Micros {
    type Output = Sessions;
    fn mul(self, rate: PerSecond) -> Sessions {
        Sessions(self.0 * rate.0 / 1e6)
    }
}

impl Sessions {
    /// The time that each write spends among them.
    pub fn each(self, rate: PerSecond) -> Option<Micros> {
        ratio(self.0 * 1e6, rate.0).map(Micros)
    }
}
