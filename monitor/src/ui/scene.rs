//! All that one frame is drawn from.

use super::{View, state::Snapshot, theme::Theme};

/// What every panel draws from.
pub struct Scene<'a> {
    pub view: &'a View,
    pub snapshot: Snapshot<'a>,
    pub theme: Theme,
}
