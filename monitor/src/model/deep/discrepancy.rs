//! The ways in which the probes can fail their checks.

use super::Stage;

#[derive(Clone, Debug, PartialEq)]
pub enum Discrepancy {
    /// The function's probe should have fired, and the stages that it divides are unknown.
    Silent {
        function: &'static str,
        is_missing: bool,
        stages: &'static [Stage],
    },
    WithCounter,
    WithSyncs,
    /// Commits whose start or end no probe sees.
    Untimed,
}
