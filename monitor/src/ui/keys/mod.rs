//! One table of keys, from which come their effects, the footer, the help and the manual's tables.

mod binding;
#[cfg(test)]
mod manual;
mod table;

pub use binding::HelpLine;
use binding::{Effect, Hint, KeyGroup, Scope};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Action, Dialog, Page, View};

fn working(view: &View) -> impl Iterator<Item = &'static KeyGroup> {
    table::KEYS.iter().filter(|group| group.scope.holds(view))
}

pub fn help(view: &View) -> Vec<HelpLine> {
    working(view).filter_map(|group| group.help).collect()
}

/// From left to right.
pub fn hints(view: &View) -> Vec<&'static Hint> {
    let mut hints: Vec<_> = working(view).flat_map(|group| group.hints).collect();
    hints.retain(|hint| hint.scope.holds(view) && !view.is_for_export);
    hints.retain(|hint| hint.is_for_the_stage || view.page != Page::Tour);
    hints.sort_by_key(|hint| hint.place);
    hints
}

/// A key of a narrower scope hides a general one, as the space bar does in a replay.
fn effect_of(key: KeyCode, view: &View) -> Option<Effect> {
    let mut groups: Vec<_> = working(view).collect();
    groups.sort_by_key(|group| group.scope == Scope::Always);
    let mut bindings = groups.iter().flat_map(|group| group.bindings);
    Some(bindings.find(|binding| binding.keys.contains(&key))?.effect)
}

impl View {
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        // In raw mode, the terminal leaves its usual keys to the program.
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(Action::Quit),
                KeyCode::Char('z') => Some(Action::Suspend),
                KeyCode::Char('l') => Some(Action::Redraw),
                _ => None,
            };
        }
        self.saved_picture = None;
        match self.dialog.take() {
            Some(Dialog::Consent(_)) => {
                return Some(Action::Answer(matches!(key.code, KeyCode::Char('y' | 'Y'))));
            }
            Some(Dialog::Help | Dialog::Message(_)) => return None,
            None => {}
        }
        match effect_of(key.code, self)? {
            Effect::Request(action) => return Some(action),
            Effect::MoveTour(step) => return self.move_tour(step),
            Effect::Change(change) => change(self),
        }
        None
    }
}
