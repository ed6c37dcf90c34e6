//! A time in which writers waited and nothing committed. Under a second, it is called a pause.

use super::Finding;

#[derive(Clone, Debug, PartialEq)]
pub struct Stall {
    pub start_unix_ms: u64,
    pub seconds: f64,
    /// Both ends were timed. Otherwise it lasted at least so long.
    pub is_exact: bool,
    pub is_over: bool,
    pub finding: Finding,
}

impl Stall {
    /// No working disk takes so long for a sync, and no user overlooks it.
    pub const MIN_SECONDS: f64 = 1.0;

    pub fn end_unix_ms(&self) -> u64 {
        self.start_unix_ms.saturating_add((self.seconds * 1e3) as u64)
    }

    pub fn is_a_pause(&self) -> bool {
        self.seconds < Self::MIN_SECONDS
    }
}
