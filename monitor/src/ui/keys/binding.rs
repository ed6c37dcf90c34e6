//! What the table of keys is made of.

use crossterm::event::KeyCode;

use crate::{
    model::{Chapter, Mode},
    ui::{Action, Page, View, tour::TourMove},
};

/// Keys that belong together.
pub struct KeyGroup {
    pub scope: Scope,
    pub bindings: &'static [Binding],
    /// `None` for keys that the screen explains elsewhere.
    pub help: Option<HelpLine>,
    pub hints: &'static [Hint],
}

/// A reminder in the footer.
pub struct Hint {
    pub keys: &'static str,
    pub meaning: &'static str,
    /// From the left.
    pub place: u8,
    /// The least important go first when the footer is short of room.
    pub importance: u8,
    /// Narrows the group's own.
    pub scope: Scope,
    /// An audience sees only these.
    pub is_for_the_stage: bool,
}

pub struct Binding {
    pub keys: &'static [KeyCode],
    pub effect: Effect,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test holds the manual to it"))]
    pub manual: &'static str,
}

#[derive(Clone, Copy)]
pub struct HelpLine {
    pub keys: &'static str,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// Something that the view cannot do by itself.
    Request(Action),
    Change(fn(&mut View)),
    MoveTour(TourMove),
}

/// When a key works, or its hint shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Always,
    /// As `InTour`, except that a replay's other views need these keys to seek.
    TourSteps,
    /// On the step's own picture.
    TourPage,
    /// In any view.
    InTour,
    LeadsOn(TourMove),
    Replay,
    Load,
    /// Somebody who watches an incident has no use for the load.
    LoadInUse,
    SettingsPanel,
    Timeline,
    /// A live view that traces.
    Tracing,
}

impl Scope {
    pub fn holds(self, view: &View) -> bool {
        match self {
            Self::Always => true,
            Self::TourSteps => {
                view.page == Page::Tour || (view.tour.is_some() && view.playback.is_none())
            }
            Self::TourPage => view.page == Page::Tour,
            Self::InTour => view.tour.is_some(),
            Self::LeadsOn(TourMove::Break) if view.tour < Some(Chapter::Shop) => false,
            Self::LeadsOn(step) => view.destination(step).is_some(),
            Self::Replay => view.playback.is_some(),
            // A caption would no longer be true.
            Self::Load => view.abilities.load && view.page != Page::Tour,
            Self::LoadInUse => view.has_load_in_use(),
            Self::SettingsPanel => view.abilities.settings && view.page == Page::Tune,
            Self::Timeline => view.shows_the_timeline(),
            Self::Tracing => view.playback.is_none() && view.live.context.mode == Mode::Ebpf,
        }
    }
}

pub const fn bind(keys: &'static [KeyCode], effect: Effect, manual: &'static str) -> Binding {
    Binding { keys, effect, manual }
}

pub const fn help(keys: &'static str, meaning: &'static str) -> Option<HelpLine> {
    Some(HelpLine { keys, meaning })
}

pub const fn hint(keys: &'static str, meaning: &'static str) -> Hint {
    Hint { keys, meaning, place: 0, importance: 0, scope: Scope::Always, is_for_the_stage: false }
}

impl Hint {
    pub const fn place(self, place: u8) -> Self {
        Self { place, ..self }
    }

    pub const fn importance(self, importance: u8) -> Self {
        Self { importance, ..self }
    }

    pub const fn also_on_stage(self) -> Self {
        Self { is_for_the_stage: true, ..self }
    }

    pub const fn only(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }
}
