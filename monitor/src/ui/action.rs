//! What a key asks of the program, beyond changing the view.

use crate::model::Chapter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Quit,
    Suspend,
    Redraw,
    SavePicture,
    /// The answer to a `Dialog::Consent`.
    Answer(bool),
    /// Switches the probes on the commit path.
    Deep,
    Load(LoadChange),
    Settings(SettingsChange),
    Playback(PlaybackChange),
    Tour(Chapter),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaybackChange {
    Pause,
    Speed(Step),
    /// By this many intervals.
    Seek(isize),
    ToLandmark(Step),
    ToBadMoment(Step),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadChange {
    Toggle,
    Clients(Step),
    CommitSize(Step),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingsChange {
    Unlock,
    Delay(Step),
    Count(Step),
    Originals,
    Keep,
    RedoDurability,
    BinlogDurability,
}
