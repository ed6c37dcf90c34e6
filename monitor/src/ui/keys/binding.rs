//! What the table of keys is made of.

use crossterm::event::KeyCode;

use crate::{
    model::Mode,
    ui::{Action, Page, TOUR, View},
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
    /// By this many steps.
    MoveTour(isize),
}

/// When a key works, or its hint shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Always,
    Tour,
    TourWithStepsLeft,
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
            Self::Tour => view.tour.is_some() && view.playback.is_none(),
            Self::TourWithStepsLeft => view.tour.is_some_and(|step| step + 1 < TOUR.len()),
            Self::Replay => view.playback.is_some(),
            Self::Load => view.abilities.load,
            Self::LoadInUse => view.has_load_in_use(),
            Self::SettingsPanel => view.abilities.settings && view.page == Page::Tune,
            Self::Timeline => view.page == Page::Timeline,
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
    Hint { keys, meaning, place: 0, importance: 0, scope: Scope::Always }
}

impl Hint {
    pub const fn place(self, place: u8) -> Self {
        Self { place, ..self }
    }

    pub const fn importance(self, importance: u8) -> Self {
        Self { importance, ..self }
    }

    pub const fn only(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }
}
