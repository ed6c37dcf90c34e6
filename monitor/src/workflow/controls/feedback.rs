//! What the screen hears back.

/// What came of an action.
pub enum Feedback {
    Nothing,
    /// Something changed on the server.
    Mark(String),
    Unlocked,
    Ask(String),
    Tell(String),
}
