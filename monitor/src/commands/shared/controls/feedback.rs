//! What the screen hears back.

use crate::model::Mark;

/// What came of an action.
pub enum Feedback {
    Nothing,
    /// Something changed on the server.
    Mark(Mark),
    Unlocked,
    Ask(String),
    Tell(String),
}
